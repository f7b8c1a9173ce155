/* The sizes and alignments at which allocators go wrong. */
#ifndef MUTATOR_SIZES_H
#define MUTATOR_SIZES_H

#include "base/random.h"
#include "trace/trace.h"

enum size_family {
    SIZES_TINY,
    SIZES_SMALL,
    SIZES_MEDIUM,
    SIZES_LARGE,
    SIZES_NEAR_POWER,    /* of two, up to a MiB: the edges of size classes */
    SIZES_NEAR_PAGES,    /* whole pages less a header */
    SIZES_NEAR_CONSTANT, /* one of the target's own */
    SIZES_NEAR_CAPACITY, /* of the pool or the limit, or a part of it */
    SIZES_ANY,           /* each power of two up to a MiB as often as the next */
    SIZE_FAMILIES
};

uint64_t ordinary_size(struct random *random, enum size_family family,
                       const struct environment *environment);

/* Size 0, and sizes that wrap or do not fit a field. */
uint64_t extreme_size(struct random *random);

/* A little more or less. */
uint64_t nudged(struct random *random, uint64_t size);

uint64_t any_alignment(struct random *random, bool extreme);

/* Turns a call's size into calloc's two factors. */
void split_into_factors(struct random *random, struct call *call, bool extreme);

#endif
