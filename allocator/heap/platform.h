/* The four things that the prover cannot see into. Their contracts, in proofs/heap/trusted.h,
 * are assumed, as are those of the lock; every other function of the heap is proved. */
#ifndef HEAPPROOF_PLATFORM_H
#define HEAPPROOF_PLATFORM_H

#include <heapproof/heap.h>

/* The heap sees all its memory as 8-byte cells. Callers keep any type in the same bytes, and
 * without may_alias a compiler could reorder their accesses with ours. */
typedef struct __attribute__((may_alias)) cell {
    uint32_t word[2];
} cell;

#define CELL 8U
#define REFUSED 0U

/* The only way to the heap's memory. The proof demands that all `count` cells were granted. */
static inline cell *cells_at(const hp_heap *heap, uint32_t first, uint32_t count)
{
    (void)count;
    return (cell *)(heap->base + (uintptr_t)first * CELL);
}

/* Returns where the break stood, or REFUSED. A heap in a buffer has no source to say yes. */
static inline uintptr_t move_break(const hp_heap *heap, intptr_t increment)
{
    void *answer = NULL;
    if (heap->source != NULL)
        answer = heap->source(heap->context, increment);
    else if (heap->plain_source != NULL)
        answer = heap->plain_source(increment);
    return answer == (void *)-1 ? REFUSED : (uintptr_t)answer;
}

static inline uint32_t highest_bit(uint32_t bits)
{
    return 31U - (uint32_t)__builtin_clz(bits);
}

static inline uint32_t lowest_bit(uint64_t bits)
{
    return (uint32_t)__builtin_ctzll(bits);
}

#endif
