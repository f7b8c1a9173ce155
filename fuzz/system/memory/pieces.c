#include "system/system.h"

enum { CANARY_BYTES = 32, SMALL_GAP = 64, POOL_GROWTH_ROOM = 1 << 20, ROOM_BELOW = 2 << 20 };

void pieces_reset(struct pieces *pieces, size_t pool_size)
{
    range_clear(&pieces->ranges);
    pieces->pool_size = pool_size;
    pieces->first_pool = pieces->pools = NO_BYTES;
    pieces->lent = 0;
}

static void watch_beside(struct system *system, struct bytes pool, uintptr_t start)
{
    if (near_bytes_from(&system->space, pool.start) > pool.size + CANARY_BYTES &&
        !touches(&system->grants.held, start, start + CANARY_BYTES))
        add_canary(system, start, start + CANARY_BYTES);
}

/* `room` is the pool's size plus the space that it may later grow into. */
static uintptr_t grant_pool(struct system *system, struct bytes pool, size_t room)
{
    struct pieces *pieces = &system->pieces;
    uintptr_t start = pieces->pools.start, end = start + pieces->pools.size;
    start = start == 0 || pool.start < start ? pool.start : start;
    end = pool.start + room > end ? pool.start + room : end;
    pieces->pools = (struct bytes){start, end - start};
    pieces->lent += pool.size;
    range_add(&pieces->ranges, (struct range){pool.start, pool.start + room, 0});
    check_canaries(system);
    grant(system, pool.start, pool.start + pool.size, system->environment.dirt);
    watch_beside(system, pool, pool.start - CANARY_BYTES);
    watch_beside(system, pool, pool.start + pool.size);
    return pool.start;
}

static size_t pool_page(void)
{
    return profile.pool_alignment > PAGE_BYTES ? profile.pool_alignment : PAGE_BYTES;
}

static uintptr_t grant_first_pool(struct system *system, size_t size, size_t offset)
{
    size_t spare = target_has(OP_EXTEND) ? POOL_GROWTH_ROOM : 0;
    size_t lead = target_has(OP_REGION) ? round_up(ROOM_BELOW, pool_page()) : 0;
    if (size == 0 || size > SIZE_MAX - lead - offset - spare)
        return 0;
    uintptr_t start =
        lowest_room(system, lead + offset + size + spare, pool_page(), 2 * PAGE_BYTES);
    if (start == 0)
        return 0;
    system->pieces.first_pool = (struct bytes){start + lead + offset, size};
    system->pieces.pool_room = size + spare;
    return grant_pool(system, system->pieces.first_pool, size + spare);
}

/* 0 if something else is in the way. */
static uintptr_t place_beside_pools(struct system *system, size_t size, size_t offset,
                                    enum region_place place)
{
    const struct area *area = &system->space.areas[AREA_MAPPED];
    uintptr_t low = system->pieces.pools.start, high = low + system->pieces.pools.size;
    size_t gap = 3 * pool_page();
    if (size + 2 * gap > (place >= APART_BELOW ? low - area->start : area->end - high))
        return 0;
    uintptr_t start = place == TOUCHING_ABOVE   ? high
                      : place == TOUCHING_BELOW ? low - size
                      : place == APART_BELOW    ? round_down(low - size, pool_page()) - gap + offset
                                                : round_up(high, pool_page()) + gap + offset;
    uintptr_t from = place == TOUCHING_ABOVE ? start : start - PAGE_BYTES;
    uintptr_t to = place == TOUCHING_BELOW ? low : start + size + PAGE_BYTES;
    bool is_taken =
        touches(&system->pieces.ranges, from, to) || touches(&system->mappings.mapped, from, to);
    return is_taken || start % profile.pool_alignment != 0 ? 0 : start;
}

uintptr_t grant_region(struct system *system, size_t size, size_t offset, enum region_place place)
{
    if (system->pieces.first_pool.start == 0)
        return grant_first_pool(system, size, offset);
    if (size == 0 || size > SIZE_MAX / 2)
        return 0;
    uintptr_t start = place_beside_pools(system, size, offset, place);
    if (start == 0 &&
        (start = lowest_room(system, offset + size, pool_page(), 2 * PAGE_BYTES)) != 0)
        start += offset;
    return start == 0 ? 0 : grant_pool(system, (struct bytes){start, size}, size);
}

void resize_pool(struct system *system, size_t size)
{
    struct bytes *pool = &system->pieces.first_pool;
    uintptr_t end = pool->start + pool->size, new_end = pool->start + size;
    check_canaries(system);
    if (new_end > end)
        grant(system, end, new_end, system->environment.dirt);
    else if (new_end < end)
        take_back(system, new_end, end);
    system->pieces.lent += size - pool->size;
    pool->size = size;
    watch_beside(system, *pool, new_end);
}

struct bytes sequence_pool(struct system *system)
{
    struct pieces *pieces = &system->pieces;
    if (pieces->first_pool.start == 0 &&
        grant_first_pool(system, pieces->pool_size, system->environment.pool_offset) == 0)
        cut_short(system->verdict, CUT_POOL_TOO_LARGE);
    return pieces->first_pool;
}

void *request_piece(size_t alignment, size_t size, bool is_zeroed)
{
    size = size == 0 ? 1 : size;
    struct system *system = enter_kernel(CALLER);
    uintptr_t start =
        lowest_room(system, size, alignment, size > LARGEST_NEAR ? 2 * PAGE_BYTES : SMALL_GAP);
    if (request_memory(system, size, start != 0)) {
        range_add(&system->pieces.ranges, (struct range){start, start + size, 0});
        grant(system, start, start + size, is_zeroed ? 0 : system->environment.dirt);
    } else {
        start = 0;
    }
    return (void *)leave_kernel(CALLER, (intptr_t)start);
}

size_t piece_size(uintptr_t start)
{
    const struct range *piece = range_after(&current_system->pieces.ranges, start);
    return piece != NULL && piece->start == start ? piece->end - start : 0;
}

void release_piece(uintptr_t start)
{
    struct system *system = enter_kernel(CALLER);
    size_t size = piece_size(start);
    if (size == 0)
        fail(system->verdict, RULE_RELEASED_FOREIGN, (struct bytes){start, 1},
             "libc's free got %s, which its malloc did not return",
             describe_address(system, start));
    take_back(system, start, start + size);
    range_remove(&system->pieces.ranges, start);
    note_vacancy(system, start);
    leave_kernel(CALLER, 0);
}
