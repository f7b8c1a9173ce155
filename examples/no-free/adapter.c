/* An allocator with no free, in one header. What the adapter leaves out is never called.

   heapproof fuzz examples/no-free/adapter.c */
#include "bump.h"

#include <heapproof/target.h>

static bump buffer;

bool target_init(void *memory, size_t size)
{
    buffer = (bump){memory, size};
    return true;
}

void *target_malloc(size_t size)
{
    return bump_take(&buffer, size, sizeof(void *));
}

void *target_memalign(size_t alignment, size_t size)
{
    return bump_take(&buffer, size, alignment < sizeof(void *) ? sizeof(void *) : alignment);
}
