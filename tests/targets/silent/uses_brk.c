/* Sets the break with brk, after reading it with sbrk(0).

   heapproof fuzz tests/targets/silent/uses_brk.c */
#define _DEFAULT_SOURCE
#include "classes.h"

#include <unistd.h>

static char *fresh_memory(size_t size)
{
    char *start = sbrk(0);
    if (size > UINTPTR_MAX - (uintptr_t)start)
        return NULL;
    return brk(start + size) == 0 ? start : NULL;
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
