#include "pool.h"

#include <heapproof/target.h>

static pool *heap;

const size_t target_alignment = 8;

bool target_init(void *memory, size_t size)
{
    heap = pool_create(memory, size);
    return heap != NULL;
}

void *target_malloc(size_t size)
{
    return pool_take(heap, size);
}

void *target_memalign(size_t alignment, size_t size)
{
    return pool_take_aligned(heap, size, alignment);
}

void *target_realloc(void *block, size_t size)
{
    return pool_resize(heap, block, size);
}

void target_free(void *block)
{
    pool_give(heap, block);
}

size_t target_malloc_usable_size(void *block)
{
    return pool_room(block);
}

bool target_check(void)
{
    return pool_errors(heap) == 0;
}

void pool_lock_hook(void)
{
    heapproof_lock();
}

void pool_unlock_hook(void)
{
    heapproof_unlock();
}
