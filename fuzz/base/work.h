/* Work is counted and not timed, so that the same input always ends at the same call. A unit takes
   about a nanosecond. */
#ifndef BASE_WORK_H
#define BASE_WORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WORK_PER_LINE = 64,
    WORK_PER_QUICK_LINE = 32,
    WORK_PER_WALKED_STEP = 4, /* a step is a block of the target's source, and mostly takes 1 */
    WORK_PER_CACHE_MISS = 32,
    WORK_PER_THREAD_SWITCH = 512,
    WORK_PER_GRANT = 256,
    WORK_PER_SYSTEM_CALL = 2048, /* a real one, or a page fault */
    WORK_PER_RESET = 8192,
    BYTES_PER_WORK = 16, /* that are copied, filled or compared */
};

/* What the harness has done for the target, in this process. */
extern uint64_t counted_work, counted_lines;

/* For a step beyond what ordinary calls take. It is more in a heap that no cache holds. */
extern unsigned work_per_walked_step;

/* The measured build counts in a hook. So does the one for threads, where ThreadSanitizer would see
   counters as atomics. */
extern uint64_t hooked_steps;
extern bool has_step_hook;

/* How many counters of steps the target has. A prebuilt library has none. */
size_t step_counter_count(void);

uint64_t all_steps(void);

/* That work, and the target's own steps. Without counters, the processor's time stands in. */
uint64_t work_done(void);

#endif
