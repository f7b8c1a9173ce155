/* Getting bytes from the source. Others may use it too, so a grant may start anywhere. */
#pragma once
#include "layout.h"

/* Bytes to skip so that a header placed there is followed by an aligned payload. */
static inline byte_count padding_at(uintptr_t address)
{
    return (byte_count)((2 * HP_ALIGN - CELL - address % HP_ALIGN) % HP_ALIGN);
}

/* The first grant fixes where the heap lies. It starts as nothing but an end marker. */
static inline void settle_at(hp_heap *heap, uintptr_t start, byte_count bytes)
{
    byte_count padding = padding_at(start);
    heap->base = start + padding;
    heap->limit = bytes - padding; //@ ghost MODEL_SETTLE(heap);
    write_header(heap, 0, FORMAT / CELL, 0, HP_END);
}

/* False if the grant lies below the heap's end, or further up than offsets can reach. */
static inline bool accept_grant(hp_heap *heap, uintptr_t start, byte_count bytes)
{
    if (heap->limit == 0) {
        settle_at(heap, start, bytes);
        return true;
    }
    if (start < heap->base + heap->limit || start - heap->base > HP_MAX_HEAP - bytes)
        return false;
    byte_count offset = (byte_count)(start - heap->base);
    if (offset != heap->limit)
        heap->resume = (offset + HP_ALIGN - 1) / HP_ALIGN * GRAIN;
    heap->limit = offset + bytes; //@ ghost MODEL_EXTENT(heap);
    return true;
}

/* Gives back the bytes just below `end`, where the break was last seen. False if we keep them. */
static inline bool give_back(hp_heap *heap, uintptr_t end, byte_count bytes)
{
    uintptr_t found = move_break(heap, -(intptr_t)bytes);
    if (found == end)
        return true;
    if (found == REFUSED)
        return false;
    /* The break moved at the last moment, so that released someone else's bytes: undo it. If
     * that fails too, the source might grant them to us, and ours may be gone. */
    if (move_break(heap, (intptr_t)bytes) == found - bytes)
        return false;
    heap->source_retired = true;
    return true;
}

/* Asks once. A grant that cannot be used is as good as a refusal. */
static inline bool request(hp_heap *heap, byte_count bytes)
{
    if (heap->source_retired || bytes > HP_MAX_HEAP - heap->limit)
        return false;
    uintptr_t start = move_break(heap, (intptr_t)bytes); //@ STILL_CONSISTENT(heap);
    if (start == REFUSED)
        return false;
    if (accept_grant(heap, start, bytes))
        return true;
    if (!give_back(heap, start + bytes, bytes))
        heap->source_retired = true; /* or every later call could lose as much again */
    //@ STILL_CONSISTENT(heap);
    return false;
}

/* Whole pieces keep calls to the source rare, but its last few bytes must not go unused. */
static inline bool obtain(hp_heap *heap, byte_count bytes)
{
    return (bytes < HP_PIECE && request(heap, HP_PIECE)) || request(heap, bytes);
}
