/* The numbers that the drop-in is tuned by. Every file includes this first.
 *
 * The drop-in puts threads, caches and the operating system around the proved heap:
 *
 *   malloc.c      libc's names and rules, and the choice between the ways below
 *   cache.c       each thread's freed blocks, which need no lock
 *   homes.c       which regions a thread allocates from
 *   region.c      one proved heap behind a lock
 *   idle.c        when a region's free memory goes back to the system
 *   space.c       a region's addresses, and the marks that say which blocks the program holds
 *   large.c       blocks that are mapped on their own
 *   statistics.c  mallinfo2 and its like
 *   fork.c        what a child makes of the other threads' locks
 *   system.c      system calls
 *
 * None of this layer is proved. docs/dropin.md is the manual. */
#ifndef DROPIN_TUNING_H
#define DROPIN_TUNING_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#undef HP_ALIGN
#define HP_ALIGN 16

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Unlike -fvisibility, this also tells the compiler that a name from another file is near. */
#define INTERNAL __attribute__((visibility("hidden")))
#define PUBLIC __attribute__((visibility("default")))
#define OUT_OF_LINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect((condition), true)

/* A second public name for a function. gcc wants it to have the first one's attributes. */
#if __has_attribute(copy)
#define ALIAS(name, first)                                                                         \
    PUBLIC __typeof__(first)(name) __attribute__((alias(#first), copy(first)))
#else
#define ALIAS(name, first) PUBLIC __typeof__(first)(name) __attribute__((alias(#first)))
#endif

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#if UINTPTR_MAX > UINT32_MAX
enum { SLOT_BITS = 32, SLOTS = 1024 };
#else
enum { SLOT_BITS = 26, SLOTS = 64 };
#endif

struct tuning {
    unsigned slot_bits;             /* a region spans at most 2 to this power */
    unsigned most_homes;            /* threads beyond this many share regions */
    size_t least_step;              /* by which a region's mapping grows */
    size_t huge_pages_from;         /* a region this large may round up to huge pages */
    size_t least_large, most_large; /* the size from which a block is mapped on its own */
    size_t least_hole;              /* a smaller free block keeps its pages */
    size_t least_idle, most_idle;   /* free memory that is kept for later; see idle.h */
    size_t first_allowance;         /* of that, for a new region */
    unsigned review_period;         /* milliseconds after which an unused allowance expires */
    unsigned calls_per_clock;       /* a thread reads the clock once in so many slow calls */
    size_t least_cache, most_cache; /* bytes of small blocks in a thread's cache */
};

static const struct tuning shipped_tuning = {
    .slot_bits = SLOT_BITS,
    .most_homes = SLOTS / 8,
    .least_step = 128 * KIB,
    .huge_pages_from = 40 * MIB,
    .least_large = 128 * KIB,
    .most_large = (size_t)1 << (SLOT_BITS - 7),
    .least_hole = 32 * KIB,
    .least_idle = MIB,
    .most_idle = 48 * MIB,
    .first_allowance = 12 * MIB,
    .review_period = 1000,
    .calls_per_clock = 128,
    .least_cache = 16 * KIB,
    .most_cache = 16 * MIB,
};

/* The fuzz target shrinks them, so that a few calls go far. */
#if defined(DROPIN_TARGET) && !defined(HEAPPROOF_UNCHECKED)
#define DROPIN_IS_FUZZED
extern struct tuning tuning;
#else
#define tuning shipped_tuning
#endif

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* The unit is a power of two. */
static inline uintptr_t round_down(uintptr_t value, size_t unit)
{
    return value & ~(uintptr_t)(unit - 1);
}

static inline uintptr_t round_up(uintptr_t value, size_t unit)
{
    return round_down(value + unit - 1, unit);
}

#endif
