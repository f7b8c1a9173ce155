/* The calls that start a heap, and its settings. */
#include "growth.h"

#include <heapproof/fit.h>

void hp_init_source(hp_heap *heap, hp_source *source, void *context)
{
    //@ EMPTY_BINS_LOOP(heap, bin);
    for (uint32_t bin = 0; bin < HP_BINS; bin++) {
        heap->bins[bin] = NO_BLOCK;
    }
    heap->occupied[0] = heap->occupied[1] = 0;
    heap->base = 0;
    heap->top = heap->limit = heap->resume = 0;
    heap->source = source;
    heap->context = context;
    heap->plain_source = NULL;
    heap->source_retired = false;
    heap->lock.acquire = heap->lock.release = NULL;
    heap->lock.context = NULL;
    heap->fit = HP_GOOD_FIT;
    //@ ghost model_reset();
}

void hp_init_sbrk(hp_heap *heap, void *(*sbrk_like)(intptr_t))
{
    hp_init_source(heap, NULL, NULL);
    heap->plain_source = sbrk_like;
}

bool hp_init_buffer(hp_heap *heap, void *memory, size_t size)
{
    hp_init_source(heap, NULL, NULL);
    uintptr_t start = (uintptr_t)memory;
    if (start == 0 || size < padding_at(start) + (MIN_CELLS + 1) * CELL)
        return false;
    settle_at(heap, start, size < HP_MAX_HEAP ? (uint32_t)size : HP_MAX_HEAP);
    use_granted(heap);
    return true;
}

void hp_set_lock(hp_heap *heap, hp_lock lock)
{
    heap->lock = lock;
}

void hp_set_fit(hp_heap *heap, hp_fit fit)
{
    hp_lock_acquire(&heap->lock);
    heap->fit = (uint16_t)fit;
    hp_lock_release(&heap->lock);
}
