/* Giving the free top of the heap back to the source. */
#include "growth.h"

/* True unless someone else has moved the break since the latest grant. */
static inline bool break_is_ours(const hp_heap *heap)
{
    uintptr_t found = move_break(heap, 0);
    return found == heap->base + heap->limit;
}

/* Makes the live last block b the end marker. */
static inline void lower_top(hp_heap *heap, block b)
{
    write_header(heap, b, FORMAT / CELL, block_before(heap, b), HP_END);
    heap->top = b;
    //@ ghost MODEL_LOWER(b);
}

/* Gives back all that lies beyond the end marker, and returns how much that was. */
static inline byte_count give_back_surplus(hp_heap *heap)
{
    byte_count surplus = heap->limit - (heap->top + 1) * CELL;
    uintptr_t end = heap->base + heap->limit;
    heap->limit -= surplus; //@ ghost MODEL_EXTENT(heap);
    if (give_back(heap, end, surplus))
        return surplus;
    heap->limit += surplus; //@ ghost MODEL_EXTENT(heap);
    return 0;
}

/* Gives back the free last block, whose header stays as the end marker. */
static inline byte_count give_back_block(hp_heap *heap, block last)
{
    bin_remove(heap, last);
    lower_top(heap, last);
    //@ UNTOUCHED_SO_FAR_BUT(NO_BLOCK, NO_BLOCK);
    byte_count returned = give_back_surplus(heap);
    use_granted(heap); /* in case the source refused */
    return returned;
}

static byte_count trim_top(hp_heap *heap)
{
    block last = frontier(heap);
    if (last >= heap->top || heap->grow == NULL || heap->source_retired)
        return 0;
#if HP_MAX_HEAP > INTPTR_MAX
    if (heap->limit - last * CELL > INTPTR_MAX) /* more than one call of the source can take */
        return 0;
#endif
    return break_is_ours(heap) ? give_back_block(heap, last) : 0;
}

size_t hp_trim(hp_heap *heap)
{
    hp_lock_acquire(&heap->lock);
    size_t returned = trim_top(heap);
    hp_lock_release(&heap->lock);
    return returned;
}
