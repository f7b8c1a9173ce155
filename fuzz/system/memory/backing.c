/* libc's malloc as one more source, for targets that wrap it or take their pools from it. */
#include "system/system.h"

#include "system/memory/access.h"

#include <stdlib.h>
#include <string.h>

enum { MALLOC_ALIGNMENT = 16 };

void *simulated_memalign(size_t alignment, size_t size)
{
    if ((alignment & (alignment - 1)) != 0) {
        fail_with(EINVAL);
        return NULL;
    }
    alignment = alignment < MALLOC_ALIGNMENT ? MALLOC_ALIGNMENT : alignment;
    return request_piece(alignment, size, false);
}

int simulated_posix_memalign(void **block, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0)
        return EINVAL;
    void *piece = simulated_memalign(alignment, size);
    if (piece == NULL)
        return ENOMEM;
    *block = piece;
    return 0;
}

void *simulated_malloc(size_t size)
{
    return simulated_memalign(MALLOC_ALIGNMENT, size);
}

void *simulated_calloc(size_t count, size_t size)
{
    size_t product;
    bool wraps = __builtin_mul_overflow(count, size, &product);
    return request_piece(MALLOC_ALIGNMENT, wraps ? SIZE_MAX : product, true);
}

/* What libc allocated on the target's behalf, as asprintf does, is not simulated. */
void simulated_free(void *block)
{
    if (space_contains(&current_system->space, (uintptr_t)block))
        release_piece((uintptr_t)block);
    else
        free(block);
}

size_t simulated_malloc_usable_size(void *block)
{
    return piece_size((uintptr_t)block);
}

void *simulated_realloc(void *block, size_t size)
{
    if (block != NULL && !space_contains(&current_system->space, (uintptr_t)block))
        return realloc(block, size);
    if (block != NULL && size == 0) {
        simulated_free(block);
        return NULL;
    }
    void *moved = simulated_malloc(size);
    if (moved != NULL && block != NULL) {
        size_t old_size = piece_size((uintptr_t)block);
        simulated_unpoison_region((uintptr_t)block, old_size);
        simulated_memcpy(moved, block, old_size < size ? old_size : size);
        simulated_free(block);
    }
    return moved;
}

void *simulated_reallocarray(void *block, size_t count, size_t size)
{
    size_t product;
    return simulated_realloc(block,
                             __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product);
}

void *simulated_valloc(size_t size)
{
    return simulated_memalign(page_size(current_system, true), size);
}

void *simulated_pvalloc(size_t size)
{
    size_t whole = round_up(size, page_size(current_system, true));
    return simulated_valloc(whole < size ? SIZE_MAX : whole);
}

char *simulated_strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = simulated_calloc(length + 1, 1);
    return copy == NULL ? NULL : memcpy(copy, text, length);
}

char *simulated_strdup(const char *text)
{
    return simulated_strndup(text, SIZE_MAX);
}
