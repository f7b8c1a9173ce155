/* An arena with every further call of an adapter. The input's choice plants one fault, or none. */
#include <heapproof/target.h>

#include <stdint.h>
#include <string.h>

enum fault {
    NONE,
    REWINDS_TOO_FAR,
    RESET_KEEPS_A_HEADER,
    RESIZES_ANY_BLOCK,
    FAILED_RESIZE_SCRIBBLES,
    IGNORES_OFFSET,
    REALLOC_FORGETS_ALIGNMENT,
    EXTENDS_TOO_FAR,
    TRUNCATES_A_BLOCK,
    TRUNCATES_PAST_THE_END,
    INSPECTION_SCRIBBLES,
    ARRAY_WRAPS,
    FAULTS,
};

static char *base, *top, *end;

static bool has(enum fault fault)
{
#ifdef FAULT
    return fault == FAULT;
#else
    return heapproof_choice(FAULTS) == fault;
#endif
}

bool target_init(void *memory, size_t size)
{
    base = top = memory;
    end = base + size;
    return true;
}

void *target_memalign_at(size_t alignment, size_t offset, size_t size)
{
    size_t padding = -((uintptr_t)top + (has(IGNORES_OFFSET) ? 0 : offset)) & (alignment - 1);
    size += size == 0;
    if (padding > (size_t)(end - top) || size > (size_t)(end - top) - padding)
        return NULL;
    top += padding + size;
    return top - size;
}

void *target_memalign(size_t alignment, size_t size)
{
    return target_memalign_at(alignment, 0, size);
}

void *target_malloc(size_t size)
{
    return target_memalign(8, size);
}

bool target_resize(void *block, size_t old_size, size_t size)
{
    char *start = block;
    bool is_last = start + old_size == top || has(RESIZES_ANY_BLOCK);
    if (is_last && size <= (size_t)(end - start)) {
        top = start + size;
        return true;
    }
    if (has(FAILED_RESIZE_SCRIBBLES) && old_size > 0)
        ++*start;
    return false;
}

static void *moved(void *block, size_t old_size, size_t alignment, size_t size)
{
    void *copy = target_memalign(alignment, size);
    return copy == NULL ? NULL : memcpy(copy, block, old_size < size ? old_size : size);
}

void *target_realloc_aligned(void *block, size_t old_size, size_t alignment, size_t size)
{
    return moved(block, old_size, has(REALLOC_FORGETS_ALIGNMENT) ? 8 : alignment, size);
}

/* It does not know the old size, so it can only make a new block. */
void *target_reallocarray(void *block, size_t count, size_t size)
{
    bool wraps = __builtin_mul_overflow(count, size, &size) && !has(ARRAY_WRAPS);
    return block != NULL || wraps ? NULL : target_malloc(size);
}

void *target_mark(void)
{
    return top;
}

void target_rewind(void *mark)
{
    top = (char *)mark - (has(REWINDS_TOO_FAR) ? ((char *)mark - base) % 8 : 0);
}

void target_reset(void)
{
    base += has(RESET_KEEPS_A_HEADER) && end - base >= 64 ? 64 : 0;
    top = base;
}

void target_extend(size_t bytes)
{
    end += bytes + (has(EXTENDS_TOO_FAR) ? 8 : 0);
}

void *target_truncate(void)
{
    end = top - (has(TRUNCATES_A_BLOCK) && top > base);
    return has(TRUNCATES_PAST_THE_END) ? end + (1 << 30) : end;
}

void target_inspect(void)
{
    if (has(INSPECTION_SCRIBBLES) && top > base)
        top[-1]++;
}
