/* The walker and the statistics. */
#include "layout.h"

static hp_block describe(const hp_heap *heap, block b)
{
    hp_block found = {HP_END, (size_t)b * CELL, 0, NULL};
    if (b < heap->top) {
        found.state = (hp_state)state_of(heap, b);
        found.size = (size_t)cells_in(heap, b) * CELL;
        found.payload = found.state == HP_LIVE ? payload_of(heap, b) : NULL;
    }
    return found;
}

hp_block hp_first_block(const hp_heap *heap)
{
    return describe(heap, 0);
}

hp_block hp_next_block(const hp_heap *heap, hp_block current)
{
    return describe(heap, (block)((current.offset + current.size) / CELL));
}

hp_usage hp_usage_of(const hp_heap *heap)
{
    hp_lock_acquire(&heap->lock);
    hp_usage usage = {heap->in_use, heap->peak, heap->failures}; //@ ghost totals_are_sums();
    hp_lock_release(&heap->lock);
    return usage;
}

void hp_reset_peak(hp_heap *heap)
{
    hp_lock_acquire(&heap->lock);
    heap->peak = heap->in_use; //@ ghost still_stored(heap);
    hp_lock_release(&heap->lock);
}

typedef struct tally {
    size_t blocks, bytes, largest;
} tally;

static tally tally_of(const hp_heap *heap, uint32_t state)
{
    tally sum = {0, 0, 0};
    //@ TALLY_LOOP(b, state, sum);
    for (block b = 0; b < heap->top; b = block_after(heap, b)) {
        //@ ghost tally_one_block(b, state);
        if (state_of(heap, b) == state) {
            size_t bytes = (size_t)cells_in(heap, b) * CELL;
            sum.blocks++;
            sum.bytes += bytes;
            sum.largest = bytes > sum.largest ? bytes : sum.largest;
        }
    }
    return sum;
}

hp_stats hp_statistics(const hp_heap *heap)
{
    hp_lock_acquire(&heap->lock);
    tally live = tally_of(heap, HP_LIVE);
    tally unused = tally_of(heap, HP_FREE);
    tally gaps = tally_of(heap, HP_GAP);
    hp_lock_release(&heap->lock);
    hp_stats stats = {.live_blocks = live.blocks,
                      .live_bytes = live.bytes,
                      .free_blocks = unused.blocks,
                      .free_bytes = unused.bytes,
                      .gaps = gaps.blocks,
                      .gap_bytes = gaps.bytes,
                      .largest_free = unused.largest};
    return stats;
}
