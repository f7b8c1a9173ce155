#include "drivers/drivers.h"

#include "model/checker.h"
#include "run/budget.h"

enum {
    CHECKED_ON_THE_WAY_ONE_IN = 4,
    MANY_BLOCKS = 1 << 11, /* more than an engine's input has, or the nearest cache holds */
    LOOKAHEAD = 4,
};

/* A run that checks more counts more work, and must get at least as far. */
static uint64_t work_allowed(const struct run *run, const struct environment *environment)
{
    unsigned bits = environment->budget + (is_screening(run) ? 0 : 1);
    return environment->budget == 0 || bits >= 62 ? run->options.most_work : UINT64_C(1) << bits;
}

/* The lines up to `group += live` come from --from, and do not count against the budget. */
static size_t start_of_input(const struct trace *trace)
{
    size_t start = 0;
    for (size_t i = 0; trace->environment.budget != 0 && i < trace->length && start == 0;
         i = trace->calls[i].op == OP_LOOP ? end_of_statement(trace, i) : i + 1)
        start = trace->calls[i].op == OP_GATHER ? i + 1 : 0;
    return start;
}

static size_t count_loops(const struct trace *trace, size_t index)
{
    size_t count = 0;
    for (; index < trace->length; index = end_of_statement(trace, index))
        count += trace->calls[index].op == OP_LOOP;
    return count;
}

/* A checker walks the whole heap, so a quick run calls it only at the end. Some inputs, chosen by a
   hash, also call it midway, which shows damage that later calls repair. */
static void run_in_order(struct run *run, const struct trace *trace)
{
    uint64_t hash = mix(trace->length == 0 ? 0 : trace->length + trace->calls[0].size);
    size_t check_after = (size_t)(hash % (CHECKED_ON_THE_WAY_ONE_IN * trace->length + 1));
    run->checks_first_failure = !has_threads() && (hash >> 32) % CHECKED_ON_THE_WAY_ONE_IN == 0;
    size_t own_from = trace->environment.stop_after == 0 ? start_of_input(trace) : 0;
    for (size_t i = 0; i < trace->length && !run->unroller.has_stopped;) {
        if (trace->blocks > MANY_BLOCKS && i + 2 * LOOKAHEAD < trace->length)
            prefetch_blocks(&run->model, trace->calls[i + LOOKAHEAD].block,
                            trace->calls[i + 2 * LOOKAHEAD].block);
        if (i == own_from)
            start_budget(run, work_allowed(run, &trace->environment),
                         trace->environment.stop_after);
        size_t first = i;
        /* No one knows beforehand which calls are slow in this allocator, or in this state of it. */
        if (trace->calls[i].op == OP_LOOP && run->options.shorten_loop != NULL && i >= own_from)
            budget_loop(run, count_loops(trace, i));
        i = run_statement(run, trace, i);
        if (check_after - first < i - first && !has_threads())
            run_checker(&run->model);
    }
    run->outcome->stopped_after = run->unroller.has_stopped ? run->outcome->position.lines : 0;
}

void end_sequence(struct run *run)
{
    lift_budget(run);
    finish_threads(run);
    if (run->system.environment.costs)
        conclude_costs(run);
    run_end(run);
    const struct environment *environment = &run->system.environment;
    if (!environment->repeat && !environment->whole_pool && !environment->costs)
        look_for_needless_null(run);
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
    end_sequence(run);
}
