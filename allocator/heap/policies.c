/* First, best and worst fit. Each is a cost to minimise, and differs from the others in which bins
 * it has to look at. */
#include "bins.h"

#include <heapproof/fit.h>

static uint32_t cost_of(const hp_heap *heap, block b)
{
    if (b == NO_BLOCK || heap->fit == HP_FIRST_FIT)
        return b;
    return heap->fit == HP_BEST_FIT ? cells_in(heap, b) : NO_BLOCK - cells_in(heap, b);
}

/* The cheapest of `chosen` and the blocks in this bin that have `cells`. */
static block cheapest_in_bin(const hp_heap *heap, uint32_t bin, cell_count cells, block chosen)
{
    uint32_t unbeatable = heap->fit == HP_BEST_FIT ? cells : 0;
    block b = heap->bins[bin];
    //@ ghost bins_are_complete();
    //@ CHEAPEST_LOOP(heap, bin, b, cells, chosen);
    while (b != NO_BLOCK && cost_of(heap, chosen) != unbeatable) {
        //@ ghost next_skips_nothing(b);
        if (cells_in(heap, b) >= cells && cost_of(heap, b) < cost_of(heap, chosen))
            chosen = b;
        b = next_in_bin(heap, b);
    }
    return chosen;
}

/* Bins say nothing about addresses, so every one that may fit counts. */
static block first_fit(const hp_heap *heap, cell_count cells)
{
    block chosen = NO_BLOCK;
    //@ ghost bins_are_complete(); bins_are_ordered(cells);
    //@ BINS_UPWARD_LOOP(heap, bin, cells, chosen);
    for (uint32_t bin = bin_for(cells); bin < HP_BINS; bin++) {
        if (heap->bins[bin] != NO_BLOCK)
            chosen = cheapest_in_bin(heap, bin, cells, chosen);
    }
    return chosen;
}

/* The request's own bin has it, or else the next that is not empty. */
static block best_fit(const hp_heap *heap, cell_count cells)
{
    //@ ghost bins_are_complete(); bins_are_ordered(cells);
    //@ BEST_FIT_LOOP(bin, cells);
    for (uint32_t bin = bin_for(cells); bin < HP_BINS; bin = next_occupied(heap, bin + 1)) {
        block chosen = cheapest_in_bin(heap, bin, cells, NO_BLOCK);
        if (chosen != NO_BLOCK) { //@ ghost bins_are_ordered(g_end[chosen] - chosen);
            return chosen;
        }
    }
    return NO_BLOCK;
}

static uint32_t highest_occupied(const hp_heap *heap)
{
    uint32_t bin = HP_BINS - 1;
    //@ BINS_DOWNWARD_LOOP(bin);
    while (bin > 0 && heap->bins[bin] == NO_BLOCK)
        bin--;
    return bin;
}

/* If any block fits, then the largest does. */
static block worst_fit(const hp_heap *heap, cell_count cells)
{
    //@ ghost bins_are_complete();
    block largest = cheapest_in_bin(heap, highest_occupied(heap), MIN_CELLS, NO_BLOCK);
    //@ ghost if (largest != NO_BLOCK) bins_are_ordered(g_end[largest] - largest);
    return largest != NO_BLOCK && cells_in(heap, largest) >= cells ? largest : NO_BLOCK;
}

static block find_by_policy(const hp_heap *heap, cell_count cells)
{
    //@ ghost bins_are_ordered(cells);
    if (heap->fit == HP_FIRST_FIT)
        return first_fit(heap, cells);
    return heap->fit == HP_BEST_FIT ? best_fit(heap, cells) : worst_fit(heap, cells);
}

void hp_set_fit(hp_heap *heap, hp_fit fit)
{
    hp_lock_acquire(&heap->lock);
    heap->fit = (uint16_t)fit;
    heap->choose = fit == HP_GOOD_FIT ? NULL : find_by_policy;
    hp_lock_release(&heap->lock);
}
