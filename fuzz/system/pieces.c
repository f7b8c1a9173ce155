#include "system/system.h"

enum { CANARY_BYTES = 32, SMALL_GAP = 64, POOL_GROWTH_ROOM = 1 << 20 };

void pieces_reset(struct pieces *pieces, size_t pool_size)
{
    range_clear(&pieces->ranges);
    pieces->pool_size = pool_size;
    pieces->first_pool = NO_BYTES;
}

static void watch_beside(struct system *system, struct bytes pool, uintptr_t start)
{
    if (near_bytes_from(&system->space, pool.start) > pool.size + CANARY_BYTES)
        add_canary(system, start, start + CANARY_BYTES);
}

uintptr_t grant_pool(struct system *system, size_t size, size_t offset)
{
    struct pieces *pieces = &system->pieces;
    bool is_first = pieces->first_pool.start == 0;
    size_t spare = is_first && target_has(OP_EXTEND) ? POOL_GROWTH_ROOM : 0;
    if (size == 0 || size > SIZE_MAX - offset - spare)
        return 0;
    size_t alignment = profile.pool_alignment > PAGE_BYTES ? profile.pool_alignment : PAGE_BYTES;
    uintptr_t start = lowest_room(system, offset + size + spare, alignment, 2 * PAGE_BYTES);
    if (start == 0)
        return 0;
    struct bytes pool = {start + offset, size};
    if (is_first) {
        pieces->first_pool = pool;
        pieces->pool_room = size + spare;
    }
    range_add(&pieces->ranges, (struct range){pool.start, pool.start + size + spare, 0});
    grant(system, pool.start, pool.start + size, system->environment.dirt);
    watch_beside(system, pool, pool.start - CANARY_BYTES);
    watch_beside(system, pool, pool.start + size);
    return pool.start;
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
    pool->size = size;
    watch_beside(system, *pool, new_end);
}

struct bytes sequence_pool(struct system *system)
{
    struct pieces *pieces = &system->pieces;
    if (pieces->first_pool.start == 0 &&
        grant_pool(system, pieces->pool_size, system->environment.pool_offset) == 0)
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
