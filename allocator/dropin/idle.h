/* When a region's free memory goes back to the system. A hole is a free block that is large enough
 * to be worth a system call, and it is idle while it still has its pages.
 *
 * Three rules limit idle memory:
 *  - A region may keep its allowance, which grows by what it gave back and then needed again.
 *  - All regions together may keep as much as is live, and a little more. Nothing runs while the
 *    program sleeps, so this must hold when its last free returns.
 *  - An allowance expires when the region has had no use for it since the last review.
 * homes.c applies the last two. Functions that take a struct idle run under its region's lock. */
#ifndef DROPIN_IDLE_H
#define DROPIN_IDLE_H

#include "space.h"

#include <heapproof/heap.h>

/* All but the first two are estimates, which decide only when to look. */
struct idle {
    size_t live;      /* bytes of the heap's live blocks */
    size_t in_inbox;  /* those of them that other threads have freed, which count as idle */
    size_t bytes;     /* of idle holes */
    size_t allowance; /* how many may be */
    size_t returned;  /* given back, and not needed again so far */
    size_t regained;  /* needed again, since the region last reported that as growth */
    size_t taken;     /* since the last review */
    size_t holes;     /* that there were when pages last went back, and still are */

    /* Its part of the totals. */
    ptrdiff_t counted_surplus;
    bool is_holding;
};

struct idle_totals {
    _Atomic ptrdiff_t surplus; /* idle bytes less live bytes */
    _Atomic unsigned holding;  /* regions that have had idle memory since their allowance expired */
};

INTERNAL extern struct idle_totals idle_totals;

INTERNAL void idle_add_to_totals(struct idle *idle);
INTERNAL void idle_expire(struct idle *idle);

/* Gives back the top, and the pages of each free block of this size. False if there are none. */
INTERNAL bool idle_give_back(struct idle *idle, hp_heap *heap, struct space *space, size_t least);

static inline size_t idle_kept(const struct idle *idle)
{
    return idle->bytes + idle->in_inbox;
}

static inline ptrdiff_t idle_surplus(const struct idle *idle)
{
    return (ptrdiff_t)(idle_kept(idle) - (idle->live - idle->in_inbox));
}

/* In steps, so that threads seldom write to the totals that they share. */
static inline void idle_update_totals(struct idle *idle)
{
    size_t step = tuning.least_idle / 4;
    if (!LIKELY((size_t)(idle_surplus(idle) - idle->counted_surplus) + step < 2 * step))
        idle_add_to_totals(idle);
}

/* The more regions keep memory, the likelier it is that the threads of some are asleep. */
static inline bool idle_is_too_much(ptrdiff_t surplus)
{
    return !LIKELY(surplus <= (ptrdiff_t)tuning.most_idle / 4) &&
           (size_t)surplus > 2 * tuning.most_idle / larger(idle_totals.holding, 2);
}

/* Holes that were discarded before are discarded again, which the idle memory must pay for. */
static inline bool idle_exceeds(const struct idle *idle, const struct space *space, size_t bytes)
{
    return idle->bytes > bytes &&
           idle->bytes > idle->holes * tuning.least_hole / 4 + space_extent(space) / 64;
}

static inline size_t bytes_if_hole(size_t free_bytes)
{
    return free_bytes < tuning.least_hole ? 0 : free_bytes;
}

/* `needed` is what the holes have lost by these blocks, and what the heap has grown. A block from a
 * smaller free block takes nothing that was idle. */
static inline void idle_count_taken(struct idle *idle, size_t bytes, size_t needed)
{
    size_t reused = smaller(needed, idle->bytes);
    size_t regained = smaller(needed - reused, idle->returned);
    idle->live += bytes;
    idle->taken += needed;
    idle->bytes -= reused;
    idle->returned -= regained;
    idle->regained += regained;
    idle_update_totals(idle);
}

/* True once a good part of the pages that went back has come into use again. */
static inline bool idle_has_regrown(const struct idle *idle)
{
    return idle->regained > tuning.least_idle / 2;
}

/* Returns by how much. */
static inline size_t idle_raise_allowance(struct idle *idle)
{
    size_t regained = idle->regained;
    idle->regained = 0;
    idle->allowance = smaller(idle->allowance + regained, tuning.most_idle + idle->live);
    return regained;
}

/* Takes the bytes of a block and of its free neighbours. Memory becomes idle when it joins a hole,
 * which may be long after it was freed. */
static inline void idle_count_freed(struct idle *idle, size_t before, size_t own, size_t after)
{
    size_t hole = tuning.least_hole;
    idle->live -= own;
    if (before + own + after < hole)
        return;
    idle->bytes += (before < hole ? before : 0) + own + (after < hole ? after : 0);
    if (before >= hole && after >= hole && idle->holes > 0)
        idle->holes--;
}

#endif
