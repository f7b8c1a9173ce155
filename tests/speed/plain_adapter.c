/* The reference heap without the rules that its own adapter adds. */
#include <heapproof/heap.h>
#include <heapproof/target.h>

#include <unistd.h>

const size_t target_alignment = HP_ALIGN;

static hp_heap heap;

bool target_start(void)
{
    if (heapproof_choice(2) == 0) {
        hp_init_sbrk(&heap, sbrk);
        return true;
    }
    size_t size;
    void *memory = heapproof_pool(&size);
    return hp_init_buffer(&heap, memory, size);
}

void *target_malloc(size_t size)
{
    return hp_malloc(&heap, size);
}

void *target_calloc(size_t count, size_t size)
{
    return hp_calloc(&heap, count, size);
}

void *target_realloc(void *block, size_t size)
{
    return hp_realloc(&heap, block, size);
}

void *target_memalign(size_t alignment, size_t size)
{
    return hp_memalign(&heap, alignment, size);
}

void target_free(void *block)
{
    hp_free(&heap, block);
}

void target_trim(void)
{
    hp_trim(&heap);
}
