#include "memory/annotations.h"

#include "memory/grants.h"
#include "memory/range_set.h"
#include "memory/space.h"
#include "model/context.h"

/* An allocator may poison all of a pool of gigabytes at each free. */
#define MOST_POISONED ((size_t)16 << 10)

static struct range_set annotated;
static bool any_annotation;

/* Poison in the far part of an area would outlive the sequence. */
static size_t poisonable_from(uintptr_t start)
{
    size_t size = granted_from(start);
    if (space_contains(start) && size > near_bytes_from(start))
        size = near_bytes_from(start);
    return size < MOST_POISONED ? size : MOST_POISONED;
}

void simulated_poison_region(uintptr_t start, size_t size)
{
    lock_harness();
    size_t most = poisonable_from(start);
    uintptr_t end = start + (size < most ? size : most);
    any_annotation = true;
    range_include(&annotated, start, end);
    poison(start, end);
    unlock_harness();
}

void simulated_unpoison_region(uintptr_t start, size_t size)
{
    lock_harness();
    lift_annotations(start, start + size);
    unlock_harness();
}

void lift_annotations(uintptr_t start, uintptr_t end)
{
    const struct range *range;
    while ((range = range_overlapping(&annotated, start, end)) != NULL) {
        uintptr_t from = range->start > start ? range->start : start;
        uintptr_t to = range->end < end ? range->end : end;
        unpoison(from, to);
        range_exclude(&annotated, from, to);
    }
}

bool is_annotated(uintptr_t start, size_t size)
{
    return range_overlapping(&annotated, start, start + size) != NULL;
}

bool annotations_reset(void)
{
    bool had_any = any_annotation;
    any_annotation = false;
    range_clear(&annotated);
    return had_any;
}
