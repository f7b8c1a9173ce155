/* When a region's free memory goes back to the system. A hole is a free block that is large enough
 * to be worth a system call. All of this runs under the region's lock. */
#ifndef DROPIN_IDLE_H
#define DROPIN_IDLE_H

#include "space.h"

#include <heapproof/heap.h>

/* These are estimates, which decide only when to look. */
struct idle {
    size_t bytes;     /* of holes that still have their pages */
    size_t allowance; /* how many may */
    size_t regained;  /* taken beyond those, since pages last went back */
    size_t holes;     /* that there were then and still are */
    size_t discarded; /* their bytes */
    size_t told;      /* how much of `regained` the region has reported as growth */
};

/* Gives back the top, and the pages of each free block of this size. False if there are none. */
INTERNAL bool idle_give_back(struct idle *idle, hp_heap *heap, struct space *space, size_t least);

/* For when more is idle than is allowed. */
INTERNAL void idle_shed(struct idle *idle, hp_heap *heap, struct space *space);

/* Holes that were discarded before are discarded again, which the idle memory must pay for. */
static inline bool idle_exceeds(const struct idle *idle, const struct space *space, size_t bytes)
{
    return idle->bytes > bytes &&
           idle->bytes > idle->holes * tuning.least_hole / 4 + space_extent(space) / 64;
}

static inline void idle_count_taken(struct idle *idle, size_t bytes)
{
    size_t reused = smaller(bytes, idle->bytes);
    idle->bytes -= reused;
    idle->regained += bytes - reused;
}

/* True each time a good part of the discarded pages has come back into use. */
static inline bool idle_has_regrown(const struct idle *idle)
{
    return idle->regained - idle->told > tuning.least_idle && idle->told < idle->discarded;
}

/* Takes the bytes of a block and of its free neighbours. Memory becomes idle when it joins a hole,
 * which may be long after it was freed. */
static inline void idle_count_freed(struct idle *idle, size_t before, size_t own, size_t after)
{
    size_t hole = tuning.least_hole;
    if (before + own + after < hole)
        return;
    idle->bytes += (before < hole ? before : 0) + own + (after < hole ? after : 0);
    if (before >= hole && after >= hole && idle->holes > 0)
        idle->holes--;
}

#endif
