/* The heap's memory holds offsets and no address, so a copy of it is a heap too, anywhere. */
#ifndef HEAPPROOF_IMAGE_H
#define HEAPPROOF_IMAGE_H

#include "heap.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hp_image {
    void *start;
    size_t size; /* 0 while the heap has no memory */
} hp_image;

/* The bytes to copy or save. For a heap in a buffer, the whole buffer does as well. Cannot fail.
 * Constant time. */
hp_image hp_image_of(const hp_heap *heap);

typedef enum hp_verdict {
    HP_REOPENED,
    HP_DAMAGED,     /* or cut short, or at an address with another remainder */
    HP_OTHER_FORMAT /* made by another version, or with another HP_ALIGN */
} hp_verdict;

/* Carries on with an image, whose address must leave the same remainder modulo HP_ALIGN as the
 * original's. Bytes beyond the image become free memory. `source` may be NULL and `lock` all zero.
 * A refused image is not written to, and leaves a heap on which every allocation fails.
 * Linear in the number of blocks. */
hp_verdict hp_reopen(hp_heap *heap, void *memory, size_t size, hp_source *source, void *context,
                     hp_lock lock);

#ifdef __cplusplus
}
#endif
#endif
