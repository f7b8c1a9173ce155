/* Running totals, in the file named by HEAPPROOF_STATUS, which the heapproof command watches. */
#ifndef SEARCH_STATUS_H
#define SEARCH_STATUS_H

#include "verdict/finding.h"

struct status {
#define COUNTER(name, combination) uint64_t name;
#include "search/counters.def"
    uint64_t cut_short[CUT_COUNT - 1]; /* inputs, by cause */
    volatile uint64_t is_paused;       /* set by the command, when workers take turns */
};

/* The totals go on from those of a worker that died. */
struct status *open_status(void);

/* Keeps the input where the command can take it, should this process stand still. */
void announce_input(const uint8_t *bytes, size_t size);

/* Adds the edges of the run that has just ended. */
void count_edges(struct status *status);

/* Never returns once the worker has run as many inputs as HEAPPROOF_INPUTS says. */
void wait_for_turn(const struct status *status);

#endif
