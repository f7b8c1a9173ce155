#include "base/work.h"

#include "base/process.h"

/* From -fprofile-instr-generate. Unlike the engines' counters, these do not wrap. */
__attribute__((weak)) extern const uint64_t __start___llvm_prf_cnts[], __stop___llvm_prf_cnts[];

enum { ORDINARY_STEPS = 128 }; /* of a call */

uint64_t counted_work, counted_lines, hooked_steps;
unsigned work_per_walked_step = WORK_PER_WALKED_STEP;
bool has_step_hook;

size_t step_counter_count(void)
{
    return ((uintptr_t)__stop___llvm_prf_cnts - (uintptr_t)__start___llvm_prf_cnts) /
           sizeof(uint64_t);
}

uint64_t all_steps(void)
{
    uint64_t steps = hooked_steps;
    for (size_t i = 0, count = step_counter_count(); i < count; i++)
        steps += __start___llvm_prf_cnts[i];
    return steps;
}

/* Steps beyond what ordinary calls take are a walk through the heap, and mostly miss the cache. */
uint64_t work_done(void)
{
    static uint64_t earlier_steps, earlier_lines, in_steps;
    if (step_counter_count() == 0 && !has_step_hook)
        return (uint64_t)(processor_seconds() * 1e9);
    uint64_t steps = all_steps();
    uint64_t fresh = steps - earlier_steps,
             ordinary = (counted_lines - earlier_lines) * ORDINARY_STEPS;
    in_steps += fresh + (fresh > ordinary ? (fresh - ordinary) * (work_per_walked_step - 1) : 0);
    earlier_steps = steps;
    earlier_lines = counted_lines;
    return counted_work + in_steps;
}
