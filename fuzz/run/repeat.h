/* Looks for lost memory: runs the calls, frees what is left, and does so again and again.
   docs/rules.md gives the method and its budgets. */
#ifndef RUN_REPEAT_H
#define RUN_REPEAT_H

#include "run/run.h"

#define ROOMY_POOL ((size_t)64 << 20)

struct repeat_budget {
    double seconds; /* of processor time; after that there is no verdict */
    size_t rounds;  /* in which the heap must keep moving on to new addresses */
    size_t calls;   /* made even if it does not, for a loss that is slow to show */
    size_t
        further_calls; /* once it has kept moving, for a cache that empties only when it is full */
};

#define FULL_BUDGET ((struct repeat_budget){20, 8192, 131072, 1 << 20})

/* Only a finding under the full number of rounds stands. */
extern struct repeat_budget repeat_budget;

void run_repeatedly(const struct trace *trace);

#endif
