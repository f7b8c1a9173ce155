/* A handle and a pool, under names that say nothing. Its init trusts the pool's size. */
#include "lists.h"

struct lists *larder_stock(void *memory, size_t bytes)
{
    lists_start(memory, (char *)memory + 1024, bytes - 1024);
    return memory;
}

void *larder_slice(struct lists *larder, size_t bytes)
{
    return lists_take(larder, bytes);
}

void larder_shelve(struct lists *larder, void *slice)
{
    lists_give(larder, slice);
}
