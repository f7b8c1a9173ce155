/* Holds back the last 256 blocks that were freed, however large they are.

   heapproof fuzz tests/targets/silent/count_quarantine.c */
#define _DEFAULT_SOURCE
#include "classes_on_sbrk.h"

enum { HELD_BLOCKS = 256 };

static header *held[HELD_BLOCKS];
static unsigned oldest;

void *malloc(size_t size)
{
    return take(size);
}

void free(void *payload)
{
    if (!payload)
        return;
    if (held[oldest])
        give(held[oldest]);
    held[oldest] = (header *)payload - 1;
    oldest = (oldest + 1) % HELD_BLOCKS;
}
