/* Makes the reference heap the malloc of newlib and of newlib-nano.
 *
 * newlib's own code, such as strdup and stdio, calls these reentrant functions directly, and its
 * malloc, free and the rest only forward to them. Memory comes from _sbrk, and __malloc_lock
 * guards the heap. Link this file as an object: a linker would pass over it in an archive. */
#define _DEFAULT_SOURCE 1
#include <heapproof/heap.h>

#include <errno.h>
#include <malloc.h>
#include <reent.h>
#include <stdio.h>
#include <string.h>

_Static_assert(HP_ALIGN >= _Alignof(max_align_t), "this machine needs -DHP_ALIGN=16");

int posix_memalign(void **output, size_t alignment, size_t size);

static hp_heap heap;
static bool is_started;

static void *move_break(intptr_t increment)
{
    return _sbrk_r(_REENT, increment);
}

static void lock(struct _reent *thread)
{
    __malloc_lock(thread);
    if (!is_started)
        hp_init_sbrk(&heap, move_break);
    is_started = true;
}

static void *unlock_with(struct _reent *thread, void *block)
{
    __malloc_unlock(thread);
    if (block == NULL)
        thread->_errno = ENOMEM;
    return block;
}

void *_malloc_r(struct _reent *thread, size_t size)
{
    lock(thread);
    return unlock_with(thread, hp_malloc(&heap, size));
}

void _free_r(struct _reent *thread, void *block)
{
    lock(thread);
    hp_free(&heap, block);
    __malloc_unlock(thread);
}

void *_realloc_r(struct _reent *thread, void *block, size_t size)
{
    lock(thread);
    return unlock_with(thread, hp_realloc(&heap, block, size));
}

/* hp_calloc would zero the block while the lock is held. */
void *_calloc_r(struct _reent *thread, size_t count, size_t size)
{
    size_t bytes = 0;
    void *block = _malloc_r(thread, __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
    return block != NULL ? memset(block, 0, bytes) : NULL;
}

void *_memalign_r(struct _reent *thread, size_t alignment, size_t size)
{
    if (__builtin_popcountl(alignment) != 1) {
        thread->_errno = EINVAL;
        return NULL;
    }
    lock(thread);
    return unlock_with(thread, hp_memalign(&heap, alignment, size));
}

/* newlib's aligned_alloc calls this, and newlib does not define it. */
int posix_memalign(void **output, size_t alignment, size_t size)
{
    void *block = alignment >= sizeof block ? _memalign_r(_REENT, alignment, size) : NULL;
    if (block == NULL)
        return alignment >= sizeof block && _REENT->_errno == ENOMEM ? ENOMEM : EINVAL;
    *output = block;
    return 0;
}

size_t _malloc_usable_size_r(struct _reent *thread, void *block)
{
    (void)thread;
    return hp_usable_size(&heap, block);
}

/* The heap gives back the whole of its last block, so it cannot keep any padding. */
int _malloc_trim_r(struct _reent *thread, size_t padding)
{
    lock(thread);
    size_t returned = padding == 0 ? hp_trim(&heap) : 0;
    __malloc_unlock(thread);
    return returned != 0;
}

struct mallinfo _mallinfo_r(struct _reent *thread)
{
    lock(thread);
    hp_stats stats = hp_statistics(&heap);
    size_t peak = hp_usage_of(&heap).peak;
    __malloc_unlock(thread);
    return (struct mallinfo){.arena = stats.live_bytes + stats.free_bytes,
                             .ordblks = stats.free_blocks,
                             .usmblks = peak,
                             .uordblks = stats.live_bytes,
                             .fordblks = stats.free_bytes};
}

void _malloc_stats_r(struct _reent *thread)
{
    struct mallinfo info = _mallinfo_r(thread);
    fiprintf(stderr, "system bytes = %lu\nin use bytes = %lu\npeak bytes   = %lu\n",
             (unsigned long)info.arena, (unsigned long)info.uordblks, (unsigned long)info.usmblks);
}

/* There is nothing to tune. newlib's would bring newlib's malloc with it. */
int _mallopt_r(struct _reent *thread, int option, int value)
{
    (void)thread, (void)option, (void)value;
    return 0;
}
