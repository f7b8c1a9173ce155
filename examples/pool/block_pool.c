#include "block_pool.h"

#include <stdint.h>

typedef struct link {
    struct link *next;
} link;

/* Blocks are cut only when needed, so creating a pool takes constant time. */
struct block_pool {
    link *free_blocks;
    size_t stride, capacity, cut, taken;
    char blocks[];
};

block_pool *block_pool_create(void *memory, size_t size, size_t block_size)
{
    size_t skipped = -(uintptr_t)memory % _Alignof(block_pool);
    if (size < skipped + sizeof(block_pool) || block_size == 0 || block_size > SIZE_MAX / 2)
        return NULL;
    size_t stride = (block_size + sizeof(link) - 1) / sizeof(link) * sizeof(link);
    size_t capacity = (size - skipped - sizeof(block_pool)) / stride;
    if (capacity == 0)
        return NULL;
    block_pool *pool = (block_pool *)((char *)memory + skipped);
    *pool = (block_pool){.stride = stride, .capacity = capacity};
    return pool;
}

void *block_pool_take(block_pool *pool)
{
    if (pool->taken == pool->capacity)
        return NULL;
    pool->taken++;
    link *block = pool->free_blocks;
    if (!block)
        return pool->blocks + pool->cut++ * pool->stride;
    pool->free_blocks = block->next;
    return block;
}

void block_pool_give(block_pool *pool, void *block)
{
    if (!block)
        return;
    *(link *)block = (link){pool->free_blocks};
    pool->free_blocks = block;
    pool->taken--;
}

bool block_pool_is_consistent(const block_pool *pool)
{
    size_t blocks = pool->taken;
    for (const link *block = pool->free_blocks; block && blocks <= pool->cut; block = block->next)
        blocks++;
    return blocks == pool->cut;
}
