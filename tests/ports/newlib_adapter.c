#include "host/reent.h"

#include <heapproof/target.h>
#include <stdlib.h>
#include <unistd.h>

struct _reent only_thread;

void *_sbrk_r(struct _reent *thread, ptrdiff_t increment)
{
    return (void)thread, sbrk(increment);
}

void __malloc_lock(struct _reent *thread)
{
    (void)thread, heapproof_lock();
}

void __malloc_unlock(struct _reent *thread)
{
    (void)thread, heapproof_unlock();
}

void *target_malloc(size_t size)
{
    return _malloc_r(_REENT, size);
}

void *target_calloc(size_t count, size_t size)
{
    return _calloc_r(_REENT, count, size);
}

void *target_realloc(void *block, size_t size)
{
    return _realloc_r(_REENT, block, size);
}

int target_posix_memalign(void **output, size_t alignment, size_t size)
{
    return posix_memalign(output, alignment, size);
}

void target_free(void *block)
{
    _free_r(_REENT, block);
}

void target_trim(void)
{
    _malloc_trim_r(_REENT, 0);
}
