#include "large.h"

/* Just below the payload, in the first page of the mapping. */
struct mapping {
    _Alignas(HP_ALIGN) struct mapping *next;
    size_t length, alignment;
};

enum { BUCKETS = 2039 }; /* a prime, since mappings of one size lie evenly apart */

struct lock large_lock = UNLOCKED;
_Atomic size_t largest_unmapped;

static struct mapping *buckets[BUCKETS];
static struct large_usage usage;

/* Where the table points to this payload's mapping, or where it would. */
static struct mapping **place_of(const void *payload)
{
    struct mapping **place = &buckets[(uintptr_t)payload / (4 * KIB) % BUCKETS];
    while (*place != NULL && (const void *)(*place + 1) != payload)
        place = &(*place)->next;
    return place;
}

static void *enter(uintptr_t payload, size_t length, size_t alignment)
{
    struct mapping *mapping = (struct mapping *)payload - 1;
    *mapping = (struct mapping){NULL, length, alignment};
    lock(&large_lock);
    *place_of(mapping + 1) = mapping;
    usage.blocks++;
    usage.bytes += length;
    usage.most_blocks = larger(usage.most_blocks, usage.blocks);
    usage.most_bytes = larger(usage.most_bytes, usage.bytes);
    unlock(&large_lock);
    return mapping + 1;
}

static struct mapping *withdraw(const void *pointer)
{
    lock(&large_lock);
    struct mapping **place = place_of(pointer), *mapping = *place;
    if (mapping != NULL) {
        *place = mapping->next;
        usage.blocks--;
        usage.bytes -= mapping->length;
    }
    unlock(&large_lock);
    return mapping;
}

static uintptr_t start_of(const struct mapping *mapping)
{
    return round_down((uintptr_t)mapping, page_size());
}

void *large_take(size_t size, size_t alignment)
{
    size = larger(size, 1);
    size_t length = round_up(size + larger(alignment, sizeof(struct mapping)), page_size());
    uintptr_t first = length < size ? 0 : map_pages(length);
    if (first == 0)
        return NULL;
    uintptr_t payload = round_up(first + sizeof(struct mapping), alignment);
    uintptr_t start = start_of((struct mapping *)payload - 1);
    uintptr_t end = round_up(payload + size, page_size());
    unmap_pages(first, start - first);
    unmap_pages(end, first + length - end);
    return enter(payload, end - start, alignment);
}

bool large_give(void *pointer)
{
    const struct mapping *mapping = withdraw(pointer);
    if (mapping == NULL)
        return false;
    uintptr_t start = start_of(mapping);
    size_t length = mapping->length;
    size_t limit = length + mapping->alignment; /* so that the same request falls below it */
    if (limit > least_large() && limit <= tuning.most_large)
        atomic_store_explicit(&largest_unmapped, limit, memory_order_relaxed);
    /* Unmapping fails if it would split a mapping in a process that has too many. */
    if (!unmap_pages(start, length))
        discard_pages(start, start + length);
    return true;
}

size_t large_usable_size(const void *pointer)
{
    lock(&large_lock);
    const struct mapping *mapping = *place_of(pointer);
    size_t usable = mapping == NULL ? 0 : start_of(mapping) + mapping->length - (uintptr_t)pointer;
    unlock(&large_lock);
    return usable;
}

void *large_resize(void *payload, size_t size)
{
    const struct mapping *mapping = withdraw(payload);
    uintptr_t start = start_of(mapping);
    size_t offset = (uintptr_t)payload - start, had = mapping->length;
    size_t alignment = mapping->alignment;
    size_t length = round_up(offset + size, page_size());
    uintptr_t moved = remap_pages(start, had, length);
    if (moved != 0)
        return enter(moved + offset, length, HP_ALIGN);
    enter((uintptr_t)payload, had, alignment);
    return NULL;
}

struct large_usage large_usage(void)
{
    lock(&large_lock);
    struct large_usage now = usage;
    unlock(&large_lock);
    return now;
}
