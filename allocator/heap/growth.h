/* The top of the heap: turning granted bytes into blocks, and back. */
#ifndef HEAPPROOF_GROWTH_H
#define HEAPPROOF_GROWTH_H

#include "blocks.h"
#include "source.h"

/* Makes b, which is the end marker or a live last block, reach up to a new end marker. */
static inline void raise_top(hp_heap *heap, block b, uint32_t state, block top)
{
    write_header(heap, b, top - b, block_before(heap, b), state);
    write_end_marker(heap, top, b);
    heap->top = top;
    heap->resume = 0;
    //@ ghost MODEL_RAISE(b, state, top);
}

/* Makes the live last block b the end marker. */
static inline void lower_top(hp_heap *heap, block b)
{
    write_end_marker(heap, b, block_before(heap, b));
    heap->top = b;
    //@ ghost MODEL_LOWER(b);
}

/* The highest place for the end marker in what has been granted. */
static inline block highest_top(const hp_heap *heap)
{
    return (heap->limit - CELL) / HP_ALIGN * GRAIN;
}

/* Where the unused memory at the top begins. */
static inline block frontier(const hp_heap *heap)
{
    if (heap->resume != 0 || heap->limit == 0)
        return heap->resume;
    block last = block_before(heap, heap->top);
    return state_of(heap, last) == HP_FREE ? last : heap->top;
}

/* The bytes still to be granted before a block of `cells` at b, and an end marker, fit. */
static inline uint32_t shortfall(const hp_heap *heap, block b, uint32_t cells)
{
    uint64_t needed = ((uint64_t)b + cells + 1) * CELL;
    if (needed <= heap->limit)
        return 0;
    return (uint32_t)(needed - heap->limit);
}

/* Turns the frontier b into a live last block that has all the granted memory. After a jump, the
 * old end marker becomes the header of a gap, which is never free and so never merges. */
static inline void annex(hp_heap *heap, block b)
{
    //@ assert focus: b <= g_top ==> Focus(g_before[b]);
    if (b > heap->top)
        raise_top(heap, heap->top, HP_GAP, b);
    else if (b < heap->top)
        bin_remove(heap, b);
    block top = highest_top(heap); //@ ghost room_is_below(top, b);
    raise_top(heap, b, HP_LIVE, top);
}

/* Makes one free block of the unused memory at the top, if there is enough for one. */
static inline void use_granted(hp_heap *heap)
{
    block b = frontier(heap);
    if (shortfall(heap, b, MIN_CELLS) == 0) {
        annex(heap, b);
        bin_insert(heap, b);
    }
}

static inline bool grow(hp_heap *heap, uint32_t bytes)
{
    if (!obtain(heap, bytes))
        return false;
    use_granted(heap);
    return true;
}

/* A free last block of at least `cells`, growing the heap if need be. A grant of what is missing
 * falls short if the break has jumped. After two of those, ask for enough to fit anywhere. */
static inline block find_at_top(hp_heap *heap, uint32_t cells)
{
    //@ GROWTH_LOOP(heap, cells, grants);
    for (uint32_t grants = 0;; grants++) {
        block b = frontier(heap);
        uint32_t missing = shortfall(heap, b, cells); //@ ghost room_is_below_top(b, cells);
        if (missing == 0)
            return b;
        if (!grow(heap, grants < 2 ? missing : (cells + 1) * CELL + HP_ALIGN - 1))
            return NO_BLOCK;
    }
}

/* Tries to give the live block b, which only free memory follows, at least `cells` in place. */
static inline bool extend_at_top(hp_heap *heap, block b, uint32_t cells)
{
    if (!obtain(heap, shortfall(heap, b, cells)))
        return false;
    if (heap->resume != 0) {
        use_granted(heap);
        return false;
    }
    absorb_next_if_free(heap, b);
    raise_top(heap, b, HP_LIVE, highest_top(heap)); //@ ghost room_is_below_top(b, cells);
    return true;
}

/* Gives back all that lies beyond the end marker, and returns how much that was. */
static inline uint32_t give_back_surplus(hp_heap *heap)
{
    uint32_t surplus = heap->limit - (heap->top + 1) * CELL;
    uintptr_t end = heap->base + heap->limit;
    heap->limit -= surplus; //@ ghost MODEL_EXTENT(heap);
    if (give_back(heap, end, surplus))
        return surplus;
    note_grant(heap, heap->limit, surplus);
    return 0;
}

/* Gives back the free last block, whose header stays as the end marker. */
static inline uint32_t give_back_block(hp_heap *heap, block last)
{
    bin_remove(heap, last);
    lower_top(heap, last);
    //@ UNTOUCHED_SO_FAR_BUT(NO_BLOCK, NO_BLOCK);
    uint32_t returned = give_back_surplus(heap);
    use_granted(heap); /* in case the source refused */
    return returned;
}

#endif
