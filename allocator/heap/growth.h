/* The top of the heap: turning granted bytes into blocks. */
#pragma once
#include "blocks.h"
#include "source.h"

/* Makes b, which is the end marker or a live last block, reach up to a new end marker. */
static inline void raise_top(hp_heap *heap, block b, uint32_t state, block top)
{
    write_header(heap, b, top - b, block_before(heap, b), state);
    write_header(heap, top, FORMAT / CELL, b, HP_END);
    heap->top = top;
    heap->resume = 0; //@ ghost MODEL_RAISE(b, state, top);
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
static inline byte_count shortfall(const hp_heap *heap, block b, cell_count cells)
{
    uint64_t needed = ((uint64_t)b + cells + 1) * CELL;
    return needed <= heap->limit ? 0 : (byte_count)(needed - heap->limit);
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

/* A free last block of at least `cells`, growing the heap if need be. A grant of what is missing
 * falls short if the break has jumped. After two of those, ask for enough to fit anywhere. */
static inline block find_at_top(hp_heap *heap, cell_count cells)
{
    //@ GROWTH_LOOP(heap, cells, grants);
    for (uint32_t grants = 0;; grants++) {
        block b = frontier(heap);
        byte_count missing = shortfall(heap, b, cells); //@ ghost room_is_below_top(b, cells);
        if (missing == 0)
            return b;
        if (!obtain(heap, grants < 2 ? missing : (cells + 1) * CELL + HP_ALIGN - 1))
            return NO_BLOCK;
        use_granted(heap);
    }
}

/* Tries to give the live block b at least `cells` in place, if only free memory follows it. */
static inline bool extend_at_top(hp_heap *heap, block b, cell_count cells)
{
    bool is_last = b + cells_within_reach(heap, b) == heap->top && heap->resume == 0;
    if (!is_last || heap->grow == NULL || !obtain(heap, shortfall(heap, b, cells)))
        return false;
    if (heap->resume != 0) {
        use_granted(heap);
        return false;
    }
    absorb_next(heap, b);
    raise_top(heap, b, HP_LIVE, highest_top(heap)); //@ ghost room_is_below_top(b, cells);
    return true;
}
