/* The reference heap, on sbrk or in a buffer as the input chooses. */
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

size_t target_malloc_usable_size(void *block)
{
    return hp_usable_size(&heap, block);
}

void target_free(void *block)
{
    hp_free(&heap, block);
}

void target_trim(void)
{
    hp_trim(&heap);
}

bool target_check(void)
{
    return hp_check(&heap);
}
