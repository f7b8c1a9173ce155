/* A handle and a pool. heapproof picks the pool's address and size, and here the block size too.

   heapproof fuzz examples/pool/adapter.c examples/pool/block_pool.c */
#include "block_pool.h"

#include <heapproof/target.h>

static block_pool *pool;
static size_t block_size;

bool target_init(void *memory, size_t size)
{
    block_size = 256 - heapproof_choice(256);
    pool = block_pool_create(memory, size, block_size);
    return pool != NULL;
}

void *target_malloc(size_t size)
{
    return size <= block_size ? block_pool_take(pool) : NULL;
}

void target_free(void *block)
{
    block_pool_give(pool, block);
}

bool target_check(void)
{
    return block_pool_is_consistent(pool);
}
