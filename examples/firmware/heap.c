/* First fit in a static array of words. heap_config.h sets its size and its hooks. */
#include "heap_config.h"

#include <stddef.h>
#include <stdint.h>

/* One word before each block holds its length in words, that word included, and this flag. */
#define USED 0x80000000U
enum { WORDS = HEAP_BYTES / sizeof(uint32_t) };

static uint32_t heap[WORDS] = {WORDS};

static void merge_free_blocks_from(uint32_t at)
{
    while (at + heap[at] < WORDS && !(heap[at + heap[at]] & USED))
        heap[at] += heap[at + heap[at]];
}

static void *first_fit(uint32_t words)
{
    for (uint32_t at = 0; at < WORDS; at += heap[at] & ~USED) {
        if (heap[at] & USED)
            continue;
        merge_free_blocks_from(at);
        if (heap[at] < words)
            continue;
        if (heap[at] > words)
            heap[at + words] = heap[at] - words;
        heap[at] = words | USED;
        return &heap[at + 1];
    }
    return NULL;
}

void *heap_malloc(size_t size)
{
    if (size == 0 || size > HEAP_BYTES)
        return NULL;
    HEAP_ENTER_CRITICAL();
    void *block = first_fit((size + sizeof(uint32_t) - 1) / sizeof(uint32_t) + 1);
    HEAP_EXIT_CRITICAL();
    return block;
}

void heap_free(void *block)
{
    if (!block)
        return;
    uint32_t *header = (uint32_t *)block - 1;
    HEAP_ENTER_CRITICAL();
    HEAP_ASSERT(*header & USED);
    *header &= ~USED;
    HEAP_EXIT_CRITICAL();
}
