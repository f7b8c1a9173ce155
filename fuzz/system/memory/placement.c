/* Where a mapping goes. Linux is free in that, so the input chooses. */
#include "system/system.h"

#define SMALLEST_RESERVATION (64 * MIB)
#define SMALL_MAPPING ((size_t)64 << 10)

enum { CROWD = 256, QUICK_TRIES = 8 };

struct room {
    size_t size, alignment, gap;
};

static const struct range *obstacle(struct system *system, uintptr_t start, uintptr_t end)
{
    counted_work += WORK_PER_LINE / 2;
    const struct range *mapping = range_overlapping(&system->mappings.mapped, start, end);
    const struct range *piece = range_overlapping(&system->pieces.ranges, start, end);
    return mapping == NULL || (piece != NULL && piece->start < mapping->start) ? piece : mapping;
}

/* Moves `at` up to the lowest free place below `end` that has this gap on both sides. False if
   there is none, or if it has passed `tries` obstacles. */
static bool seek_room(struct system *system, uintptr_t *at, uintptr_t end, struct room room,
                      size_t tries)
{
    if (*at + room.gap >= end || room.alignment > end - *at)
        return false;
    for (end -= room.gap; tries > 0; tries--) {
        *at = round_up(*at, room.alignment);
        if (*at > end || room.size > end - *at)
            return false;
        const struct range *in_the_way =
            obstacle(system, *at - room.gap, *at + room.size + room.gap);
        if (in_the_way == NULL)
            return true;
        *at = in_the_way->end + room.gap;
    }
    return false;
}

static uintptr_t first_room(struct system *system, uintptr_t at, uintptr_t end, struct room room)
{
    return seek_room(system, &at, end, room, SIZE_MAX) ? at : 0;
}

/* The highest free place in [at, end). It may touch a mapping, but not a piece. */
static uintptr_t last_room(struct system *system, uintptr_t at, uintptr_t end, size_t size,
                           size_t alignment)
{
    uintptr_t found = 0;
    while (at < end) {
        const struct range *next = obstacle(system, at, end);
        size_t gap = next != NULL && touches(&system->pieces.ranges, next->start, next->end)
                         ? PAGE_BYTES
                         : 0;
        uintptr_t top = next == NULL ? end : next->start - gap;
        if (top > at && top - at >= size && round_down(top - size, alignment) >= at)
            found = round_down(top - size, alignment);
        at = next == NULL ? end : next->end + gap;
    }
    return found;
}

static bool is_crowded(struct system *system)
{
    struct mappings *mappings = &system->mappings;
    return mappings->is_crowded |= mappings->mapped.count + system->pieces.ranges.count > CROWD;
}

/* A walk over thousands of mappings would cost more than the call. So this looks briefly at the
   latest vacancy and at the lowest, and otherwise goes above everything. */
static uintptr_t room_in_crowd(struct system *system, struct room room)
{
    struct mappings *mappings = &system->mappings;
    const struct area *area = &system->space.areas[AREA_MAPPED];
    uintptr_t lowest = room.size > LARGEST_NEAR ? area->near_end + room.gap : area->start;
    uintptr_t *const starts[] = {&mappings->latest_vacancy, &mappings->search_from};
    for (size_t i = 0; i < LENGTH_OF(starts); i++) {
        uintptr_t at = *starts[i] > lowest ? *starts[i] : lowest;
        bool is_found = seek_room(system, &at, area->end, room, QUICK_TRIES);
        *starts[i] = room.alignment <= PAGE_BYTES && *starts[i] >= lowest ? at : *starts[i];
        if (is_found)
            return at;
    }
    uintptr_t at =
        first_room(system, mappings->top > lowest ? mappings->top : lowest, area->end, room);
    at = at != 0 ? at : first_room(system, lowest, area->end, room);
    mappings->top = at != 0 ? at + room.size + room.gap : mappings->top;
    return at;
}

