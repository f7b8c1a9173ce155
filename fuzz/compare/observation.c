#include "compare/observation.h"

#include "compare/metered.h"
#include "memory/range_set.h"
#include "memory/sources.h"
#include "run/admit.h"
#include "run/isolate.h"

#define SMALLEST_TRIED ((uint64_t)1 << 20)
enum { POOL_FACTOR = 4, ALLOWANCE_PER_BLOCK = 16, SMALLEST_ACCEPTED = 64, SPARE_RECORDS = 1 << 16 };

static struct observation *observed;
static void **observed_slots; /* mapped beforehand, or it would count as a call of a library's */

bool start_as_observed(const struct observation *seen)
{
    bool accepted = run_begin(&seen->environment, 0, QUICK);
    context.phase = IN_CALL;
    return accepted;
}

bool counts_as_used(const struct observation *seen, uintptr_t address)
{
    return !space_contains(address) || address - seen->pool.start < seen->pool.size;
}

static void note_grants(void)
{
    const struct range_set *ranges = granted_ranges();
    for (const struct range *r = range_after(ranges, 0);
         r != NULL && observed->grant_count < observed->capacity; r = range_after(ranges, r->end))
        if (r->start != first_pool.start)
            observed->grants[observed->grant_count++] = (struct bytes){r->start, r->end - r->start};
}

static void observe_steps(void)
{
    const struct workload *workload = observed->workload;
    void **slots = observed_slots;
    bool started = start_as_observed(observed);
    for (size_t i = 0; started && i < workload->length; observed->steps_done = ++i) {
        const struct step *step = &workload->steps[i];
        context.number = i + 1;
        enter_target();
        void *block = slots[step->slot] = take_step(&target, step, slots[step->slot]);
        size_t usable = block != NULL && target.usable_size != NULL ? target.usable_size(block) : 0;
        leave_target();
        if (block == NULL && gives_block(step) && step->size != 0)
            break;
        size_t held = source_meter.most_held > granted.held ? source_meter.most_held : granted.held;
        observed->answers[i] = (struct answer){(uintptr_t)block, usable, held - first_pool.size};
        source_meter.most_held = 0;
        if (i == workload->peak_step)
            note_grants();
    }
    observed->pool = first_pool;
    observed->source_calls += source_meter.calls;
    outcome->finished = true;
}

static void observe_in_child(const struct trace *unused, enum care care)
{
    (void)unused, (void)care;
    observed_slots = shared_memory(observed->workload->slots * sizeof *observed_slots);
    if (profile.is_library)
        watch_system_calls(observed, observe_steps);
    else
        observe_steps();
}

static void observe_with_pool(uint64_t size)
{
    observed->environment.pool_size = size;
    observed->steps_done = observed->source_calls = 0;
    observed->grant_count = observed->release_count = 0;
    run_isolated_by(observe_in_child, NULL, QUICK);
}

static void search_for_pool(const struct workload *workload)
{
    uint64_t need = workload->peak_payload + (uint64_t)ALLOWANCE_PER_BLOCK * workload->most_blocks;
    uint64_t size = SMALLEST_TRIED;
    while (size / POOL_FACTOR < need && size < profile.pool_max)
        size *= 2;
    observe_with_pool(admit_pool_size(size));
    while (outcome->cut == CUT_DECLINED && size > SMALLEST_ACCEPTED)
        observe_with_pool(admit_pool_size(size /= 2));
    /* Only while it helps: a size may be beyond the target in any pool. */
    while (outcome->finished && outcome->cut != CUT_DECLINED &&
           observed->steps_done < workload->length &&
           admit_pool_size(POOL_FACTOR * size) > observed->environment.pool_size) {
        size_t reached = observed->steps_done;
        observe_with_pool(admit_pool_size(POOL_FACTOR * size));
        if (outcome->cut != NOT_CUT || observed->steps_done <= reached) {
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
    if (profile.takes_pool && workload->environment.pool_size == 0)
        search_for_pool(workload);
    else
        observe_with_pool(workload->environment.pool_size);
    return observed;
}
