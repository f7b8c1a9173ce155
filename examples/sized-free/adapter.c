/* A free that takes the size, and a grow callback. heapproof remembers each block's size, and
   decides when the callback fails.

   heapproof fuzz examples/sized-free/adapter.c examples/sized-free/small_objects.c */
#include "small_objects.h"

#include <heapproof/target.h>

static small_objects objects = {.get_chunk = heapproof_grow};

const size_t target_alignment = SMALL_STEP;

void *target_malloc(size_t size)
{
    return small_new(&objects, size);
}

void target_free_sized(void *block, size_t size)
{
    small_delete(&objects, block, size);
}
