#include "run/budget.h"

#include "model/checker.h"
#include "trace/loops.h"

#define MOST_RESIDENT (416 * MIB)
#define CACHED_BYTES (64 * MIB)

enum {
    LINES_BETWEEN_LOOKS = 256,
    COUNTERS_PER_LINE = 8, /* so that adding them up costs a line about a unit of work */
    FIRST_CHECKED_LIVE = 512,
    LONE_THREAD_BITS = 21,
    CACHED_BLOCKS = 1 << 13,
    MOST_MAPPINGS = 28000, /* each may take two of the 65,530 that Linux allows by default */
};

void limit_lone_thread(struct trace *trace)
{
    if (has_threads() && trace->environment.budget > LONE_THREAD_BITS && threads_in(trace) == 1)
        trace->environment.budget = LONE_THREAD_BITS;
}

static void plan_look(struct run *run)
{
    struct budget *budget = &run->budget;
    uint64_t line = run->outcome->position.lines + LINES_BETWEEN_LOOKS +
                    step_counter_count() / COUNTERS_PER_LINE;
    budget->looked_at = run->outcome->position.lines;
    budget->next_look = line < budget->last_line ? line : budget->last_line;
    uint64_t last =
        budget->work < budget->last_loop_work ? budget->last_loop_work : budget->last_work;
    budget->most_counted = budget->last_work == UINT64_MAX || budget->work >= last
                               ? UINT64_MAX
                               : counted_work + (last - budget->work);
}

void start_budget(struct run *run, uint64_t work, uint64_t lines)
{
    struct budget *budget = &run->budget;
    work_per_walked_step = WORK_PER_WALKED_STEP;
    budget->work = work == 0 ? 0 : work_done();
    budget->last_work = work == 0 ? UINT64_MAX : budget->work + work;
    budget->last_loop_work = budget->last_work;
    budget->last_line = lines == 0 ? UINT64_MAX : run->outcome->position.lines + lines;
    budget->checked_live = FIRST_CHECKED_LIVE / 2;
    run->unroller.has_stopped = run->unroller.ends_loop = false;
    plan_look(run);
}

void budget_loop(struct run *run, size_t loops_left)
{
    struct budget *budget = &run->budget;
    budget->work = work_done();
    uint64_t left = budget->last_work > budget->work ? budget->last_work - budget->work : 0;
    budget->last_loop_work = budget->work + left / (loops_left + 2) * 2;
    run->unroller.ends_loop = false;
    budget->most_counted = counted_work + (budget->last_loop_work - budget->work);
}

void lift_budget(struct run *run)
{
    start_budget(run, 0, 0);
}

/* A slow checker is noticed on a small heap, before it could look hung on a large one. */
static void check_if_doubled(struct run *run)
{
    if (has_threads() || run->model.live_count < 2 * run->budget.checked_live)
        return;
    run->budget.checked_live = run->model.live_count;
    run_checker(&run->model);
}

/* Whether it takes this many eighths of what the machine allows. Beyond all of that, the input would
   soon end without a verdict. */
static bool strains_the_machine(const struct run *run, size_t eighths)
{
    const struct mappings *mappings = &run->system.mappings;
    return resident_bytes() > MOST_RESIDENT / 8 * eighths ||
           mappings->mapped.count + mappings->restricted.count > MOST_MAPPINGS / 8 * eighths;
}

void look_at_budget(struct run *run)
{
    struct budget *budget = &run->budget;
    if (run->unroller.has_stopped)
        return;
    size_t live = run->model.live_count;
    unsigned misses = (live > CACHED_BLOCKS) + (live > 8 * CACHED_BLOCKS);
    counted_work +=
        (run->outcome->position.lines - budget->looked_at) * WORK_PER_CACHE_MISS * misses;
    bool is_spread_out = live > CACHED_BLOCKS / 8 && run->model.live_bytes > CACHED_BYTES;
    work_per_walked_step = WORK_PER_WALKED_STEP << (is_spread_out ? 2 : misses);
    if (budget->last_work != UINT64_MAX) {
        budget->work = work_done();
        run->unroller.has_stopped =
            budget->work >= budget->last_work || strains_the_machine(run, 8);
        run->unroller.ends_loop =
            budget->last_loop_work < budget->last_work &&
            (budget->work >= budget->last_loop_work || strains_the_machine(run, 7));
    }
    run->unroller.has_stopped |= run->outcome->position.lines >= budget->last_line;
    check_if_doubled(run);
    if (run->options.observe_heap != NULL)
        run->options.observe_heap(run);
    plan_look(run);
}
