#include "ranges.h"

#include <heapproof/target.h>

static ranges heap = {.grow = heapproof_grow, .lock = heapproof_lock, .unlock = heapproof_unlock};

const size_t target_alignment = RANGES_GRAIN;

bool target_add_region(void *memory, size_t size)
{
    return ranges_add(&heap, memory, size);
}

void *target_malloc(size_t size)
{
    return ranges_get(&heap, size);
}

void *target_realloc_sized(void *block, size_t old_size, size_t size)
{
    return ranges_resize(&heap, block, old_size, size);
}

void target_free_sized(void *block, size_t size)
{
    ranges_put(&heap, block, size);
}
