#include "model/steps.h"

#include "base/work.h"
#include "verdict/finding.h"

#include <execinfo.h>
#include <string.h>

enum { MOST_STEPS_IN_A_COPY = 3, WIDEST_STRIDE = 64 }; /* from one store to the next */

static struct {
    uint64_t copying, marked, at_latest_store;
    uintptr_t latest_store;
    void *frames[MAX_FRAMES];
    size_t frame_count;
} counted;

uint64_t steps_taken(void)
{
    counted_work += step_counter_count() / (BYTES_PER_WORK / sizeof(uint64_t)) / 2;
    return all_steps() - counted.copying;
}

void start_counting_steps(uint64_t marked_step)
{
    counted.marked = marked_step == 0 ? 0 : hooked_steps - counted.copying + marked_step;
    counted.latest_store = counted.frame_count = 0;
}

size_t stack_at_marked_step(void **frames)
{
    memcpy(frames, counted.frames, sizeof counted.frames);
    return counted.frame_count;
}

/* The build for threads has its own. */
__attribute__((weak)) void simulated_edge(void)
{
    if (++hooked_steps - counted.copying == counted.marked)
        counted.frame_count = (size_t)backtrace(counted.frames, MAX_FRAMES);
}

/* A loop that copies or clears stores to one address after another. */
void simulated_store(uintptr_t address)
{
    uint64_t since = hooked_steps - counted.at_latest_store;
    bool may_copy = context.call.op == OP_CALLOC ||
                    (has_trait(context.call.op, REQUESTS) && uses_block(&context.call));
    if (may_copy && since <= MOST_STEPS_IN_A_COPY && address != counted.latest_store &&
        address - counted.latest_store + WIDEST_STRIDE <= 2 * WIDEST_STRIDE)
        counted.copying += since;
    counted.at_latest_store = hooked_steps;
    counted.latest_store = address;
}
