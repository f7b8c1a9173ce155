#include "triage/triage.h"

#include "run/admit.h"
#include "run/guard.h"
#include "run/isolate.h"
#include "run/repeat.h"
#include "target/target.h"
#include "trace/write.h"
#include "triage/explain.h"
#include "triage/repro_write.h"
#include "triage/shrink.h"

#include <err.h>
#include <limits.h>

/* While shrinking, a call that takes this long is taken to hang. The result is checked in full. */
#define SHRINKING_PATIENCE 0.02
#define FIRST_PATIENCE 0.1
#define HASTY_BUDGET ((struct repeat_budget){1, 256, 2048})

enum { STEADY_RUNS = 3, UNSTEADY_RUNS = 20, UNSTEADY_TRIES = 6, SHOWN_CALLS = 4096 };

static bool is_slow_to_show(enum rule rule)
{
    return rule == RULE_HANG || rule == RULE_LOST_MEMORY;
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

static bool first_sighting(const struct trace *trace, enum rule suspected, struct finding *finding)
{
    for (int runs = is_slow_to_show(suspected) ? 1 : UNSTEADY_RUNS; runs > 0; runs--) {
        run_recorded(trace);
        const struct finding *chosen = choose_finding(suspected);
        if (chosen != NULL) {
            *finding = *chosen;
            return true;
        }
    }
    return false;
}

static bool record_again(const struct trace *trace, const struct cause *cause,
                         struct finding *finding)
{
    for (unsigned runs = cause->tries > 1 ? 5 * UNSTEADY_RUNS : 1; runs > 0; runs--) {
        run_recorded(trace);
        if (find_cause(cause) != NULL) {
            *finding = *find_cause(cause);
            return true;
        }
    }
    return false;
}

static unsigned count_sightings(const struct trace *trace, struct cause cause, unsigned runs)
{
    unsigned count = 0;
    cause.tries = 1;
    for (unsigned i = 0; i < runs; i++)
        count += shows(trace, &cause) != NULL;
    return count;
}

static void blame_usable_size(const struct trace *trace, struct finding *finding)
{
    if (!is_due_to_usable_size(trace, finding))
        return;
    struct finding symptom = *finding;
    finding->rule = RULE_USABLE_TOO_LARGE;
    finding->frame_count = finding->line = 0;
    snprintf(finding->remark, sizeof finding->remark, "once all usable bytes are written, %.100s",
             finding_headline(&symptom));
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
    bool overlaps = shows(&variant, &(struct cause){RULE_OVERLAP, 0, 1}) != NULL;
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

struct history {
    size_t original_calls;
    unsigned sightings, runs;
};

static void deliver(FILE *out, const char *folder, const struct trace *trace,
                    const struct finding *finding, struct history history)
{
    write_files(folder, trace, finding);
    fprintf(out, "{\"shrunk_from\": %zu, \"replays\": [%u, %u], ", history.original_calls,
            history.sightings, history.runs);
    explain_finding(out, trace, finding);
    fputs("}\n", out);
}

static void keep_unconfirmed(FILE *out, struct trace *trace, enum rule rule, const char *folder)
{
    struct finding finding = {.rule = rule, .remark = "no replay showed which"};
    make_plain(trace, &finding);
    deliver(out, folder, trace, &finding, (struct history){outcome->calls, 0, UNSTEADY_RUNS});
}

void triage(FILE *out, struct trace *trace, enum rule suspected, const char *folder, double seconds)
{
    struct finding finding;
    struct trace original = {0};
    patience_seconds = suspected == RULE_HANG ? FIRST_PATIENCE : HANG_SECONDS;
    if (!first_sighting(trace, suspected, &finding)) {
        if (suspected == RULE_COUNT || is_slow_to_show(suspected) || !rule_counts(suspected))
            fputs("null\n", out);
        else
            keep_unconfirmed(out, trace, suspected, folder);
        return;
    }
    struct cause cause = {finding.rule, finding.site, 1};
    size_t original_calls = finding.context.number;
    make_plain(trace, &finding);
    trace_copy(&original, trace);
    if (trace->environment.repeat)
        original_calls = trace->length;
    if (profile.threads > 1 ||
        (!is_slow_to_show(cause.rule) && count_sightings(trace, cause, STEADY_RUNS) < STEADY_RUNS))
        cause.tries = UNSTEADY_TRIES;

    /* A candidate that hangs instead of showing the cause is only a waste of time. */
    patience_seconds = cause.rule == RULE_HANG ? SHRINKING_PATIENCE : FIRST_PATIENCE;
    repeat_budget = HASTY_BUDGET;
    if (trace->environment.repeat && shows(trace, &cause) == NULL)
        repeat_budget = FULL_BUDGET;
    shrink(trace, &cause, seconds);
    if (cause.rule == RULE_ZERO_SHARED && overlaps_without_zero(trace)) {
        cause.rule = RULE_OVERLAP;
        shrink(trace, &cause, seconds);
    }
    renumber(trace);
    patience_seconds = HANG_SECONDS;
    repeat_budget = FULL_BUDGET;
    bool confirmed = record_again(trace, &cause, &finding);
    if (!confirmed) {
        trace_copy(trace, &original);
        confirmed = record_again(trace, &cause, &finding);
    }
    trace_destroy(&original);
    if (!confirmed && cause.rule == RULE_HANG) {
        fputs("null\n", out); /* it was only slow */
        return;
    }
    make_plain(trace, &finding);

    unsigned runs = is_slow_to_show(cause.rule) ? 0 : cause.tries > 1 ? UNSTEADY_RUNS : STEADY_RUNS;
    unsigned sightings = count_sightings(trace, cause, runs);
    blame_usable_size(trace, &finding);
    deliver(out, folder, trace, &finding,
            (struct history){original_calls, sightings + confirmed, runs + 1});
}

void replay(FILE *out, const struct trace *trace, bool with_steps)
{
    /* The journal is slow, and a trace that is not shown needs it only for a finding. */
    bool is_short = trace->length <= SHOWN_CALLS, shown = with_steps && is_short;
    if (!shown)
        run_isolated(trace, THOROUGH);
    if (shown || outcome->finding_count > 0)
        run_recorded(trace);
    for (int runs = UNSTEADY_RUNS;
         is_short && profile.threads > 1 && runs > 0 && outcome->finding_count == 0; runs--)
        run_recorded(trace);

    struct outcome result = *outcome;
    fprintf(out,
            "\"calls\": %zu, \"blocks\": %zu, \"skipped\": %zu, \"declined\": %d, \"abandoned\": "
            "%d, \"findings\": [",
            result.calls, result.blocks, result.skipped, result.declined, result.abandoned);
    for (size_t i = 0; i < result.finding_count; i++) {
        fputs(i == 0 ? "{" : ", {", out);
        blame_usable_size(trace, &result.findings[i]);
        explain_finding(out, trace, &result.findings[i]);
        putc('}', out);
    }
    putc(']', out);
    if (shown) {
        fputs(", ", out);
        explain_run(out, trace, NULL);
    }
}
