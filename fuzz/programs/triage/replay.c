#include "programs/triage/commands.h"

#include "run/admit.h"

#include <string.h>

enum { SHOWN_CALLS = 4096, POOL_GROWTH = 16 };
#define FIRST_LARGER_POOL (UINT64_C(16) << 20)

/* In the default pool, most calls of a real program might fail, and so check little. */
static void run_in_larger_pools(struct run *run, const struct run_options *options,
                                struct trace *trace)
{
    const struct outcome *outcome = run->outcome;
    uint64_t *pool = &trace->environment.pool_size;
    for (uint64_t wanted = FIRST_LARGER_POOL;
         outcome->failed > 0 && outcome->finding_count == 0 && admit_pool_size(wanted) > *pool;
         wanted *= POOL_GROWTH) {
        uint64_t smaller = *pool;
        *pool = admit_pool_size(wanted);
        run_isolated(run, options, drive_trace, trace);
        if (outcome->cut != NOT_CUT && outcome->calls == 0) {
            *pool = smaller;
            run_isolated(run, options, drive_trace, trace);
            return;
        }
    }
}

/* The journal is slow, and a trace that is not shown needs it only for a finding. */
static void run_under_every_rule(const struct trial *trial, struct trace *trace, bool shown)
{
    const struct outcome *outcome = trial->run->outcome;
    struct run_options options = shown ? recording(trial) : trial->options;
    bool is_short = planned_calls(trace) <= SHOWN_CALLS || trace->environment.stop_after != 0;
    run_isolated(trial->run, &options, drive_trace, trace);
    if (!is_short && has_memory(MEMORY_POOL) && trace->environment.pool_size == 0)
        run_in_larger_pools(trial->run, &options, trace);
    if (!shown && outcome->finding_count > 0)
        run_recorded(trial, trace);
}

/* Writes its verdict, if it has one. Returns whether it fails the trace. */
static bool ask_the_lab(struct json *out, const struct trial *trial, const struct trace *trace)
{
    struct outcome *outcome = trial->run->outcome;
    struct run_options recorded = recording(trial);
    drive_as_the_lab(trial->run, &trial->options, trace);
    if (outcome->finding_count > 0)
        drive_as_the_lab(trial->run, &recorded, trace);
    bool fails = outcome->finding_count > 0;
    if (fails || (outcome->finished && outcome->skipped == 0))
        json_text(out, "driver", fails ? "fails" : "passes");
    return fails;
}

static bool is_pool_changed(const struct environment *wanted)
{
    struct environment given = *wanted;
    admit_environment(&given);
    return given.pool_size != wanted->pool_size || given.pool_offset != wanted->pool_offset;
}

static bool has_earlier_costs(const struct environment *environment)
{
    return environment->earlier_served || environment->earlier_memory != 0 ||
           environment->earlier_kept != 0 || environment->earlier_steps != 0;
}

void replay(struct json *out, struct trial trial, struct trace *trace, char **words)
{
    bool shown = strcmp(words[0], "steps") == 0 && trace->length <= SHOWN_CALLS;
    if (words[1] != NULL)
        trace->environment.pool_size = strtoull(words[1], NULL, 10);
    trial.options.limits_memory_per_call = planned_calls(trace) > SHOWN_CALLS;
    json_open(out, NULL, '{');
    if (!(trace->is_rep && is_lab() && !has_threads() && ask_the_lab(out, &trial, trace)))
        run_under_every_rule(&trial, trace, shown);

    struct outcome result = *trial.run->outcome;
    struct reruns reruns = {0};
    json_number(out, "calls", result.calls);
    json_number(out, "blocks", result.blocks);
    json_number(out, "failed", result.failed);
    json_number(out, "skipped", result.skipped);
    json_number(out, "changed", is_pool_changed(&trace->environment));
    json_number(out, "threads", threads_in(trace));
    json_number(out, "has_costs", trace->environment.costs);
    json_number(out, "has_earlier_costs", has_earlier_costs(&trace->environment));
    json_text(out, "cut_short", cut_names[result.cut]);
    json_open(out, "findings", '[');
    FOR_EACH_FINDING(finding, &result) {
        json_open(out, NULL, '{');
        record_last_calls(&trial, trace, finding);
        blame_usable_size(&trial, trace, finding);
        explain_finding(out, &trial, trace, finding, &reruns);
        json_close(out, '}');
    }
    json_close(out, ']');
    if (shown)
        explain_run(out, trial.journal, trace, NULL);
    json_close(out, '}');
}
