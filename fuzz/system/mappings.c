/* mmap and its relatives, and pools. A page of no access follows each one, unless the target asks
   for that very page. */
#include "system/system.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#define LARGEST_NEAR ((size_t)4 << 20)
#define LARGEST_MOVE ((size_t)64 << 20)
#define SMALLEST_RESERVATION ((size_t)64 << 20)
enum { CANARY_BYTES = 32 };

void mappings_reset(struct system *system, size_t pool_size)
{
    system->mappings.pool_size = pool_size;
    range_clear(&system->mappings.mapped);
    range_clear(&system->mappings.pieces);
    system->mappings.first_pool = NO_BYTES;
    system->mappings.search_from = system->space.mapped.start;
}

static const struct range *obstacle(struct system *system, uintptr_t start, uintptr_t end)
{
    const struct range *found = range_overlapping(&system->mappings.mapped, start, end);
    return found != NULL ? found : range_overlapping(&system->mappings.pieces, start, end);
}

/* The lowest free place in [at, end) with this gap on both sides, or 0. */
static uintptr_t first_room(struct system *system, uintptr_t at, uintptr_t end, size_t size,
                            size_t alignment, size_t gap)
{
    for (end -= gap;;) {
        at = round_up(at, alignment);
        if (at > end || size > end - at)
            return 0;
        const struct range *in_the_way = obstacle(system, at - gap, at + size + gap);
        if (in_the_way == NULL)
            return at;
        at = in_the_way->end + gap;
    }
}

/* Near addresses are kept for small sizes, to spare the poisoning. */
static uintptr_t find_room(struct system *system, size_t size, size_t alignment, size_t gap)
{
    if (alignment > system->space.mapped.end - gap - system->space.mapped.start)
        return 0;
    uintptr_t at =
        size > LARGEST_NEAR ? system->space.mapped.near_end + gap : system->mappings.search_from;
    at = first_room(system, at, system->space.mapped.end, size, alignment, gap);
    if (at != 0 && at < system->space.mapped.near_end)
        system->mappings.search_from = at;
    return at;
}

/* Addresses that the allocator reserves for itself may run to terabytes. Those that it wants for
   a huge request may not, so that such requests fail and no block is too large to check. */
static uintptr_t find_reserved_room(struct system *system, size_t size, bool only_reserves)
{
    bool serves_request = context.phase == IN_CALL && is_huge(&context.call);
    if (size < SMALLEST_RESERVATION ||
        (serves_request && (system->verdict->outcome->blocks > 0 || !only_reserves)))
        return 0;
    make_reserved_area(&system->space);
    if (size >= system->space.reserved.end - system->space.reserved.start)
        return 0;
    if (serves_request)
        cut_short(system->verdict, CUT_RESERVATION); /* in a first call, it may be either */
    return first_room(system, system->space.reserved.start, system->space.reserved.end, size,
                      PAGE_BYTES, PAGE_BYTES);
}

static void note_vacancy(struct system *system, uintptr_t start)
{
    if (start >= system->space.mapped.start && start < system->mappings.search_from)
        system->mappings.search_from = start;
    hand_over(&system->mappings.mapped);
}

static void grant_piece(struct system *system, uintptr_t start, size_t size, uint8_t fill)
{
    take_over(&system->mappings.mapped);
    range_add(&system->mappings.pieces, (struct range){start, start + size, 0});
    grant(system, start, start + size, fill);
}

uintptr_t grant_pool(struct system *system, size_t size, size_t offset)
{
    if (size == 0 || size > system->space.mapped.end - system->space.mapped.start)
        return 0;
    size_t alignment = profile.pool_alignment > PAGE_BYTES ? profile.pool_alignment : PAGE_BYTES;
    uintptr_t start = find_room(system, offset + size, alignment, 2 * PAGE_BYTES);
    if (start == 0)
        return 0;
    start += offset;
    if (system->mappings.first_pool.size == 0)
        system->mappings.first_pool = (struct bytes){start, size};
    grant_piece(system, start, size, system->environment.dirt);
    if (start + size + CANARY_BYTES < system->space.mapped.near_end) {
        add_canary(system, start - CANARY_BYTES, start);
        add_canary(system, start + size, start + size + CANARY_BYTES);
    }
    return start;
}

