/* Free blocks, sorted by size into doubly linked lists. */
#pragma once
#include "layout.h"

/* One bin for each size below 8 cells, then four for each power of two: the top three bits of a
 * size pick one of the four. `shift` is the number of bits below those three. */
static SHARED uint32_t bin_for(cell_count cells)
{
    uint32_t shift = highest_bit(cells / 8 * 2 + 1); //@ ghost bin_formula(cells, shift);
    return 4 * shift + (cells >> shift);
}

/* The bitmap has a bit for each bin that is not empty. For a few bins, it is not worth its code. */
#define HAS_BITMAP (HP_BINS > 32)

/* Makes b the first block of a bin, which may have been empty. */
static INLINED void push_first(hp_heap *heap, uint32_t bin, block b)
{
    //@ ghost bit_fits(bin % 32);
    if (HAS_BITMAP && heap->bins[bin] == NO_BLOCK)
        heap->occupied[bin / 32] |= 1U << bin % 32;
    heap->bins[bin] = (hp_index)b; //@ ghost g_first[bin] = b;
}

/* Makes a bin start at its second block, `next`, which may leave it empty. */
static INLINED void drop_first(hp_heap *heap, uint32_t bin, block next)
{
    heap->bins[bin] = (hp_index)next; //@ ghost g_first[bin] = next; bit_fits(bin % 32);
    if (HAS_BITMAP && next == NO_BLOCK)
        heap->occupied[bin / 32] &= ~(1U << bin % 32);
}

/* Skips the bins that the bitmap shows to be empty. */
static INLINED uint32_t next_occupied(const hp_heap *heap, uint32_t bin)
{
#if HAS_BITMAP
    //@ ghost uint32_t word = bin / 32;
    //@ BITMAP_LOOP(bin, word);
    while (bin < HP_BINS) {
        uint32_t bits = heap->occupied[bin / 32] >> bin % 32; //@ ghost SHIFTED(heap, bin);
        if (bits != 0)
            return bin + lowest_bit(bits);
        bin = bin / 32 * 32 + 32; //@ ghost word++;
    }
#endif
    return (void)heap, bin;
}

/* Points the free block b, if there is one, back at `previous`. */
static INLINED void link_back(hp_heap *heap, block b, block previous)
{
    if (b != NO_BLOCK) {
        links(heap, b)->previous = previous * CELL; //@ ghost g_previous[b] = previous;
    }
}

/* Points what led to a free block, `previous` or else the bin itself, at `next` instead. */
static INLINED void link_past(hp_heap *heap, uint32_t bin, block previous, block next)
{
    if (previous != NO_BLOCK) {
        links(heap, previous)->next = next * CELL; //@ ghost g_next[previous] = next;
    } else {
        drop_first(heap, bin, next);
    }
}

/* Gives b the state and the links of a bin's first block. The state is the low bits of the tag. */
static INLINED void mark_free(hp_heap *heap, block b, block next)
{
    header(heap, b)->tag -= HP_LIVE - HP_FREE;
    links(heap, b)->next = next * CELL;
    links(heap, b)->previous = NO_BLOCK * CELL; //@ ghost MODEL_FREE(b, next);
}

static INLINED void mark_live(hp_heap *heap, block b)
{
    header(heap, b)->tag += HP_LIVE - HP_FREE; //@ ghost g_state[b] = HP_LIVE;
}

/* Live becomes free. Neither neighbour may be free. */
static SHARED void bin_insert(hp_heap *restrict heap, block b)
{
    uint32_t bin = bin_for(cells_in(heap, b));
    block next = heap->bins[bin];
    mark_free(heap, b, next);
    link_back(heap, next, b);
    push_first(heap, bin, b); //@ ghost g_bin[b] = bin; rank_first(b);
}

/* Free becomes live, for a caller that knows where b is in its list. */
static INLINED void unlink_block(hp_heap *restrict heap, block b, uint32_t bin, block previous)
{
    block next = next_in_bin(heap, b);
    mark_live(heap, b);
    link_past(heap, bin, previous, next);
    link_back(heap, next, previous);
}

static SHARED void bin_remove(hp_heap *restrict heap, block b)
{
    unlink_block(heap, b, bin_for(cells_in(heap, b)), links(heap, b)->previous / CELL);
}

static INLINED bool first_fits(const hp_heap *heap, uint32_t bin, cell_count cells)
{
    block b = heap->bins[bin];
    return b != NO_BLOCK && cells_in(heap, b) >= cells;
}

/* A free block of at least `cells`, in constant time. The request's own bin may also hold blocks
 * that are too small, so only its first is tried; in a higher bin every block fits. */
static inline block find_quickly(const hp_heap *heap, cell_count cells)
{
    //@ ghost bins_are_complete(); bins_are_ordered(cells); uint32_t tries = 0;
    //@ QUICK_LOOP(bin, cells, tries);
    for (uint32_t bin = bin_for(cells); bin < HP_BINS; bin = next_occupied(heap, bin + 1)) {
        //@ ghost tries++;
        if (first_fits(heap, bin, cells))
            return heap->bins[bin];
    }
    return NO_BLOCK;
}

/* The bin of the block that find_quickly gives, or HP_BINS. With a bitmap it needs no loop. */
static INLINED uint32_t bin_that_fits(const hp_heap *heap, cell_count cells)
{
    uint32_t bin = bin_for(cells); //@ ghost bins_are_ordered(cells);
    return first_fits(heap, bin, cells) ? bin : next_occupied(heap, bin + 1);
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
