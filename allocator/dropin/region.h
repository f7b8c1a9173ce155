/* One proved heap behind a lock. To the heap, a block is live for as long as the program holds it
 * or it is a spare. */
#ifndef DROPIN_REGION_H
#define DROPIN_REGION_H

#include "idle.h"

/* A block, not marked, that waits in a list to be handed out or given back. */
struct __attribute__((may_alias)) spare {
    struct spare *next;
};

/* Small blocks that other threads have freed. Passing them on is cheaper than merging them and
 * cutting them anew. It takes no more than was fetched from the region lately. */
struct inbox {
    struct spare *lists[CLASSES];
    uint32_t counts[CLASSES];
    size_t capacity; /* how many more bytes it takes */
};

struct region {
    struct lock lock;
    struct space space;
    struct idle idle;
    hp_heap heap;
    struct inbox inbox;
    size_t needed_elsewhere; /* since it last yielded */
    size_t search_debt;      /* bytes of requests that go by before a bin is searched again */
    uintptr_t abandoned_end; /* blocks below it belong to a heap that was abandoned */

    /* These belong to homes.c. */
    struct region *_Atomic next;
    unsigned residents;
    _Atomic bool is_outgrown; /* it could not grow, and no thread has moved in since */
};

/* A request, and the answer to it. */
struct order {
    enum kind kind;
    size_t size, alignment;
    bool may_grow;

    void *payload;   /* marked, or NULL */
    size_t extent;   /* of the region that it came from */
    uintptr_t fresh; /* where the pages start that were mapped for it, or 0 */
    size_t growth;   /* bytes of pages that the region has gained since it last said so */
    bool refused;    /* by the system, so a new region would not help */
};

/* In bytes, but for the count. `live` includes the spares of caches and of the inbox. */
struct usage {
    size_t mapped, live, in_inbox, free_at_top, free_blocks;
};

/* NULL if there is no memory or no slot. One caller at a time. */
INTERNAL struct region *region_create(enum kind kind);

INTERNAL void region_take(struct region *region, struct order *order);

/* The usual cases, which leave growth to region_take. The last two make a list of spares and count
 * them, for a thread that lives in the region and for one that does not. */
INTERNAL void *region_take_medium(struct region *region, size_t size);
INTERNAL size_t region_take_spares(struct region *region, size_t size_class, size_t wanted,
                                   struct spare **list);
INTERNAL size_t region_lend_spares(struct region *region, size_t size_class, size_t wanted,
                                   struct spare **list);

/* The bytes of its free blocks, or 0 if they are too few to lend for this kind. */
INTERNAL size_t region_lendable(struct region *region, enum kind kind);

/* Empties a cache's lists from `first` up to `end`, giving each block to its own region. */
INTERNAL void region_give_lists(struct spare **lists, size_t first, size_t end,
                                const struct region *home);

/* These two are for a medium block that the program holds. Resizing returns NULL, and changes
 * nothing, if the caller had better copy. */
INTERNAL void region_give(void *payload);
INTERNAL void *region_resize(void *payload, size_t size);

/* Gives the system every free page. False if there was none. */
INTERNAL bool region_trim(struct region *region);

/* Its last thread has left. The free pages stay for the next one. */
INTERNAL void region_vacate(struct region *region);

/* Its thread has needed fresh memory for another kind of block. Once that adds up, the region gives
 * up most of what it keeps for later. */
INTERNAL void region_yield(struct region *region, size_t needed);

/* For a heap that a fork caught in the middle of a call. The program's blocks stay valid, but all
 * its memory counts as live for good. A new heap begins above it. */
INTERNAL void region_abandon_heap(struct region *region);

/* The second and the third rule of idle.h. */
INTERNAL void region_shed_surplus(struct region *region);
INTERNAL void region_review(struct region *region);

INTERNAL struct usage region_usage(struct region *region);

static inline struct region *region_of(const void *payload)
{
    const struct marked *range = marked_around((uintptr_t)payload);
    return (struct region *)atomic_load_explicit(&range->start, memory_order_relaxed);
}

/* Needs no lock: it reads the header's SIZE, and a neighbour's call rewrites only its TAG. */
static inline size_t region_block_size(const void *payload)
{
    return ((const uint32_t *)payload)[-2];
}

static inline size_t region_usable_size(const void *payload)
{
    return region_block_size(payload) - HEADER_BYTES;
}

/* Spares up to this much are not worth merging to keep a region from growing. */
static inline size_t tolerated_spares(size_t extent)
{
    return larger(extent / 32, 4 * tuning.least_cache);
}

#endif
