/* Counts bytes on top of libc's malloc, so none of its memory comes from heapproof.

   heapproof fuzz tests/targets/silent/libc_wrapper.c --prefix counted_ */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef union {
    size_t size;
    max_align_t alignment;
} header;

size_t counted_bytes;

void *counted_realloc(void *payload, size_t size)
{
    if (size > SIZE_MAX - sizeof(header))
        return NULL;
    header *block = payload ? (header *)payload - 1 : NULL;
    size_t old_size = block ? block->size : 0;
    block = realloc(block, sizeof(header) + size);
    if (!block)
        return NULL;
    counted_bytes += size - old_size;
    block->size = size;
    return block + 1;
}

void *counted_malloc(size_t size)
{
    return counted_realloc(NULL, size);
}

void counted_free(void *payload)
{
    if (!payload)
        return;
    header *block = (header *)payload - 1;
    counted_bytes -= block->size;
    free(block);
}
