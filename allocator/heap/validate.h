/* Reading headers that may hold anything. Each offset is compared with the top of the heap before
 * it is followed. */
#pragma once
#include "layout.h"

static inline bool size_is_sound(const hp_heap *heap, block b)
{
    return b < heap->top && header(heap, b)->size % HP_ALIGN == 0 && next_header_agrees(heap, b);
}

static inline bool block_is_sound(const hp_heap *heap, block b)
{
    if (!size_is_sound(heap, b))
        return false;
    const cell *head = header(heap, b);
    uint32_t state = head->tag % CELL;
    if (state == HP_FREE)
        return header(heap, b + head->size / CELL)->tag % CELL != HP_FREE;
    return state == HP_LIVE || state == HP_GAP;
}
