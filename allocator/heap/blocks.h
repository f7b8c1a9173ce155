/* Splitting and merging. Both work on live blocks: a free one is first taken out of its bin. */
#ifndef HEAPPROOF_BLOCKS_H
#define HEAPPROOF_BLOCKS_H

#include "bins.h"

/* Cuts b in two; the second part starts at `rest`. */
static inline void split(hp_heap *heap, block b, block rest)
{
    block after = block_after(heap, b);
    write_header(heap, rest, after - rest, b, HP_LIVE);
    set_boundary(heap, rest, after);
    header(heap, b)->word[SIZE] = (rest - b) * CELL;
    //@ ghost MODEL_SPLIT(b, rest, after);
}

/* Joins b and the block after it, `next`. */
static inline void merge(hp_heap *heap, block b, block next)
{
    block after = block_after(heap, next);
    set_boundary(heap, b, after);
    //@ ghost MODEL_MERGE(b, next, after);
}

static inline void absorb_next_if_free(hp_heap *heap, block b)
{
    block next = block_after(heap, b);
    if (state_of(heap, next) == HP_FREE) {
        bin_remove(heap, next);
        merge(heap, b, next);
    }
}

/* Returns where the block starts now. */
static inline block absorb_previous_if_free(hp_heap *heap, block b)
{
    block previous = block_before(heap, b);
    if (state_of(heap, previous) != HP_FREE)
        return b;
    bin_remove(heap, previous); //@ assert focus: Focus(g_before[previous]);
    merge(heap, previous, b);
    return previous;
}

/* Merging at once means that no two free blocks ever touch, so one step each way is enough. */
static inline void release(hp_heap *heap, block b)
{
    absorb_next_if_free(heap, b);
    block merged = absorb_previous_if_free(heap, b);
    //@ UNTOUCHED_SO_FAR_BUT(b, merged);
    bin_insert(heap, merged);
}

/* Frees what b has beyond `cells`, if that is enough for a block. */
static inline void release_tail(hp_heap *heap, block b, uint32_t cells)
{
    if (cells_in(heap, b) - cells >= MIN_CELLS) {
        split(heap, b, b + cells);
        release(heap, b + cells);
    }
}

/* Frees what b has before `rest`. */
static inline void release_head(hp_heap *heap, block b, block rest)
{
    if (rest != b) {
        split(heap, b, rest);
        release(heap, b);
    }
}

/* Makes b just large enough for `cells`, which must be within its reach. */
static inline void refit(hp_heap *heap, block b, uint32_t cells)
{
    absorb_next_if_free(heap, b);
    release_tail(heap, b, cells);
}

/* The cells that b would have after absorb_next_if_free. */
static inline uint32_t cells_within_reach(const hp_heap *heap, block b)
{
    block next = block_after(heap, b);
    return (state_of(heap, next) == HP_FREE ? block_after(heap, next) : next) - b;
}

#endif
