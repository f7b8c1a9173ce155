/* Hands out a buffer from front to back. Nothing is given back. */
#ifndef BUMP_H
#define BUMP_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *next;
    size_t left;
} bump;

/* `alignment` is a power of two. NULL for size 0, or when the buffer is used up. */
static inline void *bump_take(bump *buffer, size_t size, size_t alignment)
{
    size_t padding = -(uintptr_t)buffer->next & (alignment - 1);
    if (size == 0 || padding > buffer->left || size > buffer->left - padding)
        return NULL;
    char *block = buffer->next + padding;
    buffer->next = block + size;
    buffer->left -= padding + size;
    return block;
}

#endif
