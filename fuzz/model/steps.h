/* Counts the target's steps. In the measured build each basic block calls a hook, and those that
   only copy or clear a payload are left out. Other builds have clang's counters, which are enough
   to guide the search. */
#ifndef MODEL_STEPS_H
#define MODEL_STEPS_H

#include <stddef.h>
#include <stdint.h>

uint64_t steps_taken(void);

/* Before a call. The stack is kept after so many of its steps, unless that is 0. */
void start_counting_steps(uint64_t marked_step);

/* Returns the number of frames. */
size_t stack_at_marked_step(void **frames);

#endif
