/* Free blocks, sorted by size into doubly linked lists. A block that is in no bin counts as live,
 * so the heap is well formed between any two of these steps. */
#ifndef HEAPPROOF_BINS_H
#define HEAPPROOF_BINS_H

#include "layout.h"

/* One bin for each size below 8 cells, then four for each power of two. */
static inline uint32_t bin_for(uint32_t cells)
{
    if (cells < 8)
        return cells;
    uint32_t shift = highest_bit(cells) - 2;
    //@ ghost bin_by_shift(cells, shift + 2);
    return 4 * shift + (cells >> shift);
}

static inline uint64_t bit(uint32_t position)
{
    //@ assert fits: (uint64_t)(1 << position) == 1 << position;
    return (uint64_t)1 << position;
}

static inline void set_first(hp_heap *heap, uint32_t bin, block b)
{
    heap->bins[bin] = b; //@ ghost g_first[bin] = b;
    if (b != NO_BLOCK)
        heap->occupied[bin / 64] |= bit(bin % 64);
    else
        heap->occupied[bin / 64] &= ~bit(bin % 64);
}

/* The first bin from this one on that is not empty, or HP_BINS. */
static inline uint32_t next_occupied(const hp_heap *heap, uint32_t bin)
{
    if (bin < 64) {
        uint64_t low = heap->occupied[0] >> bin; //@ ghost shifted_bits(heap->occupied[0], bin);
        if (low != 0)
            return bin + lowest_bit(low);
        bin = 64;
    }
    uint64_t high = heap->occupied[1] >> (bin - 64);
    //@ ghost shifted_bits(heap->occupied[1], bin - 64);
    return high != 0 ? bin + lowest_bit(high) : HP_BINS;
}

/* Points the free block b, if there is one, back at `previous`. */
static inline void link_back(hp_heap *heap, block b, block previous)
{
    if (b != NO_BLOCK) {
        links(heap, b)->word[PREVIOUS] = previous; //@ ghost g_previous[b] = previous;
    }
}

/* Points what led to the free block b, another block or the bin itself, at `next` instead. */
static inline void link_past(hp_heap *heap, block b, block previous, block next)
{
    if (previous != NO_BLOCK) {
        links(heap, previous)->word[NEXT] = next; //@ ghost g_next[previous] = next;
    } else {
        set_first(heap, bin_for(cells_in(heap, b)), next);
    }
}

/* Live becomes free. Neither neighbour may be free. */
static inline void bin_insert(hp_heap *heap, block b)
{
    uint32_t bin = bin_for(cells_in(heap, b));
    block next = heap->bins[bin];
    link_back(heap, next, b);
    set_first(heap, bin, b);
    cell *link = links(heap, b);
    link->word[NEXT] = next;
    link->word[PREVIOUS] = NO_BLOCK;
    set_state(heap, b, HP_FREE);
    //@ ghost MODEL_INSERT(b, bin, next);
}

/* Free becomes live. */
static inline void bin_remove(hp_heap *heap, block b)
{
    const cell *link = links(heap, b);
    block next = link->word[NEXT];
    block previous = link->word[PREVIOUS];
    link_past(heap, b, previous, next);
    link_back(heap, next, previous);
    set_state(heap, b, HP_LIVE);
    //@ ghost g_state[b] = HP_LIVE;
}

/* A free block of at least `cells`, in constant time. The request's own bin may also hold blocks
 * that are too small, so only its first is tried; in a higher bin every block fits. */
static inline block find_quickly(const hp_heap *heap, uint32_t cells)
{
    uint32_t bin = bin_for(cells);
    block b = heap->bins[bin];
    if (b != NO_BLOCK && cells_in(heap, b) >= cells)
        return b;
    bin = next_occupied(heap, bin + 1);
    //@ ghost bins_are_complete(); bins_are_ordered(cells);
    return bin < HP_BINS ? heap->bins[bin] : NO_BLOCK;
}

/* The last resort, and the only search: the blocks that find_quickly passes over. */
static inline block search_own_bin(const hp_heap *heap, uint32_t cells)
{
    block b = heap->bins[bin_for(cells)];
    //@ ghost bins_are_complete(); bins_are_ordered(cells);
    //@ SEARCH_LOOP(b, cells);
    while (b != NO_BLOCK && cells_in(heap, b) < cells) {
        //@ ghost next_skips_nothing(b);
        b = links(heap, b)->word[NEXT];
    }
    return b;
}

#endif
