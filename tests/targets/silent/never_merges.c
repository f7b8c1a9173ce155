/* Best fit that splits blocks and never merges them, so its heap only gets more fragmented.

   heapproof fuzz tests/targets/silent/never_merges.c */
#include <heapproof/target.h>
#include <stdint.h>

typedef struct header {
    struct header *next;
    size_t units; /* this one included */
} header;

enum { CHUNK_UNITS = 256 };

static header *free_list;

void target_free(void *block)
{
    if (!block)
        return;
    header *freed = (header *)block - 1;
    freed->next = free_list;
    free_list = freed;
}

static header *unlink_best_fit(size_t units)
{
    header **best = NULL;
    for (header **link = &free_list; *link; link = &(*link)->next)
        if ((*link)->units >= units && (!best || (*link)->units < (*best)->units))
            best = link;
    if (!best)
        return NULL;
    header *block = *best;
    *best = block->next;
    return block;
}

void *target_malloc(size_t size)
{
    if (size == 0 || size > SIZE_MAX / 2)
        return NULL;
    size_t units = (size - 1) / sizeof(header) + 2;
    header *block = unlink_best_fit(units);
    if (!block) {
        size_t chunk = units < CHUNK_UNITS ? CHUNK_UNITS : units;
        block = heapproof_grow(chunk * sizeof(header));
        if (!block)
            return NULL;
        block->units = chunk;
    }
    if (block->units > units + 1) {
        block[units].units = block->units - units;
        target_free(&block[units + 1]);
        block->units = units;
    }
    return block + 1;
}
