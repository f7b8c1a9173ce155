/* Slots of one size, under C23's names. Macros give it preconditions, checks and faults. */
#include <assert.h>
#include <errno.h>
#include <stddef.h>
#include <stdint.h>

enum { SLOT = 64, SLOTS = 64 };

static _Alignas(SLOT) char slots[SLOTS][SLOT];
static size_t sizes[SLOTS]; /* plus 1, or 0 while the slot is free */
static size_t spare[4 * SLOTS], spare_count, used;

void *my_malloc(size_t size)
{
#ifdef DEMANDING
    assert(size >= 16 && size <= 48);
    assert(spare_count > 0 || used < SLOTS);
#endif
#ifdef ASSERTS_EARLY
    assert(size != 24);
#endif
    if (size > SLOT || (spare_count == 0 && used == SLOTS)) {
        errno = ENOMEM;
        return NULL;
    }
    size_t slot = spare_count > 0 ? spare[--spare_count] : used++;
    sizes[slot] = size + 1;
    return slots[slot];
}

void *my_aligned_alloc(size_t alignment, size_t size)
{
#ifdef WANTS_A_MULTIPLE
    assert(size % alignment == 0);
#endif
    return alignment > SLOT ? NULL : my_malloc(size);
}

void my_free(void *block)
{
    size_t slot = ((uintptr_t)block - (uintptr_t)slots) / SLOT;
    if (block == NULL)
        return;
#if defined(STOPS_AT_MISUSE)
    assert(slot < SLOTS && sizes[slot] != 0);
#elif defined(IGNORES_MISUSE)
    if (slot >= SLOTS || sizes[slot] == 0)
        return;
#else
    if (slot >= SLOTS) {
        *(char *)block = 1;
        return;
    }
#endif
#ifdef DEMANDING
    assert(slot + 1 + spare_count == used);
#endif
#ifdef CHANGES_ERRNO
    errno = 0;
#endif
    sizes[slot] = 0;
    spare[spare_count++] = slot;
}

void my_free_sized(void *block, size_t size)
{
    size_t expected = sizes[((uintptr_t)block - (uintptr_t)slots) / SLOT] - 1;
#ifdef EXPECTS_THE_SLOTS_SIZE
    expected = SLOT;
#endif
    assert(size == expected);
    my_free(block);
}

void my_free_aligned_sized(void *block, size_t alignment, size_t size)
{
    assert((uintptr_t)block % alignment == 0);
    my_free_sized(block, size);
}
