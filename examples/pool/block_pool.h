/* Blocks of one size, cut from the caller's memory. */
#ifndef BLOCK_POOL_H
#define BLOCK_POOL_H

#include <stdbool.h>
#include <stddef.h>

typedef struct block_pool block_pool;

/* The handle lives in `memory`. NULL if that is too small for it and one block. */
block_pool *block_pool_create(void *memory, size_t size, size_t block_size);
void *block_pool_take(block_pool *pool);
void block_pool_give(block_pool *pool, void *block);
bool block_pool_is_consistent(const block_pool *pool);

#endif
