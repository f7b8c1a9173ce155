/* The reference heap. The input chooses a buffer or a source, how that source misbehaves, and the
   heap's settings. */
#include "reference.h"

#include <unistd.h>

RULES_BEGIN

const size_t target_alignment = HP_ALIGN;

hp_heap reference_heap;
struct settings settings;

void *source_with_context(void *context, intptr_t increment)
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

static bool start_as_chosen(unsigned choice)
{
    /* Init must not count on a zeroed struct. */
    __builtin_memset(&reference_heap, 1, sizeof reference_heap);
    if (choice % 2 == 1)
        return start_in_buffer();
    if (choice / 2 % 2 == 1) {
        supply.mischief = (enum mischief)(choice / 4 % MISCHIEF_KINDS);
        hp_init_source(&reference_heap, source_with_context, &supply);
    } else {
        hp_init_sbrk(&reference_heap, NULL);
        expect(hp_malloc(&reference_heap, 1) == NULL, "a heap with no memory gave a block");
        __builtin_memset(&reference_heap, 1, sizeof reference_heap);
        hp_init_sbrk(&reference_heap, watched_sbrk);
    }
    return true;
}

enum { SHORT_TRIAL = 400, LONG_TRIAL = 20000 };

static struct settings settings_for(unsigned choice)
{
    static const hp_fit fits[8] = {[5] = HP_FIRST_FIT, HP_BEST_FIT, HP_WORST_FIT};
    return (struct settings){
        .fit = named_fit != HP_GOOD_FIT ? named_fit : fits[choice / 32],
        .lock = choice / 8 % 4 == 2 ? harness_lock() : (hp_lock){0},
        .reopens = choice / 4 % 8 == 5,
        .misuses = choice / 4 % 8 == 3,
        .policy_budget = named_fit != HP_GOOD_FIT ? LONG_TRIAL : SHORT_TRIAL,
    };
}

bool target_start(void)
{
    if (RULES_APPLY) {
        unsigned choice = heapproof_choice(256);
        settings = settings_for(choice);
        if (!start_as_chosen(choice))
            return false;
    } else {
        settings.fit = named_fit;
        settings.lock = __has_feature(thread_sanitizer) ? harness_lock() : (hp_lock){0};
        hp_init_sbrk(&reference_heap, sbrk);
    }
    /* Left alone otherwise, so that the defaults are tested. */
    if (settings.lock.acquire != NULL)
        hp_set_lock(&reference_heap, settings.lock);
    if (settings.fit != HP_GOOD_FIT)
        hp_set_fit(&reference_heap, settings.fit);
    return true;
}

bool target_add_region(void *memory, size_t size)
{
    uintptr_t start = (uintptr_t)memory;
    bool accepted = hp_add_region(&reference_heap, memory, size);
    if (RULES_APPLY) {
        expect(!hp_add_region(&reference_heap, NULL, size), "init accepted NULL as a buffer");
        expect(accepted == (supply.is_buffer && size >= HP_MIN_BUFFER && start >= supply.end &&
                            start + size - first_header() <= HP_MAX_HEAP),
               "a region must be accepted exactly when it is in reach");
        supply.resumed = accepted && start != supply.end ? start : supply.resumed;
        supply.end = accepted ? start + size : supply.end;
    }
    return accepted;
}

void *target_malloc(size_t size)
{
    return RULES_APPLY ? checked_malloc(size) : hp_malloc(&reference_heap, size);
}

void *target_calloc(size_t count, size_t size)
{
    return RULES_APPLY ? checked_calloc(count, size) : hp_calloc(&reference_heap, count, size);
}

void *target_memalign(size_t alignment, size_t size)
{
    return RULES_APPLY ? checked_memalign(alignment, size)
                       : hp_memalign(&reference_heap, alignment, size);
}

void *target_realloc(void *block, size_t size)
{
    return RULES_APPLY ? checked_realloc(block, size) : hp_realloc(&reference_heap, block, size);
}

size_t target_malloc_usable_size(void *block)
{
    return hp_usable_size(&reference_heap, block);
}

void target_free(void *block)
{
    if (RULES_APPLY)
        checked_free(block);
    else
        hp_free(&reference_heap, block);
}

size_t target_bytes_in_use(void)
{
    return hp_usage_of(&reference_heap).in_use;
}

void target_trim(void)
{
    if (RULES_APPLY)
        checked_trim();
    else
        hp_trim(&reference_heap);
}

bool target_check(void)
{
    if (!hp_check(&reference_heap))
        return false;
    if (RULES_APPLY) {
        struct survey found = survey();
        check_inventory(&found);
        check_that_damage_is_noticed(&found);
        if (settings.reopens)
            check_a_copy(&found);
    }
    return true;
}

RULES_END
