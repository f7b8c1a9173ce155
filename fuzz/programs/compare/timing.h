#ifndef PROGRAMS_COMPARE_TIMING_H
#define PROGRAMS_COMPARE_TIMING_H

#include "programs/compare/observation.h"

struct timing {
    double seconds;      /* of the fastest run, less what the simulated sources took */
    double loop_seconds; /* of the same loop around calls that do nothing */
    size_t runs;         /* 0 if it could not be timed */
};

struct timing time_workload(const struct observation *seen);

#endif
