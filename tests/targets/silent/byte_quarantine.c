/* Holds back the last 256 KiB that were freed, so the heap grows for a long time and then stops.

   heapproof fuzz tests/targets/silent/byte_quarantine.c */
#define _DEFAULT_SOURCE
#include "classes_on_sbrk.h"

enum { HELD_LIMIT = 256 * 1024 };

static header *oldest, **after_newest = &oldest;
static size_t held;

void *malloc(size_t size)
{
    return take(size);
}

void free(void *payload)
{
    if (!payload)
        return;
    header *block = (header *)payload - 1;
    block->next = NULL;
    *after_newest = block;
    after_newest = &block->next;
    held += room_of(block);
    while (oldest && held > HELD_LIMIT) {
        block = oldest;
        oldest = block->next;
        held -= room_of(block);
        give(block);
    }
    if (!oldest)
        after_newest = &oldest;
}
