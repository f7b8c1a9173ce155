/* The hooks that a heap may be given. */
#include <heapproof/heap.h>

void hp_set_lock(hp_heap *heap, hp_lock lock)
{
    heap->lock = lock;
}

void hp_set_misuse_hook(hp_heap *heap, hp_misuse_hook *hook)
{
    heap->on_misuse = hook;
}
