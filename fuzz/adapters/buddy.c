/* The buddy allocator, with rules for what it promises beyond malloc (docs/family.md). */
#include "adapter.h"

#include <heapproof/buddy.h>

const size_t target_alignment = HP_BUDDY_UNIT;

static hp_buddy buddy;

#if RULES_APPLY
#define CHECKED(call) checked_##call
#include "buddy_rules.h"
#else
#define CHECKED(call) hp_buddy_##call
#endif

bool target_init(void *memory, size_t size)
{
    bool accepted = CHECKED(init)(&buddy, memory, size);
#ifndef HEAPPROOF_UNCHECKED
    hp_buddy_set_lock(&buddy, harness_lock());
#endif
    return accepted;
}

void *target_malloc(size_t size)
{
    return CHECKED(malloc)(&buddy, size);
}

void *target_calloc(size_t count, size_t size)
{
    return CHECKED(calloc)(&buddy, count, size);
}

void *target_realloc(void *block, size_t size)
{
    return CHECKED(realloc)(&buddy, block, size);
}

void *target_memalign(size_t alignment, size_t size)
{
    return CHECKED(memalign)(&buddy, alignment, size);
}

void target_free(void *block)
{
    CHECKED(free)(&buddy, block);
}

size_t target_malloc_usable_size(void *block)
{
    return hp_buddy_usable_size(&buddy, block);
}

bool target_check(void)
{
    return CHECKED(check)(&buddy);
}
