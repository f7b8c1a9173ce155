#include "triage/draft.h"

#include "run/usage.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

struct trace *best;
size_t improvements;

static struct trace candidate;
static const struct cause *wanted;
static double deadline;

void begin_drafting(struct trace *trace, const struct cause *cause, double seconds)
{
    best = trace;
    wanted = cause;
    deadline = seconds_now() + seconds;
}

bool has_time_to_shrink(void)
{
    return seconds_now() < deadline;
}

struct trace *draft(void)
{
    trace_copy(&candidate, best);
    return &candidate;
}

bool keep_draft(void)
{
    drop_orphans(&candidate);
    if (!has_time_to_shrink() || shows(&candidate, wanted) == NULL)
        return false;
    trace_copy(best, &candidate);
    improvements++;
    return true;
}

void erase(struct trace *trace, size_t at, size_t count)
{
    trace->length -= count;
    memmove(trace->calls + at, trace->calls + at + count,
            (trace->length - at) * sizeof *trace->calls);
}

void drop_orphans(struct trace *trace)
{
    bool *made = calloc(trace->blocks + 1, sizeof *made);
    size_t length = 0;
    if (made == NULL)
        err(2, "shrinking");
    for (size_t i = 0; i < trace->length; i++) {
        struct call call = trace->calls[i];
        bool orphan = uses_block(&call) && !made[call.block];
        if (orphan && call.op == OP_FREE)
            continue;
        if (orphan)
            call.op = OP_MALLOC;
        if (creates_block(&call) || uses_block(&call))
            made[call.block] = call.op != OP_FREE;
        trace->calls[length++] = call;
    }
    trace->length = length;
    free(made);
}

void expand_probes(void)
{
    run_recorded(best);
    if (find_cause(wanted) != NULL)
        recorded_calls(best, find_cause(wanted));
}
