#include "programs/compare/observation.h"

#include "base/process.h"
#include "base/range_set.h"
#include "programs/compare/metered.h"
#include "run/admit.h"
#include "run/isolate.h"

#define SMALLEST_TRIED ((uint64_t)1 << 20)
enum { POOL_FACTOR = 4, ALLOWANCE_PER_BLOCK = 16, SMALLEST_ACCEPTED = 64, SPARE_RECORDS = 1 << 16 };

static struct observation *observed;
static void **observed_slots; /* mapped beforehand, or it would count as a call of a library's */

void measure_in_child(driver *measure)
{
    struct run_options options = full_options();
    options.depth = QUICK;
    options.limits_memory_per_call = true;
    run_isolated(current_run(), &options, measure, NULL);
}

bool start_as_observed(const struct observation *seen)
{
    bool accepted = run_begin(current_run(), &seen->environment, 0);
    context.phase = IN_CALL;
    return accepted;
}

bool counts_as_used(const struct observation *seen, uintptr_t address)
{
    return !space_contains(&current_system->space, address) ||
           address - seen->pool.start < seen->pool.size;
}

static void note_grants(void)
{
    const struct range_set *ranges = &current_system->grants.held;
    for (const struct range *r = range_after(ranges, 0);
         r != NULL && observed->grant_count < observed->capacity; r = range_after(ranges, r->end))
        if (r->start != current_system->pieces.first_pool.start)
            observed->grants[observed->grant_count++] = (struct bytes){r->start, r->end - r->start};
}

static void observe_steps(void)
{
    const struct workload *workload = observed->workload;
    struct grant_counts *counts = &current_system->grants.counts;
    void **slots = observed_slots;
    bool started = start_as_observed(observed);
    for (size_t i = 0; started && i < workload->length; observed->steps_done = ++i) {
        const struct step *step = &workload->steps[i];
        context.number = i + 1;
        enter_target(current_system);
        void *block = slots[step->slot] = make_step(&target, step, slots[step->slot]);
        size_t usable = block != NULL && target.usable_size != NULL ? target.usable_size(block) : 0;
        leave_target();
        if (block == NULL && gives_block(step) && step->size != 0)
            break;
        size_t held = counts->later_peak - current_system->pieces.first_pool.size;
        observed->answers[i] = (struct answer){(uintptr_t)block, usable, held};
        counts->later_peak = counts->held;
        if (i == workload->peak_step)
            note_grants();
    }
    observed->pool = current_system->pieces.first_pool;
    observed->source_calls += source_meter.calls;
    current_run()->outcome->finished = true;
}

static void observe_in_child(struct run *run, const struct trace *unused)
{
    (void)run, (void)unused;
    observed_slots = shared_memory(observed->workload->slots * sizeof *observed_slots);
    if (has_memory(MEMORY_REAL))
        watch_system_calls(observed, observe_steps);
    else
        observe_steps();
}

static void observe_with_pool(uint64_t size)
{
    observed->environment.pool_size = size;
    observed->steps_done = observed->source_calls = 0;
    observed->grant_count = observed->release_count = 0;
    measure_in_child(observe_in_child);
}

static void search_for_pool(const struct workload *workload)
{
    uint64_t need = workload->peak_payload + (uint64_t)ALLOWANCE_PER_BLOCK * workload->most_blocks;
    uint64_t size = SMALLEST_TRIED;
    while (size / POOL_FACTOR < need && size < profile.pool_max)
        size *= 2;
    observe_with_pool(admit_pool_size(size));
    while (current_run()->outcome->cut == CUT_DECLINED && size > SMALLEST_ACCEPTED)
        observe_with_pool(admit_pool_size(size /= 2));
    /* Only while it helps: a size may be beyond the target in any pool. */
    while (current_run()->outcome->finished && current_run()->outcome->cut != CUT_DECLINED &&
           observed->steps_done < workload->length &&
           admit_pool_size(POOL_FACTOR * size) > observed->environment.pool_size) {
        size_t reached = observed->steps_done;
        observe_with_pool(admit_pool_size(POOL_FACTOR * size));
        if (current_run()->outcome->cut != NOT_CUT || observed->steps_done <= reached) {
            observe_with_pool(admit_pool_size(size));
            return;
        }
        size *= POOL_FACTOR;
    }
}

struct observation *observe_workload(const struct workload *workload)
{
    size_t capacity = workload->length + SPARE_RECORDS;
    observed = shared_memory(sizeof *observed);
    *observed = (struct observation){
        .workload = workload,
        .environment = workload->environment,
        .sees_source = true,
        .answers = shared_memory(workload->length * sizeof *observed->answers),
        .grants = shared_memory(capacity * sizeof *observed->grants),
        .releases = shared_memory(capacity * sizeof *observed->releases),
        .capacity = capacity,
    };
    if (has_memory(MEMORY_POOL) && workload->environment.pool_size == 0)
        search_for_pool(workload);
    else
        observe_with_pool(workload->environment.pool_size);
    return observed;
}
