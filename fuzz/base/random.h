/* A small seeded generator (SplitMix64), the same on every machine. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t mix(uint64_t x)
{
    x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
    return x ^ x >> 31;
}

static inline uint64_t random_next(struct random *random)
{
    return mix(random->state += UINT64_C(0x9E3779B97F4A7C15));
}

/* 0 if the bound is. */
static inline uint32_t below(struct random *random, uint32_t bound)
{
    return (uint32_t)((random_next(random) >> 32) * bound >> 32);
}

static inline bool one_in(struct random *random, uint32_t count)
{
    return below(random, count) == 0;
}

/* From 2^low to just below 2^high, each power of two as likely as any other. */
static inline uint64_t of_magnitude(struct random *random, unsigned low, unsigned high)
{
    uint64_t power = UINT64_C(1) << (low + below(random, high - low));
    return power + (random_next(random) & (power - 1));
}

#define ONE_OF(random, array) ((array)[below(random, sizeof(array) / sizeof *(array))])

#endif