uintptr_t lowest_room(struct system *system, size_t size, size_t alignment, size_t gap)
{
    const struct area *area = &system->space.areas[AREA_MAPPED];
    struct room room = {size, alignment, gap};
    bool is_far = size > LARGEST_NEAR;
    if (is_crowded(system))
        return room_in_crowd(system, room);
    uintptr_t at = first_room(system, is_far ? area->near_end + gap : system->mappings.search_from,
                              area->end, room);
    /* Only a small mapping that had to go far shows that the near part is full. */
    if (at != 0 && (at < area->near_end || size <= SMALL_MAPPING) && alignment <= PAGE_BYTES)
        system->mappings.search_from = at;
    return at;
}

void note_vacancy(struct system *system, uintptr_t start)
{
    struct mappings *mappings = &system->mappings;
    if (area_of(&system->space, start) != &system->space.areas[AREA_MAPPED])
        return;
    mappings->latest_vacancy = start;
    mappings->search_from = start < mappings->search_from ? start : mappings->search_from;
}

bool is_vacant(struct system *system, uintptr_t start, size_t size)
{
    const struct area *area = area_of(&system->space, start);
    if (area == NULL || area == &system->space.areas[AREA_BREAK] ||
        area == &system->space.areas[AREA_LOW_BREAK])
        return false;
    return start >= area->start && start < area->end && size <= area->end - PAGE_BYTES - start &&
           !touches(&system->mappings.mapped, start, start + size) &&
           !touches(&system->pieces.ranges, start - PAGE_BYTES, start + size + PAGE_BYTES);
}

static uintptr_t place_in(struct system *system, const struct area *area, size_t size,
                          size_t alignment)
{
    if (area->start == 0)
        return 0;
    bool is_usual = area == &system->space.areas[AREA_MAPPED];
    /* Many mappings touch, so that the kernel can join them. Pieces keep their distance. */
    if (is_usual && is_crowded(system)) {
        uintptr_t at = lowest_room(system, size, alignment, 0);
        return at == 0 || is_vacant(system, at, size)
                   ? at
                   : lowest_room(system, size, alignment, PAGE_BYTES);
    }
    if (!system->environment.top_down)
        return is_usual ? lowest_room(system, size, alignment, PAGE_BYTES)
                        : first_room(system, area->start, area->end,
                                     (struct room){size, alignment, PAGE_BYTES});
    /* In the upper half of the near part, since pieces fill it from below. */
    uintptr_t middle = area->start / 2 + area->near_end / 2;
    uintptr_t near =
        size > LARGEST_NEAR ? 0 : last_room(system, middle, area->near_end, size, alignment);
    return near != 0 ? near
                     : last_room(system, area->near_end + PAGE_BYTES, area->end - PAGE_BYTES, size,
                                 alignment);
}

/* Addresses that the allocator reserves for itself may run to terabytes. Those that it wants for
   a huge request may not, so that such requests fail and no block is too large to check. */
static uintptr_t place_reservation(struct system *system, size_t size, size_t alignment,
                                   bool only_reserves)
{
    bool serves_request = context.phase == IN_CALL && is_huge(&context.call);
    if (size < SMALLEST_RESERVATION ||
        (serves_request && (system->verdict->outcome->blocks > 0 || !only_reserves)))
        return 0;
    const struct area *area = area_named(&system->space, AREA_RESERVED);
    if (size >= area->end - area->start)
        return 0;
    if (serves_request)
        cut_short(system->verdict, CUT_RESERVATION); /* in a first call, it may be either */
    return place_in(system, area, size, alignment);
}

uintptr_t place_mapping(struct system *system, uintptr_t hint, size_t size, int access, int flags)
{
    size_t page = flags & MAP_HUGETLB ? HUGE_PAGE : page_size(system, false);
    size_t chosen = (size_t)1 << system->environment.map_align,
           alignment = chosen > page ? chosen : page;
    if (sizeof(void *) == 8 && (flags & MAP_32BIT))
        return place_in(system, area_named(&system->space, AREA_LOW_MAPPED), size, page);
    /* Like Linux, this follows a hint if the range is vacant, even right beside another mapping. */
    if (hint != 0 && is_vacant(system, round_down(hint, page), size))
        return round_down(hint, page);
    uintptr_t start = place_in(system, &system->space.areas[AREA_MAPPED], size, alignment);
    return start != 0 ? start
                      : place_reservation(system, size, alignment,
                                          access == PROT_NONE || (flags & MAP_NORESERVE));
}
