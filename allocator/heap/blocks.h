/* Splitting and merging. Both work on live blocks: a free one is first taken out of its bin. */
#pragma once
#include "bins.h"

/* Cuts b in two; the second part starts at `rest`. */
static INLINED void split(hp_heap *heap, block b, block rest)
{
    block after = block_after(heap, b);
    byte_count kept = (rest - b) * CELL;
    set_boundary(heap, rest, after);
    header(heap, b)->size = kept;
    header(heap, rest)->tag = kept + HP_LIVE; //@ ghost MODEL_SPLIT(b, rest, after);
}

/* Joins b and the block after it. Wiping that one's state lets a second free of it be noticed. */
static INLINED void merge(hp_heap *heap, block b, block next)
{
    block after = block_after(heap, next);
    set_boundary(heap, b, after);
    header(heap, next)->tag = 0; //@ ghost MODEL_MERGE(b, next, after);
}

/* Takes in the block after b, if it is free. */
static INLINED void absorb_next(hp_heap *heap, block b)
{
    block next = block_after(heap, b);
    if (state_of(heap, next) == HP_FREE) {
        bin_remove(heap, next);
        merge(heap, b, next);
    }
}

/* Joins b to the block before it, if that is free. Returns where the block starts now. */
static INLINED block absorb_previous(hp_heap *heap, block b)
{
    block previous = block_before(heap, b);
    if (state_of(heap, previous) != HP_FREE)
        return b;
    bin_remove(heap, previous); //@ assert focus: Focus(g_before[previous]);
    merge(heap, previous, b);
    return previous;
}

/* Merging at once means that no two free blocks ever touch, so one step each way is enough. */
static INLINED void release(hp_heap *restrict heap, block b)
{
    absorb_next(heap, b);
    block merged = absorb_previous(heap, b); //@ UNTOUCHED_SO_FAR_BUT(b, merged);
    bin_insert(heap, merged);
}

/* Frees what b has beyond `cells`, if that is enough for a block. The block after b is not
 * free, so there is nothing to merge with. */
static INLINED void release_tail(hp_heap *restrict heap, block b, cell_count cells)
{
    if (cells_in(heap, b) - cells >= MIN_CELLS) {
        split(heap, b, b + cells);
        bin_insert(heap, b + cells);
    }
}

/* Makes b just large enough for `cells`, which must be within its reach. */
static inline void refit(hp_heap *heap, block b, cell_count cells)
{
    absorb_next(heap, b);
    release_tail(heap, b, cells);
}

/* The cells that b would have if it took in a free block after it. */
static inline cell_count cells_within_reach(const hp_heap *heap, block b)
{
    block next = block_after(heap, b);
    return (state_of(heap, next) == HP_FREE ? block_after(heap, next) : next) - b;
}
