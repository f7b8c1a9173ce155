#include "drivers/drivers.h"

#include "model/calls.h"
#include "run/isolate.h"

enum {
    CHECKED_ON_THE_WAY_ONE_IN = 4,
    MANY_BLOCKS = 1 << 11, /* more than an engine's input has, or the nearest cache holds */
    LOOKAHEAD = 4,
    MOST_CALLS_IN_STEP = 4096,
};

/* A checker walks the whole heap, so a quick run has it look only at the end, unless the input
   happens to say otherwise. A look on the way shows damage that heals. */
static void run_in_order(struct run *run, const struct trace *trace)
{
    uint64_t hash = mix(trace->length == 0 ? 0 : trace->length + trace->calls[0].size);
    size_t check_after = (size_t)(hash % (CHECKED_ON_THE_WAY_ONE_IN * trace->length + 1));
    run->checks_first_failure = (hash >> 32) % CHECKED_ON_THE_WAY_ONE_IN == 0;
    for (size_t i = 0; i < trace->length; i++) {
        if (trace->blocks > MANY_BLOCKS && i + 2 * LOOKAHEAD < trace->length)
            prefetch_blocks(&run->model, trace->calls[i + LOOKAHEAD].block,
                            trace->calls[i + 2 * LOOKAHEAD].block);
        run_step(run, trace->calls[i], name_at(trace, i));
        if (i == check_after)
            run_checker(&run->model);
    }
}

void drive_trace(struct run *run, const struct trace *trace)
{
    if (!run_begin(run, &trace->environment, trace->blocks))
        return;
    if (has_threads())
        run_threads(run, trace);
    else if (trace->environment.repeat)
        run_repeatedly(run, trace);
    else
        run_in_order(run, trace);
    run_end(run);
}

void drive_isolated(struct run *run, const struct run_options *options, const struct trace *trace)
{
    if (has_threads() && trace->length <= MOST_CALLS_IN_STEP) {
        struct run_options in_step = *options;
        in_step.threads_keep_step = true;
        run_isolated(run, &in_step, drive_trace, trace);
        if (!run->outcome->finished)
            return;
    }
    run_isolated(run, options, drive_trace, trace);
}
