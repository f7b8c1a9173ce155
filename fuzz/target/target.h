/* All that the harness knows of an allocator. Both objects are generated for each target. */
#ifndef TARGET_TARGET_H
#define TARGET_TARGET_H

#include "trace/trace.h"

/* What the target lacks is NULL. */
struct target {
    void (*load)(void); /* once in a process */
    bool (*start)(void);
    bool (*init)(void *memory, size_t size);
    bool (*add_region)(void *memory, size_t size);
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t old_size, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    int (*posix_memalign)(void **block, size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    size_t (*usable_size)(void *block);
    void (*free)(void *block, size_t size);
    void (*free_aligned)(void *block, size_t alignment, size_t size);
    void (*trim)(void);
    bool (*check)(void);
};

/* The words of --without. */
enum stimulus {
    STIMULUS_JUMP = 1 << 0,
    STIMULUS_ODD_BREAK = 1 << 1,
    STIMULUS_REFUSAL = 1 << 2,
    STIMULUS_HUGE = 1 << 3,
    STIMULUS_ZERO = 1 << 4,
    STIMULUS_NULL = 1 << 5,
    STIMULUS_DIRT = 1 << 6,
};

/* A size, alignment or pool above this is "huge". */
#define HUGE_SIZE (UINT64_C(16) << 20)

static inline bool is_huge(const struct call *call)
{
    uint64_t count = call->op == OP_CALLOC ? call->extra : 1;
    return call->op < OP_FREE &&
           (call->size > HUGE_SIZE || call->extra > HUGE_SIZE || call->size * count > HUGE_SIZE);
}

/* What is unusual in the call's own arguments. */
static inline unsigned stimuli_of_call(const struct call *call)
{
    bool is_zero =
        call->op < OP_FREE && (call->size == 0 || (call->op == OP_CALLOC && call->extra == 0));
    return (passes_null(call) ? STIMULUS_NULL : 0) | (is_zero ? STIMULUS_ZERO : 0) |
           (is_huge(call) ? STIMULUS_HUGE : 0);
}

/* What the target offers and promises, and what the user ruled out. Plain data, so that AFL++'s
   mutator can have it without the target. */
struct profile {
    unsigned operations;    /* a bit for each enum op that means something to this target */
    unsigned without;       /* enum stimulus */
    unsigned allowed_kinds; /* a bit for each enum kind */
    unsigned threads;       /* above 1 only in the build for races */
    size_t alignment;       /* 0 is C23's rule: that of any type that fits the size */
    size_t largest_argument;
    uint64_t pool_min, pool_max;
    size_t pool_alignment;
    size_t heap_limit;   /* a malloc lab's: below it, NULL is a failure. Otherwise 0 */
    bool heap_is_larger; /* the lab's real limit is more than can be simulated */
    bool strict;
    bool is_library;    /* prebuilt: it has the real system's memory and cannot be reset */
    bool calls_outside; /* it calls functions that are neither its own nor simulated */
    bool takes_pool;
    bool uses_lock_hooks;
    bool sets_errno;
    bool frees_null;
    const uint64_t *constants; /* numbers in the target's code: sizes worth trying */
    size_t constant_count;
};

extern const struct target target;
extern const struct profile profile;

static inline bool target_has(enum op op)
{
    return profile.operations >> op & 1;
}

static inline bool may_use(enum stimulus stimulus)
{
    return (profile.without & stimulus) == 0;
}

/* For the generated `load` of a prebuilt library. Ends the program if either is missing. */
void *library_symbol(const char *path, const char *name);

#endif
