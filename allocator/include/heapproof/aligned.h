/* Aligned malloc, realloc and free over any backing malloc, in the manner of FFmpeg's av_malloc.
 * Its contracts are proved in proofs/aligned/. docs/family.md is the manual. */
#ifndef HEAPPROOF_ALIGNED_H
#define HEAPPROOF_ALIGNED_H

#include "lock.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HP_ALIGNED_DEFAULT_MAX 0x7FFFFFFFU
#define HP_ALIGNED_MARGIN 32U /* a size above the maximum less this is refused */

/* libc's functions, each with a context first. malloc and realloc may return any address.
 * They never get size 0, nor NULL for a block. */
typedef struct hp_backing {
    void *(*malloc)(void *context, size_t size);
    void *(*realloc)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block);
    /* Optional. The first that is not NULL is used in place of malloc. */
    int (*posix_memalign)(void *context, void **block, size_t alignment, size_t size);
    void *(*memalign)(void *context, size_t alignment, size_t size);
    /* Optional. Without it, a realloc that must realign copies the new size, not the old. */
    size_t (*usable_size)(void *context, void *block);
    void *context;
} hp_backing;

/* The fields are private. */
typedef struct hp_aligned {
    hp_backing backing;
    size_t alignment;
    size_t max;
    hp_lock lock;
} hp_aligned;

/* Copies the backing, and sets the default maximum and no lock. Unless the alignment is 16, 32 or
 * 64 and the backing has malloc, realloc and free, returns false, and every allocation fails. */
bool hp_aligned_init(hp_aligned *aligned, const hp_backing *backing, size_t alignment);

/* Call it before the allocator is shared. The lock is held across the calls to the backing. */
void hp_aligned_set_lock(hp_aligned *aligned, hp_lock lock);

/* Live blocks are not affected. Below HP_ALIGNED_MARGIN, every size is refused. */
void hp_aligned_set_max(hp_aligned *aligned, size_t max);

/* As in libc, but size 0 gets one byte (from hp_aligned_realloc too, which never frees).
 * A call that fails returns NULL and changes no live block. */
void *hp_aligned_malloc(hp_aligned *aligned, size_t size);
void *hp_aligned_realloc(hp_aligned *aligned, void *block, size_t size);
void hp_aligned_free(hp_aligned *aligned, void *block);

#ifdef __cplusplus
}
#endif
#endif
