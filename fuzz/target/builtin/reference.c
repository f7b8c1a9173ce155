/* The reference heap. The input chooses a buffer or a source, and how that source misbehaves. */
#include "reference.h"

RULES_BEGIN

const size_t target_alignment = HP_ALIGN;

hp_heap reference_heap;

static void *source_with_context(void *context, intptr_t increment)
{
    expect(context == &supply, "the source got another context than its own");
    return watched_sbrk(increment);
}

static bool start_in_buffer(void)
{
    size_t size;
    void *memory = heapproof_pool(&size);
    supply = (struct supply){.is_buffer = true, .start = (uintptr_t)memory};
    supply.end = supply.start + (size < HP_MAX_HEAP ? size : HP_MAX_HEAP);
    size_t padding = -(supply.start + HEADER) % HP_ALIGN;
    expect(!hp_init_buffer(&reference_heap, NULL, size), "init accepted NULL as a buffer");
    bool accepted = hp_init_buffer(&reference_heap, memory, size);
    expect(accepted == (size >= padding + SMALLEST_BLOCK + HEADER),
           "init must accept a buffer exactly when one block fits");
    return accepted;
}

bool target_start(void)
{
    unsigned choice = heapproof_choice(256);
    /* Init must not count on a zeroed struct. */
    __builtin_memset(&reference_heap, 1, sizeof reference_heap);
    if (choice % 2 == 1)
        return start_in_buffer();
    if (choice / 2 % 2 == 1) {
        supply.mischief = (enum mischief)(choice / 4 % MISCHIEF_KINDS);
        hp_init_source(&reference_heap, source_with_context, &supply);
    } else {
        hp_init_sbrk(&reference_heap, watched_sbrk);
    }
    return true;
}

void *target_malloc(size_t size)
{
    size_t wanted = begin_allocation(size, 1);
    return end_allocation(hp_malloc(&reference_heap, size), size, wanted);
}

void *target_calloc(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    size_t wanted = begin_allocation(total, 1);
    return end_allocation(hp_calloc(&reference_heap, count, size), total, wanted);
}

void *target_memalign(size_t alignment, size_t size)
{
    size_t wanted = begin_allocation(size, alignment);
    expect(hp_memalign(&reference_heap, alignment / 2 * 3, size) == NULL,
           "memalign accepted an alignment that is no power of two");
    return end_allocation(hp_memalign(&reference_heap, alignment, size), size, wanted);
}

void *target_realloc(void *block, size_t size)
{
    return checked_realloc(block, size);
}

size_t target_malloc_usable_size(void *block)
{
    return hp_usable_size(&reference_heap, block);
}

void target_free(void *block)
{
    checked_free(block);
}

void target_trim(void)
{
    checked_trim();
}

bool target_check(void)
{
    if (!hp_check(&reference_heap))
        return false;
    struct survey found = survey();
    check_inventory(&found);
    check_that_damage_is_noticed(&found);
    return true;
}

RULES_END
