/* Each thread keeps blocks that it frees, whoever allocated them.
 *
 * Small ones have a list for each class, and one budget for all. It grows by what the thread has to
 * fetch, and halves when frees overflow it, which empties the lists. So a thread that works in
 * bursts keeps a whole burst, and one that only frees keeps next to nothing.
 *
 * Medium ones have a list for each eighth of a doubling, and a budget that is small and fixed. It
 * is for the buffer that is freed and at once needed again. */
#ifndef DROPIN_CACHE_H
#define DROPIN_CACHE_H

#include "homes.h"

enum { LARGEST_MEDIUM = 32 * COARSE_GRAIN + HEADER_BYTES, LISTS = CLASSES + 5 * 8 + 1 };

struct cache {
    ptrdiff_t room; /* what is left of the budget; both count in units of HP_ALIGN, as classes do */
    size_t budget;  /* 0 unless the thread's exit is sure to empty the cache */
    struct spare *lists[LISTS];
    ptrdiff_t medium_room; /* in bytes */
    struct resident resident;
    size_t extents[KINDS];    /* of the thread's homes, when it last saw them grow */
    uint8_t fetches[CLASSES]; /* since the lists were last emptied */
    unsigned early_frees;
    bool has_overflowed;
};

INTERNAL extern _Thread_local struct cache cache;

/* For a class whose list is empty: a block from a list nearby or from what is free at home, or
 * NULL. */
INTERNAL void *cache_take_elsewhere(size_t size_class);

/* Orders a block from the thread's home of that kind, which may grow. */
INTERNAL void cache_order(enum kind kind, struct order *order);

/* Gives up what the thread keeps of this kind, because it needs fresh memory for another. */
INTERNAL void cache_yield(enum kind kind);

INTERNAL void cache_overflow(void);
INTERNAL void cache_empty_medium(void);
INTERNAL void cache_empty(void);

/* Runs when the thread exits. */
INTERNAL void cache_close(void *unused);

static inline void push_spare(size_t list, void *payload)
{
    struct spare *spare = payload;
    spare->next = cache.lists[list];
    cache.lists[list] = spare;
}

/* The list must not be empty. */
static inline void *cache_take(size_t size_class)
{
    struct spare *spare = cache.lists[size_class];
    cache.lists[size_class] = spare->next;
    cache.room += (ptrdiff_t)size_class;
    mark_held(FINE, spare, size_class);
    return spare;
}

static inline void cache_put(void *payload, size_t size_class)
{
    unmark(FINE, payload);
    push_spare(size_class, payload);
    cache.room -= (ptrdiff_t)size_class;
    if (!LIKELY(cache.room >= 0))
        cache_overflow();
}

/* For a size above LARGEST_SMALL, up to LARGEST_MEDIUM. */
static inline size_t medium_list(size_t size)
{
    unsigned eighths = (unsigned)size / (COARSE_GRAIN / 8);
    unsigned doublings = 28 - (unsigned)__builtin_clz(eighths);
    return CLASSES + 8 * doublings + (eighths >> doublings) - 8;
}

static inline void *cache_take_medium(size_t size)
{
    size_t list = medium_list(size);
    struct spare *spare = cache.lists[list];
    if (spare == NULL || region_usable_size(spare) < size)
        return NULL;
    cache.lists[list] = spare->next;
    cache.medium_room += (ptrdiff_t)region_usable_size(spare);
    mark_held(COARSE, spare, UNCACHED);
    return spare;
}

/* For a block of a coarse region. False if it is not one to keep. */
static inline bool cache_put_medium(void *payload)
{
    size_t usable = region_usable_size(payload);
    if (usable <= LARGEST_SMALL || usable > LARGEST_MEDIUM || cache.budget == 0)
        return false;
    unmark(COARSE, payload);
    push_spare(medium_list(usable), payload);
    cache.medium_room -= (ptrdiff_t)usable;
    if (cache.medium_room < 0)
        cache_empty_medium();
    return true;
}

#endif
