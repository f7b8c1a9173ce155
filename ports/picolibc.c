/* Makes the reference heap the malloc of picolibc.
 *
 * Memory comes from sbrk, and libc's own lock guards the heap. picolibc's valloc, pvalloc and
 * reallocarray call these. Link this file as an object, so that libc's own calls reach it too. */
#define _DEFAULT_SOURCE 1
#include <heapproof/heap.h>

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/lock.h>
#include <unistd.h>

_Static_assert(HP_ALIGN >= _Alignof(max_align_t), "this machine needs -DHP_ALIGN=16");

static hp_heap heap;

static void *move_break(intptr_t increment)
{
    return sbrk(increment);
}

static hp_heap *locked_heap(void)
{
    static bool is_started;
    __LIBC_LOCK();
    if (!is_started)
        hp_init_sbrk(&heap, move_break);
    is_started = true;
    return &heap;
}

static void *unlock_with(void *block)
{
    __LIBC_UNLOCK();
    if (block == NULL)
        errno = ENOMEM;
    return block;
}

void *malloc(size_t size)
{
    return unlock_with(hp_malloc(locked_heap(), size));
}

void free(void *block)
{
    hp_free(locked_heap(), block);
    __LIBC_UNLOCK();
}

void cfree(void *block)
{
    free(block);
}

/* Size 0 frees the block, as it does in picolibc. */
void *realloc(void *block, size_t size)
{
    if (block == NULL || size != 0)
        return unlock_with(hp_realloc(locked_heap(), block, size));
    free(block);
    return NULL;
}

/* hp_calloc would zero under the lock, and a compiler would make malloc and memset a calloc. */
void *calloc(size_t count, size_t size)
{
    size_t bytes = size != 0 && count > SIZE_MAX / size ? SIZE_MAX : count * size;
    void *block = unlock_with(hp_malloc(locked_heap(), bytes));
    return block != NULL ? memset(block, 0, bytes) : NULL;
}

static bool is_power_of_two(size_t number)
{
    return number != 0 && (number & (number - 1)) == 0;
}

void *memalign(size_t alignment, size_t size)
{
    if (is_power_of_two(alignment))
        return unlock_with(hp_memalign(locked_heap(), alignment, size));
    errno = EINVAL;
    return NULL;
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **output, size_t alignment, size_t size)
{
    if (!is_power_of_two(alignment / sizeof *output) || alignment % sizeof *output != 0)
        return EINVAL;
    void *block = memalign(alignment, size);
    if (block != NULL)
        *output = block;
    return block != NULL ? 0 : ENOMEM;
}

size_t malloc_usable_size(void *block)
{
    return hp_usable_size(&heap, block);
}

/* Padding would have to stay, and the heap gives back its last block whole. */
int malloc_trim(size_t padding)
{
    hp_heap *locked = locked_heap();
    bool has_shrunk = padding == 0 && hp_trim(locked) != 0;
    __LIBC_UNLOCK();
    return has_shrunk;
}

struct mallinfo mallinfo(void)
{
    hp_stats stats = hp_statistics(locked_heap());
    struct mallinfo info = {.ordblks = stats.free_blocks, .usmblks = hp_usage_of(&heap).peak};
    __LIBC_UNLOCK();
    info.uordblks = stats.live_bytes;
    info.fordblks = stats.free_bytes;
    info.arena = stats.live_bytes + stats.free_bytes;
    return info;
}

void malloc_stats(void)
{
    struct mallinfo info = mallinfo();
    fprintf(stderr, "system bytes = %lu\nin use bytes = %lu\npeak bytes   = %lu\n",
            (unsigned long)info.arena, (unsigned long)info.uordblks, (unsigned long)info.usmblks);
}
