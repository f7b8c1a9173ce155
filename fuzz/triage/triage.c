#include "triage/triage.h"

#include "run/admit.h"
#include "run/guard.h"
#include "run/repeat.h"
#include "run/usage.h"
#include "target/target.h"
#include "trace/write.h"
#include "triage/explain.h"
#include "triage/repro_write.h"
#include "triage/shrink.h"

#include <err.h>
#include <limits.h>

/* While shrinking, a call that takes this long is taken to hang. The result is checked in full. */
#define SHRINKING_PATIENCE 0.15
#define HASTY_PATIENCE 0.015
#define HASTY_BUDGET ((struct repeat_budget){1, 256, 2048, 0})
/* One repeated trace may run for 20 seconds, so trying again is bounded in time too. */
#define RETRY_SECONDS 8.0

enum { STEADY_RUNS = 3, UNSTEADY_RUNS = 20, UNSTEADY_TRIES = 6 };

struct tally {
    unsigned sightings, runs;
};

static bool may_run(unsigned runs_so_far, unsigned most, double start)
{
    return runs_so_far < most && (runs_so_far == 0 || seconds_now() - start < RETRY_SECONDS);
}

static bool is_slow_to_show(enum rule rule)
{
    return rule == RULE_HANG || rule == RULE_RUNAWAY || rule == RULE_LOST_MEMORY;
}

/* A thorough run may blame an earlier call and another rule than the engine's quick one did. */
static const struct finding *choose_finding(enum rule suspected)
{
    const struct finding *chosen = NULL;
    for (const struct finding *f = outcome->findings;
         f < outcome->findings + outcome->finding_count; f++) {
        if (f->rule == suspected)
            return f;
        if (rules[f->rule].severity == FATAL || (suspected == RULE_COUNT && rule_counts(f->rule)))
            chosen = f;
    }
    return chosen;
}

static struct tally first_sighting(const struct trace *trace, enum rule suspected,
                                   struct finding *finding)
{
    struct tally tally = {0};
    unsigned most = is_slow_to_show(suspected) ? 1 : UNSTEADY_RUNS;
    for (double start = seconds_now(); tally.sightings == 0 && may_run(tally.runs, most, start);
         tally.runs++) {
        run_recorded(trace);
        const struct finding *chosen = choose_finding(suspected);
        if (chosen != NULL) {
            *finding = *chosen;
            tally.sightings++;
        }
    }
    return tally;
}

static bool record_again(const struct trace *trace, const struct cause *cause,
                         struct finding *finding)
{
    double start = seconds_now();
    for (unsigned runs = 0; may_run(runs, cause->tries > 1 ? 5 * UNSTEADY_RUNS : 1, start);
         runs++) {
        run_recorded(trace);
        if (find_cause(cause) != NULL) {
            *finding = *find_cause(cause);
            return true;
        }
    }
    return false;
}

static struct tally count_sightings(const struct trace *trace, struct cause cause, unsigned most)
{
    struct tally tally = {0};
    cause.tries = 1;
    for (double start = seconds_now(); may_run(tally.runs, most, start); tally.runs++)
        tally.sightings += shows(trace, &cause) != NULL;
    return tally;
}

static bool is_steady(const struct trace *trace, struct cause cause)
{
    struct tally tally = count_sightings(trace, cause, STEADY_RUNS);
    return tally.sightings == tally.runs;
}

