/* Slow kinds of work each get a share of the campaign's time, and no more. */
#ifndef PROGRAMS_ENGINE_PACE_H
#define PROGRAMS_ENGINE_PACE_H

#include "mutator/mutate.h"
#include "trace/trace.h"

enum slow_work {
    COSTLY_INPUTS,
    DEEP_RUNS,
    HANGS,
    BRIEF_REPEATS,
    LONG_REPEATS,
    WHOLE_POOLS,
    SLOW_WORKS
};

void pace_start(double now);
void pace_skip(double seconds); /* in which the worker did not run */
bool has_time_for(enum slow_work work, double now);
void spend(enum slow_work work, double seconds);

/* Whether the trace may be granted more memory than can be cleared or copied in a moment. */
bool is_costly_input(const struct trace *trace);

/* The mutants of a slow input are mostly slow too, so it is mutated that much more rarely. */
void note_duration(struct input input, double seconds, size_t calls);
bool is_worth_mutating(struct input input, uint64_t seed);

#endif
