/* Each thread keeps blocks that it frees, whoever allocated them.
 *
 * Small ones have a list for each class, and medium ones STEPS lists for each doubling of their size.
 * Each kind has a budget. It grows by what the thread has to fetch, and halves when frees overflow
 * it, which empties the lists. So a thread that works in bursts keeps a whole burst, and one that
 * only frees keeps next to nothing. */
#ifndef DROPIN_CACHE_H
#define DROPIN_CACHE_H

#include "homes.h"

enum { LARGEST_MEDIUM = 32 * COARSE_GRAIN + HEADER_BYTES };
enum { STEPS = 32, LISTS = CLASSES + 5 * STEPS + 1 };

/* In units of HP_ALIGN, as classes are. */
struct budget {
    ptrdiff_t room; /* what is left of it */
    size_t size;    /* 0 unless the thread's exit is sure to empty the cache */
    bool has_overflowed;
};

struct cache {
    struct budget budgets[KINDS];
    struct spare *lists[LISTS];
    struct resident resident;
    size_t extents[KINDS];    /* of the thread's homes, when it last saw them grow */
    uint8_t fetches[CLASSES]; /* since the lists were last emptied */
    unsigned early_frees;
};

INTERNAL extern _Thread_local struct cache cache;

/* These return a block from a list nearby or from what is free at home or at the lender, or NULL.
 * The first is for a class whose list is empty, and the second for a size above LARGEST_SMALL. */
INTERNAL void *cache_take_elsewhere(size_t size_class);
INTERNAL void *cache_take_medium(size_t size);

/* For a medium block. False if it is not one to keep. */
INTERNAL bool cache_put_medium(void *payload);

/* Orders a block from the thread's home, which may grow. */
INTERNAL void cache_order(struct order *order);

/* Gives up what the thread keeps of this kind, because it needed fresh memory for another. */
INTERNAL void cache_yield(enum kind kind, size_t needed);

INTERNAL void cache_overflow(enum kind kind);
INTERNAL void cache_empty(void);

/* Runs when the thread exits. */
INTERNAL void cache_close(void *unused);

static inline size_t cached_bytes(const struct budget *budget)
{
    return (budget->size - (size_t)budget->room) * HP_ALIGN;
}

static inline void push_spare(enum kind kind, size_t list, void *payload, size_t units)
{
    struct spare *spare = payload;
    unmark(kind, payload);
    spare->next = cache.lists[list];
    cache.lists[list] = spare;
    cache.budgets[kind].room -= (ptrdiff_t)units;
    if (!LIKELY(cache.budgets[kind].room >= 0))
        cache_overflow(kind);
}

/* The list must not be empty. */
static inline void *pop_spare(enum kind kind, size_t list, size_t units)
{
    struct spare *spare = cache.lists[list];
    cache.lists[list] = spare->next;
    __builtin_prefetch(spare->next, 1); /* the next call reads its link */
    cache.budgets[kind].room += (ptrdiff_t)units;
    mark_held(kind, spare, list);
    return spare;
}

static inline void *cache_take(size_t size_class)
{
    return pop_spare(FINE, size_class, size_class);
}

static inline void cache_put(void *payload, size_t size_class)
{
    push_spare(FINE, size_class, payload, size_class);
}

/* For a size above LARGEST_SMALL, up to LARGEST_MEDIUM. */
static inline size_t medium_list(size_t size)
{
    unsigned doublings = 31 - (unsigned)__builtin_clz((unsigned)size / COARSE_GRAIN);
    return CLASSES + STEPS * doublings + (size >> doublings) / (COARSE_GRAIN / STEPS) - STEPS;
}

#endif
