#include "programs/triage/commands.h"

#include "base/process.h"
#include "programs/triage/repro_write.h"
#include "programs/triage/shrinking.h"
#include "run/admit.h"
#include "trace/write.h"

#include <err.h>
#include <limits.h>
#include <stdlib.h>

/* One trace may run for seconds, so trying again is bounded in time too. */
#define RETRY_SECONDS 8.0

enum { STEADY_RUNS = 10, UNSTEADY_RUNS = 20, MOST_UNROLLED_CALLS = 512, DEEP_CALLS = 20000 };

struct suspicion {
    enum rule rule;
    char **known_sites; /* in decimal, up to a NULL */
};

struct tally {
    unsigned sightings, runs;
};

static bool may_run(unsigned runs_so_far, unsigned most, double start)
{
    return runs_so_far < most && (runs_so_far == 0 || seconds_now() - start < RETRY_SECONDS);
}

/* The next finding of the suspected rule, at a site that is not yet known. NULL starts the search. */
static const struct finding *next_unknown(const struct trial *trial, struct suspicion suspicion,
                                          const struct finding *after)
{
    FOR_EACH_FINDING(f, trial->run->outcome) {
        char **known = suspicion.known_sites;
        while (*known != NULL && strtoull(*known, NULL, 10) != f->site)
            known++;
        if (f->rule == suspicion.rule && *known == NULL && (after == NULL || f > after))
            return f;
    }
    return NULL;
}

/* A thorough run may blame an earlier call and another rule than the engine's quick one did. */
static const struct finding *choose_finding(const struct trial *trial, struct suspicion suspicion)
{
    enum rule suspected = suspicion.rule;
    const struct finding *chosen = next_unknown(trial, suspicion, NULL);
    if (chosen != NULL)
        return chosen;
    FOR_EACH_FINDING(f, trial->run->outcome) {
        if (f->rule == suspected)
            return f;
        if (rules[f->rule].severity == FATAL || (suspected == RULE_COUNT && rule_counts(f->rule)))
            chosen = f;
    }
    return chosen;
}

/* A bug may need the old bytes that the engine's run left in a block, so every other try is sampled
   as that run was. The trace keeps that setting if it has helped. */
static struct tally first_sighting(const struct trial *trial, struct trace *trace,
                                   struct suspicion suspicion, struct finding *finding)
{
    enum rule suspected = suspicion.rule;
    struct tally tally = {0};
    bool was_sampled = trace->environment.sampled;
    unsigned most = (suspected != RULE_COUNT && rule_has(suspected, SLOW)) ? 1 : UNSTEADY_RUNS;
    for (double start = seconds_now(); tally.sightings == 0 && may_run(tally.runs, most, start);
         tally.runs++) {
        trace->environment.sampled = was_sampled || tally.runs % 2 == 1;
        run_recorded(trial, trace);
        const struct finding *chosen = choose_finding(trial, suspicion);
        if (chosen != NULL) {
            *finding = *chosen;
            tally.sightings++;
        }
    }
    if (tally.sightings == 0)
        trace->environment.sampled = was_sampled;
    return tally;
}

static bool record_again(const struct trial *trial, const struct trace *trace,
                         const struct cause *cause, struct finding *finding)
{
    double start = seconds_now();
    for (unsigned runs = 0; may_run(runs, cause->tries > 1 ? 5 * UNSTEADY_RUNS : 1, start);
         runs++) {
        run_recorded(trial, trace);
        if (find_cause(trial, cause) != NULL) {
            *finding = *find_cause(trial, cause);
            return true;
        }
    }
    return false;
}

static struct tally count_sightings(const struct trial *trial, const struct trace *trace,
                                    struct cause cause, unsigned most)
{
    struct tally tally = {0};
    cause.tries = 1;
    for (double start = seconds_now(); may_run(tally.runs, most, start); tally.runs++)
        tally.sightings += shows(trial, trace, &cause) != NULL;
    return tally;
}

