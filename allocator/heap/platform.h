/* What the prover cannot see into. proofs/heap/trusted.h has the contracts that it assumes. */
#pragma once
#include <heapproof/heap.h>

typedef uint32_t block;      /* the number of its header's cell */
typedef uint32_t cell_count; /* the unit of all arithmetic on blocks */
typedef uint32_t byte_count; /* the unit of what is stored, and of the source */

/* Callers keep any type in the same bytes; may_alias keeps their accesses in order with ours. */
typedef struct __attribute__((may_alias)) cell {
    byte_count size; /* of the block that this cell is the header of */
    uint32_t tag;    /* the size of the block before, plus this block's hp_state */
} cell;

#define CELL 8U
#define REFUSED 0U

/* malloc and free call nothing in the common case, even in a build for size. But a heap of a few
 * KiB has little flash beside it, so there they keep one copy of each step that they share. */
#define INLINED inline __attribute__((always_inline))
#if defined(__OPTIMIZE_SIZE__) && HP_BINS == 32
#define SHARED __attribute__((noinline, unused))
#define RARE INLINED
#else
#define SHARED INLINED
#define RARE __attribute__((noinline))
#endif

/* The only way to the heap's memory. The proof demands that all `count` cells were granted. */
static inline cell *cells_at(const hp_heap *heap, block first, cell_count count)
{
    (void)count;
    return (cell *)(heap->base + (uintptr_t)first * CELL);
}

/* Returns where the break stood, or REFUSED. */
static inline uintptr_t move_break(const hp_heap *heap, intptr_t increment)
{
    void *answer = heap->source != NULL ? heap->source(heap->context, increment)
                                        : heap->plain_source(increment);
    return answer == (void *)-1 ? REFUSED : (uintptr_t)answer;
}

static inline void stop_misuse(hp_heap *heap, void *pointer)
{
    if (heap->on_misuse == NULL)
        __builtin_trap();
    heap->on_misuse(heap, pointer);
}

static inline uint32_t highest_bit(uint32_t bits)
{
    return 31U - (uint32_t)__builtin_clz(bits);
}

static inline uint32_t lowest_bit(uint32_t bits)
{
    return (uint32_t)__builtin_ctz(bits);
}