/* Any overlap can also happen to a block of size 0. If that is all it is, changes the trace. */
static bool overlaps_without_zero(struct trace *trace)
{
    struct trace variant = {0};
    trace_copy(&variant, trace);
    for (struct call *call = variant.calls; call < variant.calls + variant.length; call++) {
        call->size += call->op < OP_FREE && call->size == 0;
        call->extra += call->op == OP_CALLOC && call->extra == 0;
    }
    bool overlaps = shows(&variant, &(struct cause){.rule = RULE_OVERLAP, .tries = 1}) != NULL;
    if (overlaps)
        trace_copy(trace, &variant);
    trace_destroy(&variant);
    return overlaps;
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

static void make_plain(struct trace *trace, const struct finding *finding)
{
    admit_environment(&trace->environment);
    recorded_calls(trace, finding);
    renumber(trace);
}

static void deliver(FILE *out, const char *folder, const struct trace *trace,
                    const struct finding *finding, size_t original_calls, struct tally replays)
{
    write_files(folder, trace, finding);
    fprintf(out, "{\"shrunk_from\": %zu, \"replays\": [%u, %u], ", original_calls,
            replays.sightings, replays.runs);
    explain_finding(out, trace, finding);
    fputs("}\n", out);
}

static void keep_unconfirmed(FILE *out, struct trace *trace, enum rule rule, const char *folder,
                             struct tally replays)
{
    struct finding finding = {.rule = rule, .remark = "no replay showed which"};
    make_plain(trace, &finding);
    deliver(out, folder, trace, &finding, outcome->calls, replays);
}

/* Under haste the runs are cheaper than those that make a finding stand. */
static void shrink_with(bool haste, struct trace *trace, struct cause *cause, double seconds)
{
    struct cause wanted = *cause;
    wanted.shows_when_quick = haste;
    patience_seconds =
        haste && rules[cause->rule].kind == KIND_HANG ? HASTY_PATIENCE : SHRINKING_PATIENCE;
    repeat_budget = haste ? HASTY_BUDGET : FULL_BUDGET;
    if (haste && shows(trace, &wanted) == NULL) {
        wanted = *cause;
        repeat_budget = FULL_BUDGET;
    }
    shrink(trace, &wanted, seconds);
    if (cause->rule == RULE_ZERO_SHARED && overlaps_without_zero(trace)) {
        cause->rule = wanted.rule = RULE_OVERLAP;
        shrink(trace, &wanted, seconds);
    }
    renumber(trace);
    patience_seconds = HANG_SECONDS;
    repeat_budget = FULL_BUDGET;
}

/* Leaves the shortest trace that is confirmed, with its finding. False if even the first is not. */
static bool shrink_and_confirm(struct trace *trace, struct cause *cause, struct finding *finding,
                               double seconds)
{
    enum { HASTY, CAREFUL, UNSHRUNK, ATTEMPTS };
    struct trace original = {0};
    bool confirmed = false;
    trace_copy(&original, trace);
    for (int attempt = HASTY; attempt < ATTEMPTS && !confirmed; attempt++) {
        trace_copy(trace, &original);
        if (attempt != UNSHRUNK)
            shrink_with(attempt == HASTY, trace, cause, seconds);
        confirmed = record_again(trace, cause, finding);
    }
    trace_destroy(&original);
    make_plain(trace, finding);
    return confirmed;
}

void triage(FILE *out, struct trace *trace, enum rule suspected, const char *folder, double seconds)
{
    struct finding finding;
    patience_seconds =
        suspected == RULE_HANG || suspected == RULE_RUNAWAY ? SHRINKING_PATIENCE : HANG_SECONDS;
    struct tally replays = first_sighting(trace, suspected, &finding);
    if (replays.sightings == 0) {
        if (suspected == RULE_COUNT || is_slow_to_show(suspected) || !rule_counts(suspected))
            fputs("null\n", out);
        else
            keep_unconfirmed(out, trace, suspected, folder, replays);
        return;
    }
    struct cause cause = {.rule = finding.rule, .site = finding.site, .tries = 1};
    bool is_slow = is_slow_to_show(cause.rule);
    make_plain(trace, &finding);
    size_t original_calls = cause.rule == RULE_LOST_MEMORY ? trace->length : finding.context.number;
    if (profile.threads > 1 || (!is_slow && !is_steady(trace, cause)))
        cause.tries = UNSTEADY_TRIES;

    bool confirmed = shrink_and_confirm(trace, &cause, &finding, seconds);
    /* The rounds are unrolled by now, and may no longer need repeating. */
    if (confirmed && trace->environment.repeat && cause.rule != RULE_LOST_MEMORY)
        confirmed = shrink_and_confirm(trace, &cause, &finding, seconds);
    if (!confirmed && is_slow) {
        fputs("null\n", out); /* it was only slow, or only held its memory back */
        return;
    }

    unsigned runs = is_slow ? 0 : cause.tries > 1 ? UNSTEADY_RUNS : STEADY_RUNS;
    replays = count_sightings(trace, cause, runs);
    blame_usable_size(trace, &finding);
    deliver(out, folder, trace, &finding, original_calls,
            (struct tally){replays.sightings + confirmed, replays.runs + 1});
}
