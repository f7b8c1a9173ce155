/* How the heap lies in memory. Read this first, then bins.h, blocks.h, growth.h and heap.c.
 *
 * Blocks follow one another from `base` up to the end marker. Each starts with a header cell:
 *
 *   live   | SIZE TAG | payload ...                  |
 *   free   | SIZE TAG | NEXT PREVIOUS | unused ...   |   linked into the bin for its size
 *   gap    | SIZE TAG | someone else's memory ...    |
 *   end    | SIZE TAG |                                  becomes a header when the heap grows
 *
 * SIZE is the block's bytes, header included. TAG is the SIZE of the block before, which leaves
 * three low bits for this block's hp_state. A block is named by the index of its header cell, so
 * the heap holds no address. The end marker needs no size, and has FORMAT in its place.
 *
 * Comments that start with @ are for the prover, and docs/proof.md explains them. */
#ifndef HEAPPROOF_LAYOUT_H
#define HEAPPROOF_LAYOUT_H

#include "platform.h"

typedef uint32_t block;

enum { SIZE = 0, TAG = 1 };      /* the words of a header */
enum { NEXT = 0, PREVIOUS = 1 }; /* the words of a free block's links */

#define NO_BLOCK 0xFFFFFFFFU
#define MIN_CELLS 2U            /* a header, and room for the links once the block is free */
#define GRAIN (HP_ALIGN / CELL) /* blocks start at multiples of this many cells */

/* "HP", the version of this layout, and the alignment. Saved heaps depend on it. */
#define FORMAT (0x48500100U + HP_ALIGN)

_Static_assert(HP_ALIGN == 8 || HP_ALIGN == 16, "HP_ALIGN must be 8 or 16");
_Static_assert(sizeof(cell) == CELL, "a header is one cell");
_Static_assert(HP_GAP < CELL, "a state must fit below the size in a tag");
_Static_assert(HP_MIN_BUFFER == (MIN_CELLS + 1) * CELL + HP_ALIGN - 1, "block, marker, padding");

static inline cell *header(const hp_heap *heap, block b)
{
    return cells_at(heap, b, 1);
}

static inline cell *links(const hp_heap *heap, block b)
{
    return cells_at(heap, b + 1, 1);
}

static inline uint32_t cells_in(const hp_heap *heap, block b)
{
    return header(heap, b)->word[SIZE] / CELL;
}

static inline uint32_t state_of(const hp_heap *heap, block b)
{
    return header(heap, b)->word[TAG] % CELL;
}

static inline block block_after(const hp_heap *heap, block b)
{
    return b + cells_in(heap, b);
}

/* The first block is its own predecessor. */
static inline block block_before(const hp_heap *heap, block b)
{
    return b - header(heap, b)->word[TAG] / CELL;
}

static inline void write_header(hp_heap *heap, block b, uint32_t cells, block before,
                                uint32_t state)
{
    cell *head = header(heap, b);
    head->word[SIZE] = cells * CELL;
    head->word[TAG] = (b - before) * CELL + state;
}

static inline void write_end_marker(hp_heap *heap, block b, block before)
{
    write_header(heap, b, FORMAT / CELL, before, HP_END);
}

static inline void set_state(hp_heap *heap, block b, uint32_t state)
{
    cell *head = header(heap, b);
    head->word[TAG] = head->word[TAG] / CELL * CELL + state;
}

/* Makes b end where `after` starts, in the headers of both. */
static inline void set_boundary(hp_heap *heap, block b, block after)
{
    uint32_t bytes = (after - b) * CELL;
    cell *head = header(heap, b);
    cell *next = header(heap, after);
    head->word[SIZE] = bytes;
    next->word[TAG] = bytes + next->word[TAG] % CELL;
}

static inline void *payload_of(const hp_heap *heap, block b)
{
    return b == NO_BLOCK ? NULL : (void *)(heap->base + (uintptr_t)(b + 1) * CELL);
}

static inline block block_of(const hp_heap *heap, const void *payload)
{
    return (block)(((uintptr_t)payload - heap->base) / CELL - 1);
}

#endif
