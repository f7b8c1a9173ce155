/* Keeps every freed block for its own size class, so a full heap may have much that is free.

   heapproof fuzz tests/targets/silent/class_cache.c */
#include "classes.h"

static char arena[256 * 1024];
static size_t used;

static char *fresh_memory(size_t size)
{
    if (size > sizeof arena - used)
        return NULL;
    used += size;
    return &arena[used - size];
}

void *malloc(size_t size)
{
    return take(size);
}

void free(void *payload)
{
    if (payload)
        give((header *)payload - 1);
}

size_t malloc_usable_size(void *payload)
{
    return payload ? room_of((header *)payload - 1) : 0;
}
