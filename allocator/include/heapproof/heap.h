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

/* Two settings. Build the heap and its callers with the same values. */

/* The alignment of every payload: 8 or 16. */
#ifndef HP_ALIGN
#define HP_ALIGN 8
#endif

/* The most bytes that a heap spans, gaps included. A smaller value makes hp_heap smaller. At most,
 * a size must fit a header's 32 bits. On 32 bits it is a constant that Arm code holds in place. */
#if INTPTR_MAX > 0x7FFFFFFF
#define HP_LARGEST_HEAP 0xFFFFFFC0U
#else
#define HP_LARGEST_HEAP 0xFF000000U
#endif
#ifndef HP_MAX_HEAP
#define HP_MAX_HEAP HP_LARGEST_HEAP
#endif

#if HP_ALIGN != 8 && HP_ALIGN != 16
#error "HP_ALIGN must be 8 or 16"
#elif HP_MAX_HEAP < 64 || HP_MAX_HEAP > HP_LARGEST_HEAP
#error "HP_MAX_HEAP is out of range"
#endif

/* A larger size fails at once. What the source is asked for must fit intptr_t. */
#if HP_MAX_HEAP <= INTPTR_MAX
#define HP_MAX_REQUEST ((HP_MAX_HEAP) / 16U * 16U - 32U)
#else
#define HP_MAX_REQUEST 0x7FFFFFA0U
#endif

#define HP_MIN_BUFFER (23U + HP_ALIGN) /* holds one block, wherever the buffer starts */
#define HP_PIECE 8192U                 /* the source is first asked for at least this much */

#if HP_MAX_HEAP <= 4096
#define HP_BINS 32U
#elif HP_MAX_HEAP <= 1048576
#define HP_BINS 64U
#else
#define HP_BINS 128U
#endif

#if HP_MAX_HEAP < 524288
typedef uint16_t hp_index;
#else
typedef uint32_t hp_index;
#endif

typedef struct hp_heap hp_heap;

/* Shaped like sbrk: moves the break by `increment` bytes and returns where it stood before, or
 * refuses with (void *)-1 or NULL. Zero only looks, and a negative increment gives bytes back. */
typedef void *hp_source(void *context, intptr_t increment);

/* Told of a pointer that is no live block. The heap is unchanged and its lock is not held. */
typedef void hp_misuse_hook(hp_heap *heap, void *pointer);

/* The fields are private. Every position but `base` is an offset from `base`. */
struct hp_heap {
    hp_index bins[HP_BINS];          /* first free block of each size range */
    uintptr_t base;                  /* address of the first header */
    uint32_t top;                    /* cell of the end marker */
    uint32_t limit;                  /* byte at which the latest grant ends; 0 before the first */
    uint32_t resume;                 /* first cell after a gap that no block follows yet, or 0 */
    uint32_t in_use, peak, failures; /* see hp_usage */
    hp_lock lock;
    hp_source *source;
    void *context;
    void *(*plain_source)(intptr_t);
    hp_misuse_hook *on_misuse;
    /* NULL without a source and under the default policy, so the linker can drop their code. */
    uint32_t (*grow)(hp_heap *heap, uint32_t cells);
    uint32_t (*choose)(const hp_heap *heap, uint32_t cells);
    bool source_retired; /* it kept memory that the heap cannot use, so it is not asked again */
    uint16_t fit;        /* an hp_fit */
    uint32_t occupied[HP_BINS / 32U]; /* one bit for each bin that is not empty */
};

/* Makes a heap of a buffer at any address, using at most HP_MAX_HEAP bytes of it. If no block
 * fits, returns false and leaves an empty heap on which every allocation fails. Constant time. */
bool hp_init_buffer(hp_heap *heap, void *memory, size_t size);

/* Make an empty heap that grows on demand. They cannot fail, take constant time, and do not call
 * the source: the first allocation does. */
void hp_init_source(hp_heap *heap, hp_source *source, void *context);
void hp_init_sbrk(hp_heap *heap, void *(*sbrk_like)(intptr_t));

/* Settings, for after init and before the heap is shared. They cannot fail, and take constant time.
 * Without a lock, a heap serves one thread at a time. Without a hook, misuse traps. */
void hp_set_lock(hp_heap *heap, hp_lock lock);
void hp_set_misuse_hook(hp_heap *heap, hp_misuse_hook *hook);

/* The calls that allocate are as in libc, but never set errno, and size 0 gets a smallest block.
 * A call that fails returns NULL and changes no live block. */

/* Fails if `size` is above HP_MAX_REQUEST, or no free block is large enough and the heap cannot
 * grow. Constant time, with one exception: just before it would fail, it searches one bin. */
void *hp_malloc(hp_heap *heap, size_t size);

/* Fails as hp_malloc does, and if the product wraps. Costs hp_malloc and the bytes zeroed. */
void *hp_calloc(hp_heap *heap, size_t count, size_t size);

/* Fails unless `alignment` is a power of two. Above HP_ALIGN, it fails and costs as hp_malloc does
 * for `alignment` + 16 bytes more, and frees what it does not need. */
void *hp_memalign(hp_heap *heap, size_t alignment, size_t size);

/* Resizes in place if it can, in constant time. Otherwise it fails and costs as hp_malloc does,
 * plus the bytes copied. Size 0 does not free. Misuse stops it as it does hp_free. */
void *hp_realloc(hp_heap *heap, void *payload, size_t size);

/* Constant time. NULL is ignored. A block that is already free, or a pointer outside the heap, is
 * misuse: the call changes nothing, and traps or calls the hook. */
void hp_free(hp_heap *heap, void *payload);

/* The rest is optional. Each part has a source file of its own. */

/* The bytes that the caller may use of a live block, or 0 for NULL. Constant time. */
size_t hp_usable_size(const hp_heap *heap, const void *payload);

/* Adds memory that lies above all that the heap has; what lies between is never touched. Returns
 * false and changes nothing if the region is lower, is smaller than HP_MIN_BUFFER or ends more than
 * HP_MAX_HEAP bytes from the heap's start, or if the heap has a source. Constant time. */
bool hp_add_region(hp_heap *heap, void *memory, size_t size);

/* Gives a free last block back to the source, in constant time, and returns the bytes given back.
 * That is 0 if there is no such block, it has more than INTPTR_MAX bytes, the source refuses, or
 * someone else has moved the break. */
size_t hp_trim(hp_heap *heap);

/* Bytes are those of whole blocks, headers included. */
typedef struct hp_usage {
    size_t in_use;   /* the bytes of the live blocks */
    size_t peak;     /* the most that in_use has been at the end of a call */
    size_t failures; /* allocations that returned NULL; it stops at UINT32_MAX */
} hp_usage;

/* Since init or hp_reopen. Cannot fail. Constant time. */
hp_usage hp_usage_of(const hp_heap *heap);

/* Lowers the peak to what is in use now. Cannot fail. Constant time. */
void hp_reset_peak(hp_heap *heap);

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

/* The walker, in address order. A step takes constant time and cannot fail. It takes no lock: the
 * heap must not change during a walk.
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

/* Cannot fail. Linear in the number of blocks. */
hp_stats hp_statistics(const hp_heap *heap);

/* True if the headers and bins are healthy. Whatever they hold, it terminates and reads nothing
 * outside the span of the heap. Linear in the number of blocks. */
bool hp_check(const hp_heap *heap);

#ifdef __cplusplus
}
#endif
#endif
