/* Reserves 1 GiB of addresses with PROT_NONE, and commits pages with mprotect as it needs them.

   heapproof fuzz tests/targets/silent/reserve_commit.c */
#define _DEFAULT_SOURCE
#include "classes.h"

#include <sys/mman.h>

enum { RESERVED = 1 << 30, PAGE = 4096 };

static char *base = MAP_FAILED;
static size_t used, committed;

static char *fresh_memory(size_t size)
{
    if (base == MAP_FAILED)
        base = mmap(NULL, RESERVED, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (base == MAP_FAILED || size > RESERVED - used)
        return NULL;
    size_t needed = (used + size + PAGE - 1) / PAGE * PAGE;
    if (needed > committed &&
        mprotect(base + committed, needed - committed, PROT_READ | PROT_WRITE))
        return NULL;
    committed = needed;
    used += size;
    return base + used - size;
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
