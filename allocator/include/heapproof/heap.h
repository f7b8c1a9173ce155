/* The reference heap: a small coalescing allocator whose contracts are proved in proofs/.
 * docs/heap.md is the manual. */
#ifndef HEAPPROOF_HEAP_H
#define HEAPPROOF_HEAP_H

#include "lock.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The alignment of every payload: 8 or 16. Build the heap and its callers with the same value. */
#ifndef HP_ALIGN
#define HP_ALIGN 8
#endif

/* The most bytes that a heap spans, gaps included. A size must fit a header's 32 bits, and a
 * request to the source must fit intptr_t. */
#if INTPTR_MAX > 0x7FFFFFFF
#define HP_MAX_HEAP 0xFFFFFFC0U
#else
#define HP_MAX_HEAP 0x7FFFFFC0U
#endif

#define HP_MAX_REQUEST (HP_MAX_HEAP - 32U) /* a larger size fails without asking the source */
#define HP_MIN_BUFFER (23U + HP_ALIGN)     /* holds one block, wherever the buffer starts */
#define HP_PIECE 8192U                     /* the source is first asked for at least this much */
#define HP_BINS 128U

/* Shaped like sbrk: moves the break by `increment` bytes and returns where it stood before, or
 * refuses with (void *)-1 or NULL. Zero only looks, and a negative increment gives bytes back. */
typedef void *hp_source(void *context, intptr_t increment);

/* The fields are private. Every position but `base` is an offset from `base`. */
typedef struct hp_heap {
    uintptr_t base;                   /* address of the first header */
    uint32_t top;                     /* cell of the end marker */
    uint32_t limit;                   /* byte at which the latest grant ends; 0 before the first */
    uint32_t resume;                  /* first cell after a gap that no block follows yet, or 0 */
    uint32_t bins[HP_BINS];           /* first free block of each size range */
    uint64_t occupied[HP_BINS / 64U]; /* one bit for each bin that is not empty */
    hp_source *source;
    void *context;
    void *(*plain_source)(intptr_t);
    hp_lock lock;
    bool source_retired; /* it kept memory that the heap cannot use, so it is not asked again */
    uint16_t fit;        /* an hp_fit */
} hp_heap;

/* Makes a heap of a buffer at any address, using at most HP_MAX_HEAP bytes of it. If no block
 * fits, returns false and leaves an empty heap on which every allocation fails. */
bool hp_init_buffer(hp_heap *heap, void *memory, size_t size);

/* Make an empty heap that grows on demand. The first allocation makes the first call. */
void hp_init_source(hp_heap *heap, hp_source *source, void *context);
void hp_init_sbrk(hp_heap *heap, void *(*sbrk_like)(intptr_t));

/* Without a lock, a heap serves one thread at a time. Set it after init, before sharing. */
void hp_set_lock(hp_heap *heap, hp_lock lock);

/* As in libc, but errno is never set, and size 0 gets a smallest block (from hp_realloc too).
 * A call that fails returns NULL and changes no live block. */
void *hp_malloc(hp_heap *heap, size_t size);
void *hp_calloc(hp_heap *heap, size_t count, size_t size);
void *hp_realloc(hp_heap *heap, void *payload, size_t size);
void *hp_memalign(hp_heap *heap, size_t alignment, size_t size); /* a power of two, else NULL */
void hp_free(hp_heap *heap, void *payload);
size_t hp_usable_size(const hp_heap *heap, const void *payload);

/* Gives a free last block back to the source, unless someone else has moved the break.
 * Returns the bytes given back. */
size_t hp_trim(hp_heap *heap);

/* No flip of one bit turns one state into another. */
typedef enum hp_state {
    HP_FREE = 1,
    HP_LIVE = 2,
    HP_END = 4, /* past the last block */
    HP_GAP = 7  /* someone else's memory, left behind when the break jumped */
} hp_state;

typedef struct hp_block {
    hp_state state;
    size_t offset; /* of its header, in bytes from the heap's first header */
    size_t size;   /* in bytes, with the 8-byte header; 0 for HP_END */
    void *payload; /* NULL unless the block is live */
} hp_block;

/* The walker, in address order. It takes no lock: the heap must not change during a walk.
 *     for (hp_block b = hp_first_block(heap); b.state != HP_END; b = hp_next_block(heap, b)) */
hp_block hp_first_block(const hp_heap *heap);
hp_block hp_next_block(const hp_heap *heap, hp_block current);

/* Bytes are those of whole blocks, headers included. */
typedef struct hp_stats {
    size_t live_blocks, live_bytes;
    size_t free_blocks, free_bytes;
    size_t gaps, gap_bytes;
    size_t largest_free;
} hp_stats;

hp_stats hp_statistics(const hp_heap *heap);

/* True if the headers and bins are healthy. Whatever they hold, it terminates and reads nothing
 * outside the span of the heap. */
bool hp_check(const hp_heap *heap);

#ifdef __cplusplus
}
#endif
#endif
