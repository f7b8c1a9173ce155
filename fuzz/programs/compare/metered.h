/* Wrappers around the simulated sources, which count the target's calls and the time they take. */
#ifndef PROGRAMS_COMPARE_METERED_H
#define PROGRAMS_COMPARE_METERED_H

#include <stdbool.h>
#include <stddef.h>

struct source_meter {
    size_t calls;
    bool is_timed;
    size_t timings;
    double seconds;
};

extern struct source_meter source_meter;

#endif
