#include "members.h"

#include <heapproof/aligned.h>
#include <heapproof/arena.h>
#include <heapproof/buddy.h>
#include <heapproof/fit.h>
#include <string.h>

static hp_heap heap;
static hp_arena arena;
static hp_buddy buddy;
static hp_aligned aligned;

static bool start_heap(int fit, struct supply supply)
{
    if (supply.source != NULL)
        hp_init_source(&heap, supply.source, NULL);
    else if (!hp_init_buffer(&heap, supply.memory, supply.size))
        return false;
    hp_set_fit(&heap, (hp_fit)fit);
    hp_set_lock(&heap, supply.lock);
    return true;
}

static void *heap_allocate(size_t alignment, size_t size)
{
    return alignment == 0 ? hp_malloc(&heap, size) : hp_memalign(&heap, alignment, size);
}

static void *heap_resize(void *block, __attribute__((unused)) size_t old_size, size_t size)
{
    return hp_realloc(&heap, block, size);
}

static void heap_release(void *block)
{
    hp_free(&heap, block);
}

static bool heap_check(void)
{
    return hp_check(&heap);
}

static size_t heap_trim(void)
{
    return hp_trim(&heap);
}

static bool start_arena(__attribute__((unused)) int variant, struct supply supply)
{
    bool accepted = hp_arena_init(&arena, supply.memory, supply.size);
    hp_arena_set_lock(&arena, supply.lock);
    return accepted;
}

static void *arena_allocate(size_t alignment, size_t size)
{
    return alignment == 0 ? hp_arena_malloc(&arena, size)
                          : hp_arena_memalign(&arena, alignment, size);
}

static void *arena_resize(void *block, size_t old_size, size_t size)
{
    void *moved = hp_arena_malloc(&arena, size);
    return moved == NULL ? NULL : memcpy(moved, block, old_size < size ? old_size : size);
}

static void arena_release(__attribute__((unused)) void *block) {}

static bool arena_check(void)
{
    return !hp_arena_rewind(&arena, SIZE_MAX) && hp_arena_mark(&arena) < SIZE_MAX;
}

static bool start_buddy(__attribute__((unused)) int variant, struct supply supply)
{
    bool accepted = hp_buddy_init(&buddy, supply.memory, supply.size);
    hp_buddy_set_lock(&buddy, supply.lock);
    return accepted;
}

static void *buddy_allocate(size_t alignment, size_t size)
{
    return alignment == 0 ? hp_buddy_malloc(&buddy, size)
                          : hp_buddy_memalign(&buddy, alignment, size);
}

static void *buddy_resize(void *block, __attribute__((unused)) size_t old_size, size_t size)
{
    return hp_buddy_realloc(&buddy, block, size);
}

static void buddy_release(void *block)
{
    hp_buddy_free(&buddy, block);
}

static bool buddy_check(void)
{
    return hp_buddy_check(&buddy);
}

static void *backing_malloc(void *context, size_t size)
{
    return hp_malloc(context, size);
}

static void *backing_realloc(void *context, void *block, size_t size)
{
    return hp_realloc(context, block, size);
}

static void backing_free(void *context, void *block)
{
    hp_free(context, block);
}

/* The heap beneath has no lock of its own. */
static bool start_aligned(int alignment, struct supply supply)
{
    hp_backing backing = {backing_malloc, backing_realloc, backing_free, .context = &heap};
    bool accepted = hp_aligned_init(&aligned, &backing, (size_t)alignment);
    hp_aligned_set_lock(&aligned, supply.lock);
    supply.lock = (hp_lock){0};
    return accepted && start_heap(HP_GOOD_FIT, supply);
}

static void *aligned_allocate(size_t alignment, size_t size)
{
    return alignment > 32 ? NULL : hp_aligned_malloc(&aligned, size);
}

static void *aligned_resize(void *block, __attribute__((unused)) size_t old_size, size_t size)
{
    return hp_aligned_realloc(&aligned, block, size);
}

static void aligned_release(void *block)
{
    hp_aligned_free(&aligned, block);
}

static bool aligned_check(void)
{
    hp_aligned_set_max(&aligned, HP_ALIGNED_DEFAULT_MAX);
    return hp_aligned_malloc(&aligned, HP_ALIGNED_DEFAULT_MAX) == NULL;
}

#define CALLS(kind) start_##kind, kind##_allocate, kind##_resize, kind##_release, kind##_check

const struct member members[] = {
    {"reference", HP_GOOD_FIT, CALLS(heap), heap_trim},
    {"first-fit", HP_FIRST_FIT, CALLS(heap), heap_trim},
    {"best-fit", HP_BEST_FIT, CALLS(heap), heap_trim},
    {"worst-fit", HP_WORST_FIT, CALLS(heap), heap_trim},
    {"arena", 0, CALLS(arena), NULL},
    {"buddy", 0, CALLS(buddy), NULL},
    {"aligned", 32, CALLS(aligned), NULL},
    {0},
};
