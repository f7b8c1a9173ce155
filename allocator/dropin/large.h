/* Blocks that are mapped on their own. A table knows the live ones, so that a pointer is never
 * followed to find out whether it is one. */
#ifndef DROPIN_LARGE_H
#define DROPIN_LARGE_H

#include "system.h"

#include <stdatomic.h>

struct large_usage {
    size_t blocks, bytes, most_blocks, most_bytes;
};

INTERNAL extern struct lock large_lock;
INTERNAL extern _Atomic size_t largest_unmapped;

/* Zeroes, or NULL. The size and the alignment are each at most PTRDIFF_MAX. */
INTERNAL void *large_take(size_t size, size_t alignment);

/* For any pointer at all: false, or 0, unless it is a live large block. */
INTERNAL bool large_give(void *pointer);
INTERNAL size_t large_usable_size(const void *pointer);

/* NULL, and no change, if the system refuses. */
INTERNAL void *large_resize(void *payload, size_t size);

INTERNAL struct large_usage large_usage(void);

/* A size that was freed once is likely to be asked for again, and a region serves it without
 * faulting its pages in each time. */
static inline size_t least_large(void)
{
    return larger(tuning.least_large,
                  atomic_load_explicit(&largest_unmapped, memory_order_relaxed));
}

#endif
