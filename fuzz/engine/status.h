/* Running totals, in the file named by HEAPPROOF_STATUS, which the heapproof command watches. */
#ifndef ENGINE_STATUS_H
#define ENGINE_STATUS_H

#include <stdint.h>

struct status {
    uint64_t inputs, calls, blocks, edges, most_live;
    volatile uint64_t is_paused; /* set by the command, when workers take turns */
};

/* The totals go on from those of a worker that died. */
struct status *open_status(void);

/* Adds the edges of the run that has just ended. */
void count_edges(struct status *status);

/* Returns the seconds that the pause took. */
double wait_for_turn(const struct status *status);

#endif
