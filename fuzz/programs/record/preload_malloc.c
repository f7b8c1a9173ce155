/* libc's allocation functions: each logs its call, and leaves the work to the next library. */
#include "programs/record/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void *(*memalign)(size_t, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    void *(*valloc)(size_t);
    void *(*pvalloc)(size_t);
    void (*free)(void *);
} next;

/* Above 1, an allocator is calling itself, as a calloc may call malloc. */
static _Thread_local unsigned depth;

static void enter(void)
{
    if (depth++ > 0 || next.free != NULL)
        return;
    next.malloc = dlsym(RTLD_NEXT, "malloc");
    next.calloc = dlsym(RTLD_NEXT, "calloc");
    next.realloc = dlsym(RTLD_NEXT, "realloc");
    next.memalign = dlsym(RTLD_NEXT, "memalign");
    next.posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
    next.aligned_alloc = dlsym(RTLD_NEXT, "aligned_alloc");
    next.valloc = dlsym(RTLD_NEXT, "valloc");
    next.pvalloc = dlsym(RTLD_NEXT, "pvalloc");
    next.free = dlsym(RTLD_NEXT, "free");
}

static void *leave_with(void *block, enum op op, size_t size, size_t extra)
{
    if (block != NULL && depth == 1)
        log_event(op, block, size, extra);
    depth--;
    return block;
}

/* dlsym may itself allocate, and copes with NULL. */
EXPORTED void *malloc(size_t size)
{
    enter();
    return leave_with(next.malloc == NULL ? NULL : next.malloc(size), OP_MALLOC, size, 0);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    enter();
    void *block = next.calloc == NULL ? NULL : next.calloc(count, size);
    return leave_with(block, OP_CALLOC, size, count);
}

EXPORTED void *realloc(void *old, size_t size)
{
    enter();
    uint32_t surrender = old != NULL && depth == 1 ? log_event(EVENT_SURRENDER, old, 0, 0) : 0;
    void *block = next.realloc(old, size);
    if (depth == 1)
        log_event(OP_REALLOC, block, size, surrender);
    depth--;
    return block;
}

EXPORTED void *reallocarray(void *old, size_t count, size_t size)
{
    size_t product;
    if (!__builtin_mul_overflow(count, size, &product))
        return realloc(old, product);
    errno = ENOMEM;
    return NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    enter();
    return leave_with(next.memalign(alignment, size), OP_MEMALIGN, size, alignment);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    enter();
    return leave_with(next.aligned_alloc(alignment, size), OP_ALIGNED_ALLOC, size, alignment);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    enter();
    int error = next.posix_memalign(block, alignment, size);
    leave_with(error == 0 ? *block : NULL, OP_POSIX_MEMALIGN, size, alignment);
    return error;
}

EXPORTED void *valloc(size_t size)
{
    enter();
    return leave_with(next.valloc(size), OP_MEMALIGN, size, (size_t)getpagesize());
}

EXPORTED void *pvalloc(size_t size)
{
    size_t page = (size_t)getpagesize();
    enter();
    return leave_with(next.pvalloc(size), OP_MEMALIGN, (size + page - 1) / page * page, page);
}

EXPORTED void free(void *block)
{
    enter();
    if (block != NULL && depth == 1)
        log_event(OP_FREE, block, 0, 0);
    if (next.free != NULL)
        next.free(block);
    depth--;
}

/* gcc's AddressSanitizer would refuse to start behind a preloaded library. */
EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