/* Ten runs of a deep trace would take longer than shrinking it. */
static unsigned steady_runs(const struct trace *trace)
{
    return planned_calls(trace) > DEEP_CALLS ? 1 : STEADY_RUNS;
}

static bool is_steady(const struct trial *trial, const struct trace *trace, struct cause cause)
{
    struct tally tally = count_sightings(trial, trace, cause, steady_runs(trace));
    return tally.sightings == tally.runs;
}

static FILE *create(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    if (file == NULL)
        err(2, "%s", path);
    return file;
}

static void write_files(const char *folder, const struct trace *trace,
                        const struct finding *finding)
{
    FILE *text = create(folder, "trace.txt"), *program = create(folder, "repro.c");
    fprintf(text, "# %s: %s\n", kind_names[rules[finding->rule].kind], finding_headline(finding));
    write_trace(text, trace);
    write_repro(program, trace, finding);
    if (fclose(text) != 0 || fclose(program) != 0)
        err(2, "%s", folder);
}

/* Drops what comes after the finding. */
static void end_at_finding(struct trace *trace, const struct finding *finding)
{
    size_t last = finding->position.statement;
    if (last >= trace->length)
        return;
    trace->length = end_of_statement(trace, last);
    if (trace->calls[last].op == OP_LOOP)
        trace->calls[last].size = finding->position.pass + 1;
}

/* Makes the trace say what its latest recorded run did: as plain calls, unless it has loops. */
static void rewrite_as_run(const struct trial *trial, struct trace *trace,
                           const struct finding *finding)
{
    bool is_of_whole = finding->context.phase == REPEATING || finding->context.phase == IDLE;
    bool is_measured = trace->environment.repeat || trace->environment.whole_pool;
    admit_environment(&trace->environment);
    trace->environment.budget = is_measured && !is_of_whole ? trace->environment.budget : 0;
    if (is_measured && !is_of_whole)
        unroll_trace(trial, trace, finding, SIZE_MAX);
    else if (is_plain_trace(trace))
        recorded_calls(trial->journal, trace, finding);
    else if (!is_of_whole)
        end_at_finding(trace, finding);
    trace_repair(trace);
}

/* The same, unless the finding would be lost by it. */
static void rewrite_with_care(const struct trial *trial, struct trace *trace,
                              const struct finding *finding, struct cause cause)
{
    struct trace before = {0};
    trace_copy(&before, trace);
    rewrite_as_run(trial, trace, finding);
    cause.tries = most_tries(cause.rule);
    if (rules[cause.rule].kind != KIND_HANG && shows(trial, trace, &cause) == NULL)
        trace_copy(trace, &before);
    trace_destroy(&before);
}

static void deliver(const struct trial *trial, struct json *out, const char *folder,
                    const struct trace *trace, const struct finding *finding, size_t original_calls,
                    struct tally replays)
{
    write_files(folder, trace, finding);
    json_number(out, "shrunk_from", original_calls);
    json_pair(out, "replays", replays.sightings, replays.runs);
    explain_finding(out, trial, trace, finding, &(struct reruns){0});
}

static void keep_unconfirmed(const struct trial *trial, struct json *out, struct trace *trace,
                             enum rule rule, const char *folder, struct tally replays)
{
    struct finding finding = {.rule = rule, .remark = "no replay showed which"};
    rewrite_as_run(trial, trace, &finding);
    deliver(trial, out, folder, trace, &finding, trial->run->outcome->calls, replays);
}

/* Leaves the shortest trace that is confirmed, with its finding. False if even the first is not. */
static bool shrink_and_confirm(const struct trial *trial, struct trace *trace, struct cause *cause,
                               struct finding *finding, double seconds)
{
    enum { QUICK, CAREFUL, UNSHRUNK, ATTEMPTS };
    struct trace original = {0};
    bool confirmed = false;
    trace_copy(&original, trace);
    /* A regression comes shrunk, and its figures hold for no other trace. */
    int first = rules[cause->rule].kind == KIND_REGRESSION ? UNSHRUNK : QUICK;
    for (int attempt = first; attempt < ATTEMPTS && !confirmed; attempt++) {
        trace_copy(trace, &original);
        if (attempt != UNSHRUNK)
            shrink_to_cause(trial, attempt == QUICK, trace, cause, seconds);
        confirmed = record_again(trial, trace, cause, finding);
    }
    trace_destroy(&original);
    rewrite_with_care(trial, trace, finding, *cause);
    return confirmed;
}

