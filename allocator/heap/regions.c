/* Further memory for a heap in a buffer. A region is a grant that the heap did not ask for. */
#include "growth.h"

static bool add_region(hp_heap *heap, uintptr_t start, byte_count bytes)
{
    //@ ghost g_ever_jumped = 1;
    if (!accept_grant(heap, start, bytes))
        return false;
    use_granted(heap);
    return true;
}

bool hp_add_region(hp_heap *heap, void *memory, size_t size)
{
    uintptr_t start = (uintptr_t)memory;
    if (start == 0 || size < HP_MIN_BUFFER || size > HP_MAX_HEAP)
        return false;
    hp_lock_acquire(&heap->lock);
    bool added = heap->grow == NULL && add_region(heap, start, (byte_count)size);
    hp_lock_release(&heap->lock);
    return added;
}
