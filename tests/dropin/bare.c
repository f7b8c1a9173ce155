/* The reference heap on sbrk under libc's names, with nothing around it: for one thread only. */
#include <heapproof/heap.h>

#include <errno.h>
#include <unistd.h>

static hp_heap the_heap;

static hp_heap *heap(void)
{
    static bool ready;
    if (!ready)
        hp_init_sbrk(&the_heap, sbrk);
    ready = true;
    return &the_heap;
}

#pragma GCC visibility push(default)

void *malloc(size_t size)
{
    return hp_malloc(heap(), size);
}

void free(void *block)
{
    hp_free(&the_heap, block);
}

void *calloc(size_t count, size_t size)
{
    return hp_calloc(heap(), count, size);
}

void *realloc(void *block, size_t size)
{
    return hp_realloc(heap(), block, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return hp_memalign(heap(), alignment, size);
}

void *memalign(size_t alignment, size_t size)
{
    return hp_memalign(heap(), alignment, size);
}

int posix_memalign(void **output, size_t alignment, size_t size)
{
    *output = hp_memalign(heap(), alignment, size);
    return *output == NULL ? ENOMEM : 0;
}

size_t malloc_usable_size(void *block)
{
    return hp_usable_size(&the_heap, block);
}
