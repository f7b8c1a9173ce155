/* Free blocks, sorted by size into doubly linked lists. */
#pragma once
#include "layout.h"

/* One bin for each size below 8 cells, then four for each power of two. */
static SHARED uint32_t bin_for(cell_count cells)
{
    if (cells < 8)
        return cells;
    uint32_t shift = highest_bit(cells) - 2; //@ ghost BIN_FORMULA(cells, shift);
    return 4 * shift + (cells >> shift);
}

static inline void set_first(hp_heap *heap, uint32_t bin, block b)
{
    heap->bins[bin] = (hp_index)b; //@ ghost g_first[bin] = b; bit_fits(bin % 32);
#if HP_BINS > 32
    uint32_t bit = 1U << bin % 32, word = heap->occupied[bin / 32];
    heap->occupied[bin / 32] = b != NO_BLOCK ? word | bit : word & ~bit;
#endif
}

/* Skips the bins that the bitmap shows to be empty. For a few bins, it is not worth its code. */
static inline uint32_t next_occupied(const hp_heap *heap, uint32_t bin)
{
#if HP_BINS > 32
    //@ BITMAP_LOOP(bin, word);
    for (uint32_t word = bin / 32; word < HP_BINS / 32; word++, bin = 32 * word) {
        uint32_t bits = heap->occupied[word] >> bin % 32; //@ ghost SHIFTED(heap, word, bin, bits);
        if (bits != 0)
            return bin + lowest_bit(bits);
    }
#endif
    return (void)heap, bin;
}

/* Points the free block b, if there is one, back at `previous`. */
static inline void link_back(hp_heap *heap, block b, block previous)
{
    if (b != NO_BLOCK) {
        links(heap, b)->previous = previous * CELL; //@ ghost g_previous[b] = previous;
    }
}

/* Points what led to the free block b, another block or the bin itself, at `next` instead. */
static inline void link_past(hp_heap *heap, block b, block previous, block next)
{
    if (previous != NO_BLOCK) {
        links(heap, previous)->next = next * CELL; //@ ghost g_next[previous] = next;
    } else {
        set_first(heap, bin_for(cells_in(heap, b)), next);
    }
}

/* Live becomes free. Neither neighbour may be free. */
static SHARED void bin_insert(hp_heap *restrict heap, block b)
{
    uint32_t bin = bin_for(cells_in(heap, b));
    block next = heap->bins[bin];
    link_back(heap, next, b);
    set_first(heap, bin, b);
    links(heap, b)->next = next * CELL;
    links(heap, b)->previous = NO_BLOCK * CELL;
    header(heap, b)->tag -= HP_LIVE - HP_FREE; //@ ghost MODEL_INSERT(b, bin, next);
}

/* Free becomes live. */
static SHARED void bin_remove(hp_heap *restrict heap, block b)
{
    block next = next_in_bin(heap, b), previous = links(heap, b)->previous / CELL;
    link_past(heap, b, previous, next);
    link_back(heap, next, previous);
    header(heap, b)->tag += HP_LIVE - HP_FREE; //@ ghost g_state[b] = HP_LIVE;
}

/* A free block of at least `cells`, in constant time. The request's own bin may also hold blocks
 * that are too small, so only its first is tried; in a higher bin every block fits. */
static inline block find_quickly(const hp_heap *heap, cell_count cells)
{
    //@ ghost bins_are_complete(); bins_are_ordered(cells); uint32_t tries = 0;
    //@ QUICK_LOOP(bin, cells, tries);
    for (uint32_t bin = bin_for(cells); bin < HP_BINS; bin = next_occupied(heap, bin + 1)) {
        block b = heap->bins[bin]; //@ ghost tries++;
        if (b != NO_BLOCK && cells_in(heap, b) >= cells)
            return b;
    }
    return NO_BLOCK;
}

/* The last resort, and the only search: the blocks that find_quickly passes over. */
static inline block search_own_bin(const hp_heap *heap, cell_count cells)
{
    block b = heap->bins[bin_for(cells)]; //@ ghost bins_are_complete(); bins_are_ordered(cells);
    //@ SEARCH_LOOP(b, cells);
    while (b != NO_BLOCK && cells_in(heap, b) < cells) { //@ ghost next_skips_nothing(b);
        b = next_in_bin(heap, b);
    }
    return b;
}
