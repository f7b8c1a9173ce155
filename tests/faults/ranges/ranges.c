/* One list of free ranges in address order, first fit, fed by regions and a grow callback. */
#include "ranges.h"

#include <stdint.h>
#include <string.h>

typedef struct range {
    struct range *next;
    size_t size;
} range;

enum { GROW_STEP = 2048 };
#define MAX_REQUEST (SIZE_MAX / 2)

static size_t in_grains(size_t size)
{
    return (size + RANGES_GRAIN - 1) & ~(RANGES_GRAIN - 1);
}

static bool touches(const range *lower, const range *upper)
{
    return (uintptr_t)lower + lower->size == (uintptr_t)upper;
}

static void merge_with_next(range *r)
{
    if (r->next && touches(r, r->next)) {
        r->size += r->next->size;
        r->next = r->next->next;
    }
}

static void insert(ranges *heap, void *start, size_t size)
{
    range *added = start, *lower = NULL, **link = &heap->first;
    while (*link && (uintptr_t)*link < (uintptr_t)added) {
        lower = *link;
        link = &lower->next;
    }
    *added = (range){*link, size};
    *link = added;
    merge_with_next(added);
    if (lower)
        merge_with_next(lower);
}

/* Cuts from the end of a range, which leaves its link in place. */
static void *first_fit(ranges *heap, size_t size)
{
    for (range **link = &heap->first; *link; link = &(*link)->next) {
        range *r = *link;
        if (r->size < size)
            continue;
        r->size -= size;
        if (r->size == 0)
            *link = r->next;
        return (char *)r + r->size;
    }
    return NULL;
}

static bool refill(ranges *heap, size_t size)
{
    size_t asked = size < GROW_STEP ? GROW_STEP : size;
    void *memory = heap->grow(asked);
    if (!memory && asked > size) {
        asked = size;
        memory = heap->grow(asked);
    }
    if (memory)
        insert(heap, memory, asked);
    return memory != NULL;
}

bool ranges_add(ranges *heap, void *memory, size_t size)
{
    size_t skipped = -(uintptr_t)memory % RANGES_GRAIN;
    if (size < skipped + RANGES_GRAIN)
        return false;
    heap->lock();
    insert(heap, (char *)memory + skipped, (size - skipped) & ~(RANGES_GRAIN - 1));
    heap->unlock();
    return true;
}

void *ranges_get(ranges *heap, size_t size)
{
    if (size == 0 || size > MAX_REQUEST)
        return NULL;
    size = in_grains(size);
    heap->lock();
    void *block = first_fit(heap, size);
    if (!block && refill(heap, size))
        block = first_fit(heap, size);
    heap->unlock();
    return block;
}

void ranges_put(ranges *heap, void *block, size_t size)
{
    if (!block)
        return;
    heap->lock();
    insert(heap, block, in_grains(size));
    heap->unlock();
}

void *ranges_resize(ranges *heap, void *block, size_t old_size, size_t size)
{
    if (!block)
        return ranges_get(heap, size);
    if (size <= old_size) {
        size_t kept = in_grains(size), spare = in_grains(old_size) - kept;
        if (spare)
            ranges_put(heap, (char *)block + kept, spare);
        return size ? block : NULL;
    }
    void *moved = ranges_get(heap, size);
    if (moved) {
        memcpy(moved, block, old_size);
        ranges_put(heap, block, old_size);
    }
    return moved;
}
