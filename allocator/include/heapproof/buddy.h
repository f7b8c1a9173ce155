/* A buddy allocator: power-of-two blocks that split and merge with their buddies, in a pool of any
 * size and address. Its contracts are proved in proofs/buddy/. docs/family.md is the manual. */
#ifndef HEAPPROOF_BUDDY_H
#define HEAPPROOF_BUDDY_H

#include "lock.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The smallest block, and the alignment of every payload. */
#define HP_BUDDY_UNIT 16U

/* The size of an aligned pool that holds `bytes` of blocks: each unit needs two bytes more. */
#define HP_BUDDY_POOL_SIZE(bytes) ((bytes) + (bytes) / (HP_BUDDY_UNIT / 2))

/* How many block sizes there are. Blocks add up to less than 2 GiB in 32 bits, 256 TiB in 64. */
#if INTPTR_MAX > 0x7FFFFFFF
#define HP_BUDDY_ORDERS 44
#else
#define HP_BUDDY_ORDERS (8 * (int)sizeof(size_t) - 5)
#endif

/* The fields are private. The pool itself holds no address. */
typedef struct hp_buddy {
    char *pool;   /* the blocks, and after them the tree that describes them */
    size_t units; /* how many smallest blocks fit */
    int orders;   /* how many block sizes fit */
    hp_lock lock;
} hp_buddy;

/* Makes a pool free from its first multiple of HP_BUDDY_UNIT, with no lock. It writes one byte for
 * each bit of the size. If no block fits, returns false, and every allocation fails. */
bool hp_buddy_init(hp_buddy *buddy, void *memory, size_t size);

/* Carries on, with no lock, in a pool that was copied, saved or mapped elsewhere. Its size, and its
 * address modulo HP_BUDDY_UNIT, must be as before. Fails like hp_buddy_init, and also if
 * hp_buddy_check would. Never writes to the pool. Payloads keep their offsets. */
bool hp_buddy_attach(hp_buddy *buddy, void *memory, size_t size);

/* Call it before a second thread can see the allocator. */
void hp_buddy_set_lock(hp_buddy *buddy, hp_lock lock);

/* As in libc, but errno is never set, and size 0 gets a smallest block (from realloc too).
 * A call that fails returns NULL and changes no live block. A pointer that lies in no live block
 * changes nothing: free ignores it, realloc fails, and its usable size is 0. Any other
 * pointer stands for the block that it lies in, and its usable size counts from there.
 * realloc shrinks in place, and grows in place if the buddies on the right are free. Otherwise the
 * new block must fit beside the old. memalign needs a free block at least as large as the
 * alignment; if the pool is less aligned, the payload starts some way into that block.
 * Each takes time logarithmic in the pool's size, plus the bytes zeroed or copied. */
void *hp_buddy_malloc(hp_buddy *buddy, size_t size);
void *hp_buddy_calloc(hp_buddy *buddy, size_t count, size_t size);
void *hp_buddy_realloc(hp_buddy *buddy, void *payload, size_t size);
void *hp_buddy_memalign(hp_buddy *buddy, size_t alignment, size_t size); /* a power of two */
void hp_buddy_free(hp_buddy *buddy, void *payload);
size_t hp_buddy_usable_size(const hp_buddy *buddy, const void *payload);

/* The largest size for which hp_buddy_malloc would succeed, or 0 if no block is free. */
size_t hp_buddy_largest_free(const hp_buddy *buddy);

typedef struct hp_buddy_block {
    size_t offset; /* in bytes from the first block */
    size_t size;   /* 0 past the last block */
    bool live;
} hp_buddy_block;

/* The block that holds the byte at `offset`. To walk them all:
 *     for (size_t at = 0; (block = hp_buddy_block_at(buddy, at)).size > 0; at += block.size) */
hp_buddy_block hp_buddy_block_at(const hp_buddy *buddy, size_t offset);

/* True if the tree is sound. Whatever the pool holds, it ends and reads nothing outside it.
 * Its time grows with the number of blocks. */
bool hp_buddy_check(const hp_buddy *buddy);

#ifdef __cplusplus
}
#endif
#endif
