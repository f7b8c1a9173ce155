/* Splitting and merging. Both work on live blocks: a free one is first taken out of its bin. */
#pragma once
#include "bins.h"

/* Cuts b in two; the second part starts at `rest`. */
static inline void split(hp_heap *heap, block b, block rest)
{
    block after = block_after(heap, b);
    header(heap, rest)->tag = HP_LIVE;
    set_boundary(heap, rest, after);
    set_boundary(heap, b, rest); //@ ghost MODEL_SPLIT(b, rest, after);
}

/* Joins b and the block after it. Wiping that one's state lets a second free of it be noticed. */
static inline void merge(hp_heap *heap, block b, block next)
{
    block after = block_after(heap, next);
    set_boundary(heap, b, after);
    header(heap, next)->tag = 0; //@ ghost MODEL_MERGE(b, next, after);
}

/* Takes in a neighbour on either side, if it is free. Returns where the block starts now. */
static SHARED block absorb(hp_heap *heap, block b, block neighbour)
{
    if (state_of(heap, neighbour) != HP_FREE)
        return b;
    bin_remove(heap, neighbour); //@ assert focus: Focus(g_before[neighbour]);
    block first = b < neighbour ? b : neighbour;
    merge(heap, first, b + neighbour - first);
    return first;
}

/* Merging at once means that no two free blocks ever touch, so one step each way is enough. */
static SHARED void release(hp_heap *heap, block b)
{
    absorb(heap, b, block_after(heap, b));
    block merged = absorb(heap, b, block_before(heap, b)); //@ UNTOUCHED_SO_FAR_BUT(b, merged);
    bin_insert(heap, merged);
}

/* Frees what b has beyond `cells`, if that is enough for a block. */
static inline void release_tail(hp_heap *heap, block b, cell_count cells)
{
    if (cells_in(heap, b) - cells >= MIN_CELLS) {
        split(heap, b, b + cells);
        release(heap, b + cells);
    }
}

/* Makes b just large enough for `cells`, which must be within its reach. */
static inline void refit(hp_heap *heap, block b, cell_count cells)
{
    absorb(heap, b, block_after(heap, b));
    release_tail(heap, b, cells);
}

/* The cells that b would have if it took in a free block after it. */
static inline cell_count cells_within_reach(const hp_heap *heap, block b)
{
    block next = block_after(heap, b);
    return (state_of(heap, next) == HP_FREE ? block_after(heap, next) : next) - b;
}
