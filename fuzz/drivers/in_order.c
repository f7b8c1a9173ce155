#include "drivers/drivers.h"

#include "model/calls.h"

enum {
    CHECKED_ON_THE_WAY_ONE_IN = 4,
    MANY_BLOCKS = 1 << 11, /* more than an engine's input has, or the nearest cache holds */
    LOOKAHEAD = 4,
};

/* A checker walks the whole heap, so a quick run has it look only at the end, unless the input
   happens to say otherwise. A look on the way shows damage that heals. */
static void run_in_order(struct run *run, const struct trace *trace)
{
    uint64_t hash = mix(trace->length == 0 ? 0 : trace->length + trace->calls[0].size);
    size_t check_after = (size_t)(hash % (CHECKED_ON_THE_WAY_ONE_IN * trace->length + 1));
    run->checks_first_failure = !has_threads() && (hash >> 32) % CHECKED_ON_THE_WAY_ONE_IN == 0;
    for (size_t i = 0; i < trace->length; i++) {
        if (trace->blocks > MANY_BLOCKS && i + 2 * LOOKAHEAD < trace->length)
            prefetch_blocks(&run->model, trace->calls[i + LOOKAHEAD].block,
                            trace->calls[i + 2 * LOOKAHEAD].block);
        run_line(run, trace->calls[i], name_at(trace, i));
        if (i == check_after && !has_threads())
            run_checker(&run->model);
    }
}

void drive_trace(struct run *run, const struct trace *trace)
{
    if (!run_begin(run, &trace->environment, trace->blocks))
        return;
    if (trace->environment.repeat)
        run_repeatedly(run, trace);
    else if (trace->environment.whole_pool)
        run_to_whole_pool(run, trace);
    else
        run_in_order(run, trace);
    finish_threads(run);
    run_end(run);
}
