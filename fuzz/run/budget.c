#include "run/budget.h"

#include "model/checker.h"

#define MOST_RESIDENT (384 * MIB)

enum {
    LINES_BETWEEN_LOOKS = 256,
    COUNTERS_PER_LINE = 8, /* so that adding them up costs a line about a unit of work */
    FIRST_CHECKED_LIVE = 512,
    CACHED_BLOCKS = 1 << 13,
    MOST_MAPPINGS = 24000, /* each may take two of the 65,530 that Linux allows by default */
};

static void plan_look(struct run *run)
{
    struct budget *budget = &run->budget;
    uint64_t line = run->outcome->position.lines + LINES_BETWEEN_LOOKS +
                    step_counter_count() / COUNTERS_PER_LINE;
    budget->looked_at = run->outcome->position.lines;
    budget->next_look = line < budget->last_line ? line : budget->last_line;
    budget->most_counted = budget->last_work == UINT64_MAX || budget->work >= budget->last_work
                               ? UINT64_MAX
                               : counted_work + (budget->last_work - budget->work);
}

void start_budget(struct run *run, uint64_t work, uint64_t lines)
{
    struct budget *budget = &run->budget;
    budget->work = work == 0 ? 0 : work_done();
    budget->last_work = work == 0 ? UINT64_MAX : budget->work + work;
    budget->last_line = lines == 0 ? UINT64_MAX : run->outcome->position.lines + lines;
    budget->checked_live = FIRST_CHECKED_LIVE / 2;
    run->unroller.has_stopped = false;
    plan_look(run);
}

void lift_budget(struct run *run)
{
    start_budget(run, 0, 0);
}

/* Each time that the heap has doubled, so that a checker which is slow shows it in time. */
static void check_if_doubled(struct run *run)
{
    if (has_threads() || run->model.live_count < 2 * run->budget.checked_live)
        return;
    run->budget.checked_live = run->model.live_count;
    run_checker(&run->model);
}

/* Going on would soon end the input without a verdict. */
static bool strains_the_machine(const struct run *run)
{
    const struct mappings *mappings = &run->system.mappings;
    return resident_bytes() > MOST_RESIDENT ||
           mappings->mapped.count + mappings->restricted.count > MOST_MAPPINGS;
}

void look_at_budget(struct run *run)
{
    struct budget *budget = &run->budget;
    if (run->unroller.has_stopped)
        return;
    size_t live = run->model.live_count;
    counted_work += (run->outcome->position.lines - budget->looked_at) * WORK_PER_CACHE_MISS *
                    ((live > CACHED_BLOCKS) + 2 * (live > 8 * CACHED_BLOCKS));
    if (budget->last_work != UINT64_MAX) {
        budget->work = work_done();
        run->unroller.has_stopped = budget->work >= budget->last_work || strains_the_machine(run);
    }
    run->unroller.has_stopped |= run->outcome->position.lines >= budget->last_line;
    check_if_doubled(run);
    if (run->options.observe_heap != NULL)
        run->options.observe_heap(run);
    plan_look(run);
}
