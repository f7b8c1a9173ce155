/* How much work the next input may do. Each size of input gets a fixed share of all the work, so
   the search is quick on shallow faults and still reaches deep ones. */
#ifndef MUTATOR_SCHEDULE_H
#define MUTATOR_SCHEDULE_H

#include "trace/trace.h"

enum purpose { RUN_PLAIN, RUN_LOOPS, MEASURE_COSTS, MEASURE_LOSS, CHECK_WHOLE_POOL };

struct tier {
    enum purpose purpose;
    unsigned budget; /* its inputs are stopped at 2^this of work */
    double aim;      /* the work that they are made for */
    double share;    /* of the work that the first tier has had */
    unsigned peaks;  /* of 4 inputs with loops, so many take the heap to one peak */
};

enum { TIERS = 14, LARGEST_BUDGET = 31 /* above any tier's */ };

/* In the order of their purposes, and then from the smallest. */
extern const struct tier tiers[TIERS];

/* The one that is furthest behind its share, if it can afford an input; otherwise the first. */
size_t next_tier(void);

/* The one that gives a trace this budget to run once, or else the first for its purpose. */
size_t tier_of(const struct environment *environment);

#endif