/* A few calls read better than a loop, and shrink further. A long loop may have been needed only to
   draw the right size, so its last calls are tried alone. */
static void prefer_plain_calls(const struct trial *trial, struct trace *trace, struct cause *cause,
                               struct finding *finding, double seconds)
{
    struct trace plain = {0};
    struct finding of_plain = *finding;
    trace_copy(&plain, trace);
    bool needs_all_calls =
        finding->context.phase == REPEATING ||
        (finding->context.phase == IDLE && finding->context.number > MOST_UNROLLED_CALLS);
    if (!needs_all_calls && unroll_trace(trial, &plain, finding, MOST_UNROLLED_CALLS)) {
        trace_repair(&plain);
        if (shows(trial, &plain, cause) != NULL &&
            shrink_and_confirm(trial, &plain, cause, &of_plain, seconds) &&
            plain.length <= trace->length + 2) {
            trace_copy(trace, &plain);
            *finding = of_plain;
        }
    }
    trace_destroy(&plain);
}

static void confirm_and_shrink(const struct trial *trial, struct json *out, struct trace *trace,
                               struct suspicion suspicion, const char *folder, double seconds)
{
    enum rule suspected = suspicion.rule;
    struct finding finding;
    struct trial brief = *trial;
    bool is_named = suspected != RULE_COUNT;
    if (is_named && rules[suspected].kind == KIND_HANG)
        brief.options.timeout = SHRINKING_TIMEOUT;
    struct tally replays = first_sighting(&brief, trace, suspicion, &finding);
    if (replays.sightings == 0) {
        if (is_named && !rule_has(suspected, SLOW) && rule_counts(suspected))
            keep_unconfirmed(trial, out, trace, suspected, folder, replays);
        return;
    }
    struct cause cause = {.rule = finding.rule, .site = finding.site, .tries = 1};
    bool is_slow = rule_has(cause.rule, SLOW);
    bool has_more = next_unknown(trial, suspicion, find_cause(trial, &cause)) != NULL;
    rewrite_with_care(trial, trace, &finding, cause);
    size_t original_calls = finding.context.phase == REPEATING
                                ? trace->length
                                : finding.context.number - finding.position.restart_at;
    if (!is_slow && !is_steady(trial, trace, cause))
        cause.tries = most_tries(cause.rule);

    bool confirmed = shrink_and_confirm(trial, trace, &cause, &finding, seconds);
    if (confirmed && !is_plain_trace(trace))
        prefer_plain_calls(trial, trace, &cause, &finding, seconds / 2);
    if (!confirmed && is_slow)
        return; /* it was only slow, or only held its memory back */

    unsigned runs = is_slow ? 0 : cause.tries > 1 ? UNSTEADY_RUNS : steady_runs(trace);
    replays = count_sightings(trial, trace, cause, runs);
    if (!is_slow || !is_plain_trace(trace))
        record_again(trial, trace, &cause, &finding);
    record_last_calls(trial, trace, &finding);
    blame_usable_size(trial, trace, &finding);
    json_number(out, "has_more", has_more);
    deliver(trial, out, folder, trace, &finding, original_calls,
            (struct tally){replays.sightings + confirmed, replays.runs + 1});
}

void triage(struct json *out, struct trial trial, struct trace *trace, char **words)
{
    struct suspicion suspicion = {rule_named(words[0]), words + 3};
    /* The engine samples large blocks, so filling them takes more memory than it needed. */
    trial.options.limits_memory_per_call = !is_plain_trace(trace);
    trace_forget_names(trace);
    json_open(out, NULL, '{');
    confirm_and_shrink(&trial, out, trace, suspicion, words[1], strtod(words[2], NULL));
    json_close(out, '}');
}
