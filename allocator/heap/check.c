/* The invariant checker. It trusts no header and no link. */
#include "bins.h"
#include "validate.h"

#define DAMAGED 0xFFFFFFFFU /* in place of a count */

_Static_assert(sizeof(cell) == CELL && HP_GAP < CELL, "a state fits below the size in a tag");

static bool ends_are_sound(const hp_heap *heap)
{
    if (heap->limit == 0)
        return heap->top == 0;
    if (heap->top >= heap->limit / CELL)
        return false;
    const cell *marker = header(heap, heap->top);
    return marker->size == FORMAT && marker->tag % CELL == HP_END &&
           header(heap, 0)->tag / CELL == 0;
}

/* Walks the blocks in address order. */
static uint32_t count_free_blocks(const hp_heap *heap)
{
    uint32_t count = 0;
    //@ CHECK_BLOCKS_LOOP(heap, b, count);
    for (block b = 0; b < heap->top; b += header(heap, b)->size / CELL) {
        //@ ghost if (!g_untrusted) tally_one_block(b, HP_FREE);
        if (!block_is_sound(heap, b))
            return DAMAGED;
        if (header(heap, b)->tag % CELL == HP_FREE)
            count++;
    }
    return count;
}

static bool belongs_in_bin(const hp_heap *heap, block b, uint32_t bin, block previous)
{
    if (!size_is_sound(heap, b))
        return false;
    const cell *head = header(heap, b);
    const link_pair *pair = links(heap, b);
    return head->tag % CELL == HP_FREE && bin_for(head->size / CELL) == bin &&
           pair->previous == previous * CELL && pair->next % CELL == 0;
}

/* Takes the blocks of one bin off the count of those not seen yet, which also ends any cycle. */
static uint32_t count_down_bin(const hp_heap *heap, uint32_t bin, uint32_t unseen)
{
    block previous = NO_BLOCK;
    //@ ghost if (!g_untrusted) unseen_at_first(bin);
    //@ CHECK_LIST_LOOP(heap, bin, b, previous, unseen);
    for (block b = heap->bins[bin]; b != NO_BLOCK; b = links(heap, b)->next / CELL) {
        //@ ghost if (!g_untrusted) unseen_at_next(b);
        if (unseen == 0 || !belongs_in_bin(heap, b, bin, previous))
            return DAMAGED;
        unseen--;
        previous = b;
    }
    return unseen;
}

static bool bit_is_sound(const hp_heap *heap, uint32_t bin)
{
#if HP_BINS > 32
    //@ ghost bit_fits(bin % 32);
    bool marked = (heap->occupied[bin / 32] & 1U << bin % 32) != 0;
    return marked == (heap->bins[bin] != NO_BLOCK);
#else
    (void)heap, (void)bin;
    return true;
#endif
}

static bool is_healthy(const hp_heap *heap)
{
    if (!ends_are_sound(heap))
        return false;
    uint32_t unseen = count_free_blocks(heap);
    //@ ghost if (!g_untrusted) unseen_at_both_ends();
    //@ CHECK_BINS_LOOP(heap, bin, unseen);
    for (uint32_t bin = 0; bin < HP_BINS; bin++) {
        if (unseen == DAMAGED || !bit_is_sound(heap, bin))
            return false;
        unseen = count_down_bin(heap, bin, unseen);
    }
    return unseen == 0;
}

bool hp_check(const hp_heap *heap)
{
    hp_lock_acquire(&heap->lock);
    bool healthy = is_healthy(heap);
    hp_lock_release(&heap->lock);
    return healthy;
}
