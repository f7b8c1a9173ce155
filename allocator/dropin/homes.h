/* All regions, and which of each kind a thread allocates from: its homes. */
#ifndef DROPIN_HOMES_H
#define DROPIN_HOMES_H

#include "region.h"

struct homes {
    struct lock lock; /* taken before a region's */
    struct region *first;
    _Atomic unsigned residents[KINDS]; /* threads that have such a home and have not left */
};

struct resident {
    struct region *home[KINDS]; /* NULL until it is needed */
    bool has_left;              /* it still allocates at home, but another thread may move in */
};

INTERNAL extern struct homes homes;

/* If the home has no block, wherever one is found becomes the home. */
INTERNAL void homes_take(struct resident *resident, enum kind kind, struct order *order);
INTERNAL void homes_leave(struct resident *resident);
INTERNAL bool homes_trim(void);

INTERNAL void homes_lock_all(void);
INTERNAL void homes_unlock_all(void);

/* After a fork, with all locks held. */
INTERNAL void homes_keep_only(const struct resident *survivor);

#endif
