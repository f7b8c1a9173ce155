/* What the prover cannot see into: the calls to the backing allocator, and one cast. Their
 * contracts, in proofs/aligned/trusted.h, are assumed. Addresses are integers, and 0 is NULL. */
#ifndef HEAPPROOF_BACKING_H
#define HEAPPROOF_BACKING_H

#include <heapproof/aligned.h>

typedef unsigned char octet;

/* The only way to memory. The proof demands that all `count` bytes lie in one backing block. */
static inline octet *lent_bytes(uintptr_t address, size_t count)
{
    (void)count;
    return (octet *)address;
}

static inline uintptr_t backing_malloc(const hp_backing *backing, size_t size)
{
    return (uintptr_t)backing->malloc(backing->context, size);
}

/* A posix_memalign that fails may leave anything in its output. */
static inline uintptr_t backing_memalign(const hp_backing *backing, size_t alignment, size_t size)
{
    void *block = NULL;
    if (backing->posix_memalign == NULL)
        return (uintptr_t)backing->memalign(backing->context, alignment, size);
    int error = backing->posix_memalign(backing->context, &block, alignment, size);
    return error == 0 ? (uintptr_t)block : 0;
}

static inline uintptr_t backing_realloc(const hp_backing *backing, uintptr_t start, size_t size)
{
    return (uintptr_t)backing->realloc(backing->context, (void *)start, size);
}

/* The block is no larger than this. */
static inline size_t backing_size_bound(const hp_backing *backing, uintptr_t start)
{
    if (backing->usable_size == NULL)
        return (size_t)-1;
    return backing->usable_size(backing->context, (void *)start);
}

static inline void backing_free(const hp_backing *backing, uintptr_t start)
{
    backing->free(backing->context, (void *)start);
}

#endif
