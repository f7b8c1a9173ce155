/* memcpy and memset, for which freestanding C has no header. Their contracts are assumed. */
#ifndef HEAPPROOF_BUDDY_CHARS_H
#define HEAPPROOF_BUDDY_CHARS_H

#include <stddef.h>

void *memcpy(void *to, const void *from, size_t count);
void *memset(void *to, int value, size_t count);

static inline void copy_chars(char *memory, size_t to, size_t from, size_t count)
{
    memcpy(memory + to, memory + from, count);
}

static inline void zero_chars(char *to, size_t count)
{
    memset(to, 0, count);
}

#endif
