/* Reading headers that may hold anything. Each offset is compared with the top of the heap before
 * it is followed. */
#ifndef HEAPPROOF_SUSPECT_H
#define HEAPPROOF_SUSPECT_H

#include "layout.h"

/* True if b has a size that a block can have there, and the header after it agrees. */
static inline bool size_is_sound(const hp_heap *heap, block b)
{
    if (b >= heap->top)
        return false;
    uint32_t bytes = header(heap, b)->word[SIZE];
    uint32_t cells = bytes / CELL;
    return bytes % HP_ALIGN == 0 && cells >= MIN_CELLS && cells <= heap->top - b &&
           header(heap, b + cells)->word[TAG] / CELL == cells;
}

static inline bool block_is_sound(const hp_heap *heap, block b)
{
    if (!size_is_sound(heap, b))
        return false;
    const cell *head = header(heap, b);
    uint32_t state = head->word[TAG] % CELL;
    if (state == HP_FREE)
        return header(heap, b + head->word[SIZE] / CELL)->word[TAG] % CELL != HP_FREE;
    return state == HP_LIVE || state == HP_GAP;
}

#endif
