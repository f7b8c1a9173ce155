#include "triage/replay.h"

#include "model/calls.h"
#include "run/admit.h"
#include "run/watchdog.h"
#include "target/target.h"
#include "triage/explain.h"
#include "triage/replay_lab.h"

enum { SHOWN_CALLS = 4096, RUNS_WITH_THREADS = 20, POOL_GROWTH = 16 };
#define FIRST_LARGER_POOL (UINT64_C(16) << 20)

static size_t *failed_allocations; /* shared with the child */

static void count_failure(const struct call *call, bool succeeded, bool grew)
{
    (void)grew;
    *failed_allocations += !succeeded && call->size != 0;
}

static void run_counted(const struct trace *trace, bool with_journal)
{
    if (failed_allocations == NULL)
        failed_allocations = shared_memory(sizeof *failed_allocations);
    *failed_allocations = 0;
    allocation_observer = count_failure;
    if (with_journal)
        run_recorded(trace);
    else
        run_isolated(trace, THOROUGH);
    allocation_observer = NULL;
}

/* In the default pool, most calls of a real program might fail, and so check little. */
static void run_in_larger_pools(struct trace *trace)
{
    uint64_t *pool = &trace->environment.pool_size;
    for (uint64_t wanted = FIRST_LARGER_POOL;
         *failed_allocations > 0 && outcome->finding_count == 0 && admit_pool_size(wanted) > *pool;
         wanted *= POOL_GROWTH) {
        struct outcome before = *outcome;
        size_t failed = *failed_allocations;
        *pool = admit_pool_size(wanted);
        run_counted(trace, false);
        if (outcome->cut != NOT_CUT && outcome->calls == 0) {
            *outcome = before;
            *failed_allocations = failed;
            return;
        }
    }
}

/* The journal is slow, and a trace that is not shown needs it only for a finding. */
static void run_under_every_rule(struct trace *trace, bool shown)
{
    bool is_short = trace->length <= SHOWN_CALLS;
    run_counted(trace, shown);
    if (!is_short && profile.takes_pool && trace->environment.pool_size == 0)
        run_in_larger_pools(trace);
    if (!shown && outcome->finding_count > 0)
        run_counted(trace, true);
    for (int runs = RUNS_WITH_THREADS;
         is_short && profile.threads > 1 && runs > 0 && outcome->finding_count == 0; runs--)
        run_counted(trace, true);
}

static unsigned threads_in(const struct trace *trace)
{
    unsigned count = 1;
    for (size_t i = 0; i < trace->length; i++)
        count = trace->calls[i].thread < count ? count : trace->calls[i].thread + 1U;
    return count;
}

static bool is_environment_changed(const struct environment *wanted)
{
    struct environment given = *wanted;
    admit_environment(&given);
    return given.pool_size != wanted->pool_size || given.pool_offset != wanted->pool_offset;
}

void replay(FILE *out, struct trace *trace, bool with_steps)
{
    bool shown = with_steps && trace->length <= SHOWN_CALLS, driver_fails = false;
    limits_memory_per_call = trace->length > SHOWN_CALLS;
    if (is_for_lab_driver(trace)) {
        run_lab_driver(trace);
        driver_fails = outcome->finding_count > 0;
        if (driver_fails || (outcome->finished && outcome->skipped == 0))
            fprintf(out, "\"driver\": \"%s\", ", driver_fails ? "fails" : "passes");
    }
    if (!driver_fails)
        run_under_every_rule(trace, shown);

    struct outcome result = *outcome;
    fprintf(out,
            "\"calls\": %zu, \"blocks\": %zu, \"failed\": %zu, \"skipped\": %zu, "
            "\"changed\": %d, \"threads\": %u, \"cut_short\": \"%s\", \"findings\": [",
            result.calls, result.blocks, driver_fails ? 0 : *failed_allocations, result.skipped,
            is_environment_changed(&trace->environment), threads_in(trace),
            result.cut == NOT_CUT ? "" : cut_names[result.cut]);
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
