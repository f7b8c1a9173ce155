/* Frees nothing until the last live block goes, and then everything.

   heapproof fuzz tests/targets/silent/resetting_arena.c */
#include <heapproof/target.h>
#include <stdint.h>

static char *pool;
static size_t capacity, used, live;

bool target_init(void *memory, size_t size)
{
    pool = memory;
    capacity = size;
    return true;
}

void *target_malloc(size_t size)
{
    size_t start = used + -(uintptr_t)(pool + used) % sizeof(void *);
    if (size == 0 || start > capacity || size > capacity - start)
        return NULL;
    used = start + size;
    live++;
    return pool + start;
}

void target_free(void *block)
{
    if (block && --live == 0)
        used = 0;
}
