/* The end of a trace that measures its costs: what the empty heap keeps, and whether the costs are
   clearly above those of an earlier version. */
#include "drivers/drivers.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    IDLE_MINUTES = 64,
    CALLS_A_MINUTE = 16, /* an allocator may look at its clock only once in many calls */
    MINUTE = 60 * 1000,
    MORE_ONE_IN = 5,
    STEPS_FACTOR = 2,
};

static void let_time_pass(struct run *run)
{
    uint32_t variable = new_variable(&run->model);
    bool was_summarised = run->is_summarised;
    run->verdict.is_probing = run->is_summarised = true;
    for (int minute = 0; minute < IDLE_MINUTES; minute++) {
        add_line(run, (struct call){.op = OP_WAIT, .size = MINUTE});
        for (int i = 0; i < CALLS_A_MINUTE; i++)
            if (add_line(run, (struct call){.op = OP_MALLOC, .block = variable, .size = 1}))
                add_line(run, (struct call){.op = OP_FREE, .block = variable});
    }
    run->verdict.is_probing = false;
    run->is_summarised = was_summarised;
}

static void compare_with_earlier(struct run *run)
{
    const struct environment *earlier = &run->system.environment;
    const struct outcome *outcome = run->outcome;
    uint64_t memory = outcome->costs.memory, steps = outcome->costs.steps;
    uint64_t kept = outcome->costs.worst[KEPT_BYTES_WHEN_EMPTY].value;
    uint64_t payload = outcome->most_live_bytes;
    enum phase phase = context.phase;
    context.phase = REPEATING;
    if (earlier->earlier_served && outcome->failed > 0)
        note(&run->verdict, RULE_MORE_FAILURES, NO_BYTES,
             "%zu of them, with at most %" PRIu64 " bytes live", outcome->failed, payload);
    if (earlier->earlier_memory != 0 &&
        memory > earlier->earlier_memory + earlier->earlier_memory / MORE_ONE_IN)
        note(&run->verdict, RULE_MORE_MEMORY, NO_BYTES, "%" PRIu64 " bytes, against %" PRIu64,
             memory, earlier->earlier_memory);
    if (earlier->earlier_kept != 0 &&
        kept > earlier->earlier_kept + MAX(earlier->earlier_kept, payload) / MORE_ONE_IN)
        note(&run->verdict, RULE_MORE_KEPT, NO_BYTES,
             "%" PRIu64 " bytes once all is freed, against at most %" PRIu64, kept,
             earlier->earlier_kept);
    if (earlier->earlier_steps != 0 && steps >= STEPS_FACTOR * earlier->earlier_steps)
        note(&run->verdict, RULE_MORE_STEPS, NO_BYTES, "%" PRIu64 " in all, against %" PRIu64,
             steps, earlier->earlier_steps);
    context.phase = phase;
}

void conclude_costs(struct run *run)
{
    if (run->model.live_count == 0 && !run->model.blocks_were_dropped) {
        if (target_has(OP_WAIT) && target_has(OP_FREE))
            let_time_pass(run);
        meter_empty_heap(&run->model);
    }
    if (run->options.compares_costs)
        compare_with_earlier(run);
}
