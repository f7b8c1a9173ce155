/* All regions, and which of each kind a thread allocates from: its homes.
 *
 * Free memory must not lie unused in one region while another grows. So a thread also has a lender
 * for each kind, whose free blocks it takes before its home grows. */
#ifndef DROPIN_HOMES_H
#define DROPIN_HOMES_H

#include "large.h"
#include "region.h"

struct homes {
    struct lock lock;                  /* taken before a region's */
    struct region *_Atomic first;      /* the list only grows, and can be read without the lock */
    _Atomic unsigned residents[KINDS]; /* threads that have such a home and have not left */
    _Atomic unsigned last_review;      /* in milliseconds */
    _Atomic ptrdiff_t surplus_left;    /* by the last attempt to shed it */
};

struct resident {
    struct region *home[KINDS];   /* NULL until it is needed */
    struct region *lender[KINDS]; /* or NULL */
    bool has_left;                /* it still allocates at home, but another thread may move in */
    unsigned slow_calls;
};

INTERNAL extern struct homes homes;

/* If the home cannot grow, a region that has the block becomes the home, or else the lender. */
INTERNAL void homes_take(struct resident *resident, struct order *order);
INTERNAL void homes_leave(struct resident *resident);
INTERNAL bool homes_trim(void);

INTERNAL void homes_shed_surplus(void);
INTERNAL void homes_review_if_due(void);

/* In the child, where only this thread is left. */
INTERNAL void homes_after_fork(const struct resident *survivor);

/* One block may always stay, or a thread that frees and allocates it in turn would fault it in
 * each time. */
static inline bool homes_have_surplus(void)
{
    ptrdiff_t surplus = idle_totals.surplus;
    return idle_is_too_much(surplus) && (size_t)surplus > least_large() &&
           surplus != homes.surplus_left;
}

/* For calls that have gone past the cache. The caller holds no lock. */
static inline void homes_limit_idle(struct resident *resident)
{
    if (homes_have_surplus())
        homes_shed_surplus();
    if (++resident->slow_calls % tuning.calls_per_clock == 0)
        homes_review_if_due();
}

#endif
