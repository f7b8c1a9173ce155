#include "system/system.h"

/* An allocator may poison all of a pool of gigabytes at each free. */
#define MOST_POISONED ((size_t)16 << 10)

/* Only the start of an area is unpoisoned between sequences, so no poison may go beyond it. */
static size_t poisonable_from(struct system *system, uintptr_t start)
{
    size_t size = granted_from(system, start);
    if (space_contains(&system->space, start) && size > near_bytes_from(&system->space, start))
        size = near_bytes_from(&system->space, start);
    return size < MOST_POISONED ? size : MOST_POISONED;
}

void simulated_poison_region(uintptr_t start, size_t size)
{
    struct system *system = enter_system();
    size_t most = poisonable_from(system, start);
    uintptr_t end = start + (size < most ? size : most);
    system->annotations.were_made = true;
    range_include(&system->annotations.poisoned, start, end);
    poison(start, end);
    leave_system();
}

void simulated_unpoison_region(uintptr_t start, size_t size)
{
    struct system *system = enter_system();
    lift_annotations(&system->annotations, start, start + size);
    leave_system();
}

void lift_annotations(struct annotations *annotations, uintptr_t start, uintptr_t end)
{
    const struct range *range;
    while ((range = range_overlapping(&annotations->poisoned, start, end)) != NULL) {
        uintptr_t from = range->start > start ? range->start : start;
        uintptr_t to = range->end < end ? range->end : end;
        unpoison(from, to);
        range_exclude(&annotations->poisoned, from, to);
    }
}

bool annotations_reset(struct annotations *annotations)
{
    bool had_any = annotations->were_made;
    annotations->were_made = false;
    range_clear(&annotations->poisoned);
    return had_any;
}