struct bytes sequence_pool(struct system *system)
{
    struct mappings *mappings = &system->mappings;
    if (mappings->first_pool.size == 0 &&
        grant_pool(system, mappings->pool_size, system->environment.pool_offset) == 0)
        cut_short(system->verdict, CUT_POOL_TOO_LARGE);
    return mappings->first_pool;
}

void *request_piece(size_t alignment, size_t size, bool is_zeroed)
{
    size = size == 0 ? 1 : size;
    struct system *system = enter_system();
    uintptr_t start = find_room(system, size, alignment, size > LARGEST_NEAR ? 2 * PAGE_BYTES : 64);
    if (request_memory(system, size, start != 0))
        grant_piece(system, start, size, is_zeroed ? 0 : system->environment.dirt);
    else
        start = 0;
    leave_system(system);
    return (void *)start;
}

size_t piece_size(uintptr_t start)
{
    struct system *system = enter_system();
    const struct range *piece = range_after(&system->mappings.pieces, start);
    size_t size = piece != NULL && piece->start == start ? piece->end - start : 0;
    leave_system(system);
    return size;
}

void release_piece(uintptr_t start)
{
    size_t size = piece_size(start);
    struct system *system = enter_system();
    if (size == 0)
        fail(system->verdict, RULE_RELEASED_FOREIGN, (struct bytes){start, 1},
             "libc's free got %s, which its malloc did not return",
             describe_address(system, start));
    take_back(system, start, start + size);
    range_remove(&system->mappings.pieces, start);
    note_vacancy(system, start);
    leave_system(system);
}

static bool is_mapped(struct system *system, uintptr_t start, size_t size)
{
    const struct range *range = range_after(&system->mappings.mapped, start);
    return range != NULL && range->start <= start && size <= range->end - start;
}

/* 0 if the size has no whole number of pages. */
static size_t whole_pages(size_t size)
{
    return round_up(size, PAGE_BYTES);
}

static uintptr_t fail_with(int error)
{
    errno = error;
    return (uintptr_t)MAP_FAILED;
}

static void open_mapping(struct system *system, uintptr_t start, size_t size, int access)
{
    take_over(&system->mappings.mapped);
    range_include(&system->mappings.mapped, start, start + size);
    if (access != PROT_NONE)
        grant(system, start, start + size, 0);
}

static void unmap(struct system *system, uintptr_t start, size_t size)
{
    take_back(system, start, start + size);
    range_exclude(&system->mappings.mapped, start, start + size);
    note_vacancy(system, start);
}

/* Like Linux, this follows a hint if the range is vacant, even right beside another mapping. */
static uintptr_t place_near(struct system *system, uintptr_t hint, size_t size)
{
    uintptr_t end = system->space.mapped.end - PAGE_BYTES;
    bool fits = hint % PAGE_BYTES == 0 && hint >= system->space.mapped.start && hint < end &&
                size <= end - hint &&
                range_overlapping(&system->mappings.mapped, hint, hint + size) == NULL &&
                range_overlapping(&system->mappings.pieces, hint - PAGE_BYTES,
                                  hint + size + PAGE_BYTES) == NULL;
    return fits ? hint : find_room(system, size, PAGE_BYTES, PAGE_BYTES);
}

static uintptr_t map(struct system *system, uintptr_t wanted, size_t length, int access, int flags)
{
    size_t size = whole_pages(length);
    if (length == 0 || ((flags & MAP_FIXED) && wanted % PAGE_BYTES != 0))
        return fail_with(EINVAL);
    if ((flags & MAP_FIXED) && !is_mapped(system, wanted, size))
        cut_short(system->verdict, CUT_FIXED_ADDRESS);
    uintptr_t start = flags & MAP_FIXED ? wanted : place_near(system, wanted, size);
    if (start == 0)
        start = find_reserved_room(system, size, access == PROT_NONE || (flags & MAP_NORESERVE));
    bool only_closes = (flags & MAP_FIXED) && access == PROT_NONE;
    if (!only_closes &&
        !request_memory(system, access == PROT_NONE ? 0 : length, size != 0 && start != 0))
        return fail_with(ENOMEM);
    if (flags & MAP_FIXED)
        unmap(system, start, size);
    open_mapping(system, start, size, access);
    return start;
}

