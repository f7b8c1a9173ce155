/* Headers and links. They store bytes, and these accessors speak in cells. */
#pragma once
#include "platform.h"

/* Offsets in bytes. Their low bits are 0, so links never pass for the header of a live block. */
typedef struct __attribute__((may_alias)) link_pair {
    byte_count next, previous;
} link_pair;

#define NO_BLOCK ((HP_MAX_HEAP) / CELL)
#define MIN_CELLS 2U                    /* a header, and room for the links of a free block */
#define GRAIN (HP_ALIGN / CELL)         /* blocks start at multiples of this many cells */
#define FORMAT (0x48500100U + HP_ALIGN) /* "HP", version, alignment. Saved heaps depend on it */

static INLINED cell *header(const hp_heap *heap, block b)
{
    return cells_at(heap, b, 1);
}

static INLINED link_pair *links(const hp_heap *heap, block b)
{
    return (link_pair *)(cells_at(heap, b, 2) + 1);
}

static INLINED cell_count cells_in(const hp_heap *heap, block b)
{
    return header(heap, b)->size / CELL;
}

static INLINED uint32_t state_of(const hp_heap *heap, block b)
{
    return header(heap, b)->tag % CELL;
}

static INLINED block block_after(const hp_heap *heap, block b)
{
    return b + cells_in(heap, b);
}

/* The first block is its own predecessor. */
static INLINED block block_before(const hp_heap *heap, block b)
{
    return b - header(heap, b)->tag / CELL;
}

static INLINED block next_in_bin(const hp_heap *heap, block b)
{
    return links(heap, b)->next / CELL;
}

static INLINED void write_header(hp_heap *heap, block b, cell_count cells, block before,
                                 uint32_t state)
{
    cell *head = header(heap, b);
    head->size = cells * CELL;
    head->tag = (b - before) * CELL + state;
}

/* Makes b end where `after` starts, in the headers of both. */
static SHARED void set_boundary(hp_heap *heap, block b, block after)
{
    byte_count bytes = (after - b) * CELL;
    cell *head = header(heap, b), *next = header(heap, after);
    head->size = bytes;
    next->tag = bytes + next->tag % CELL;
}

/* True if b, which may be any cell below the top, has a size that the next header agrees with. */
static INLINED bool next_header_agrees(const hp_heap *heap, block b)
{
    cell_count cells = header(heap, b)->size / CELL;
    return cells >= MIN_CELLS && cells <= heap->top - b &&
           header(heap, b + cells)->tag / CELL == cells;
}

static INLINED void *payload_of(const hp_heap *heap, block b)
{
    //@ CASTS_KEEP_ADDRESSES;
    return (void *)(heap->base + (uintptr_t)(b + 1) * CELL);
}

static INLINED block block_of(const hp_heap *heap, const void *payload)
{
    return (block)(((uintptr_t)payload - heap->base) / CELL - 1);
}
