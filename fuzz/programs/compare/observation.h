/* One run of the workload, with a record of where each block went and what the target held. */
#ifndef PROGRAMS_COMPARE_OBSERVATION_H
#define PROGRAMS_COMPARE_OBSERVATION_H

#include "programs/compare/workload.h"
#include "run/run.h"

struct answer {
    uintptr_t address;
    size_t usable;
    size_t held; /* the most during the step, from the simulated sources and without the pool */
};

/* What a library gave back to the system. */
struct release {
    size_t step;
    uintptr_t start, end;
};

/* In memory that children share. */
struct observation {
    const struct workload *workload;
    struct environment environment;
    size_t steps_done; /* short of the length if an allocation failed */
    bool sees_source;  /* false for a library that may not be traced */
    size_t source_calls;
    struct bytes pool;
    struct answer *answers;
    struct bytes *grants; /* at the peak of payload */
    struct release *releases;
    size_t grant_count, release_count;
    size_t capacity; /* of both */
};

/* Looks for a pool that is large enough. `outcome` tells whether the last run finished. */
struct observation *observe_workload(const struct workload *workload);

void measure_in_child(driver *measure);

/* For a child: starts the target afresh, as for the observed run. False if init declines. */
bool start_as_observed(const struct observation *seen);

/* Memory that the target has from the start, or from the real system, is counted as it is used. */
bool counts_as_used(const struct observation *seen, uintptr_t address);

/* system_calls.c: calls the function in a child, and notes its calls to the real system. */
void watch_system_calls(struct observation *seen, void (*function)(void));

#endif
