/* A backing that starts its blocks where the test says, always moves them, and keeps count.
   ASan guards both ends of each block. */
#ifndef TESTS_FAMILY_SCRIPTED_BACKING_H
#define TESTS_FAMILY_SCRIPTED_BACKING_H

#include "counting_lock.h"

#include <errno.h>
#include <heapproof/aligned.h>
#include <malloc.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>

enum way { OVER_ALLOCATION, POSIX_MEMALIGN, MEMALIGN, WAYS };
enum { SKEWS = 128, LARGEST_LENT = 1 << 20 };

struct script {
    size_t skew;       /* of the next block from malloc or realloc, past a multiple of SKEWS */
    unsigned refused;  /* the number of the one request to refuse, from 1 */
    unsigned requests; /* so far */
    unsigned live;
    enum way last_way;
    size_t last_size;
    char *last_start;
    struct counter lock;
};

static void *lend(struct script *script, enum way way, size_t skew, size_t size)
{
    assert_true(script->lock.is_held);
    assert_int_not_equal(size, 0);
    script->last_way = way;
    script->last_size = size;
    if (++script->requests == script->refused || size > LARGEST_LENT)
        return NULL;
    /* The dirt differs from block to block, so a test can tell whose it sees. */
    char *piece = memset(memalign(SKEWS, skew + size), (int)script->requests, skew + size);
    ASAN_POISON_MEMORY_REGION(piece, skew);
    script->live++;
    return script->last_start = piece + skew;
}

static void *scripted_malloc(void *script, size_t size)
{
    return lend(script, OVER_ALLOCATION, ((struct script *)script)->skew, size);
}

static void *scripted_memalign(void *script, size_t alignment, size_t size)
{
    return lend(script, MEMALIGN, alignment, size);
}

static int scripted_posix_memalign(void *script, void **output, size_t alignment, size_t size)
{
    void *block = lend(script, POSIX_MEMALIGN, alignment, size);
    *output = block != NULL ? block : script; /* a failure may leave anything there */
    return block != NULL ? 0 : ENOMEM;
}

static size_t scripted_usable_size(__attribute__((unused)) void *script, void *block)
{
    size_t skew = (uintptr_t)block % SKEWS;
    return malloc_usable_size((char *)block - skew) - skew;
}

static void scripted_free(void *context, void *block)
{
    struct script *script = context;
    assert_true(script->lock.is_held);
    assert_non_null(block);
    script->live--;
    free((char *)block - (uintptr_t)block % SKEWS);
}

static void *scripted_realloc(void *script, void *block, size_t size)
{
    size_t old_size = scripted_usable_size(script, block);
    void *moved = scripted_malloc(script, size);
    if (moved != NULL) {
        memcpy(moved, block, old_size < size ? old_size : size);
        scripted_free(script, block);
    }
    return moved;
}

/* With posix_memalign it has memalign too, which must then go unused. */
static hp_backing scripted_backing(struct script *script, enum way way, bool tells_size)
{
    *script = (struct script){0};
    return (hp_backing){
        .malloc = scripted_malloc,
        .realloc = scripted_realloc,
        .free = scripted_free,
        .posix_memalign = way == POSIX_MEMALIGN ? scripted_posix_memalign : NULL,
        .memalign = way != OVER_ALLOCATION ? scripted_memalign : NULL,
        .usable_size = tells_size ? scripted_usable_size : NULL,
        .context = script,
    };
}

#endif