/* The file and the offset are left out: an allocator maps nothing but zeroes. */
void *simulated_mmap(void *wanted, size_t length, int access, int flags)
{
    struct system *system = enter_system();
    uintptr_t start = map(system, (uintptr_t)wanted, length, access, flags);
    leave_system(system);
    return (void *)start;
}

static void check_unmaps_its_own(struct system *system, uintptr_t start, size_t size)
{
    if (!is_mapped(system, start, size))
        fail(system->verdict, RULE_RELEASED_FOREIGN, (struct bytes){start, size},
             "the %zu bytes at %s are not all mapped by the target", size,
             describe_address(system, start));
}

int simulated_munmap(void *address, size_t length)
{
    uintptr_t start = (uintptr_t)address;
    size_t size = whole_pages(length);
    if (size == 0 || start % PAGE_BYTES != 0)
        return (int)fail_with(EINVAL);
    struct system *system = enter_system();
    check_unmaps_its_own(system, start, size);
    unmap(system, start, size);
    leave_system(system);
    return 0;
}

static uintptr_t remap(struct system *system, uintptr_t start, size_t old_size, size_t length,
                       int flags)
{
    size_t size = whole_pages(length);
    if (size == 0 || old_size == 0 || start % PAGE_BYTES != 0)
        return fail_with(EINVAL);
    if (!is_mapped(system, start, old_size))
        return fail_with(EFAULT);
    if (size <= old_size) {
        unmap(system, start + size, old_size - size);
        return start;
    }
    bool extends = size < area_of(&system->space, start)->end - start - PAGE_BYTES &&
                   obstacle(system, start + old_size, start + size + PAGE_BYTES) == NULL;
    uintptr_t moved = 0;
    if (!extends && (flags & MREMAP_MAYMOVE))
        moved = find_room(system, size, PAGE_BYTES, PAGE_BYTES);
    if (!extends && !(flags & MREMAP_MAYMOVE))
        return fail_with(ENOMEM);
    if (!request_memory(system, size - old_size, extends || moved != 0))
        return fail_with(ENOMEM);
    if (extends) {
        open_mapping(system, start + old_size, size - old_size, PROT_WRITE);
        return start;
    }
    if (moved == 0 || old_size > LARGEST_MOVE || granted_from(system, start) < old_size)
        cut_short(system->verdict, CUT_REMAP);
    open_mapping(system, moved, size, PROT_WRITE);
    lift_annotations(&system->annotations, start, start + old_size);
    memcpy((void *)moved, (void *)start, old_size);
    unmap(system, start, old_size);
    return moved;
}

void *simulated_mremap(void *address, size_t old_length, size_t length, int flags)
{
    struct system *system = enter_system();
    if (flags & ~MREMAP_MAYMOVE)
        cut_short(system->verdict, CUT_REMAP);
    uintptr_t start = remap(system, (uintptr_t)address, whole_pages(old_length), length, flags);
    leave_system(system);
    return (void *)start;
}

static int change_access(struct system *system, uintptr_t start, size_t size, int access)
{
    if (start % PAGE_BYTES != 0)
        return (int)fail_with(EINVAL);
    if (!is_mapped(system, start, size))
        return granted_from(system, start) >= size ? 0 : (int)fail_with(ENOMEM);
    if (access == PROT_NONE) {
        take_back(system, start, start + size);
        return 0;
    }
    size_t had = granted_from(system, start);
    if (had >= size)
        return 0;
    if (!request_memory(system, size - had, true))
        return -1;
    open_mapping(system, start + had, size - had, access);
    return 0;
}

int simulated_mprotect(void *address, size_t length, int access)
{
    struct system *system = enter_system();
    int result = change_access(system, (uintptr_t)address, whole_pages(length), access);
    leave_system(system);
    return result;
}
