/* mmap and its relatives, and pools. A page of no access follows each one, unless the target asks
   for that very page. */
#include "memory/sources.h"

#include "memory/annotations.h"
#include "memory/range_set.h"
#include "model/context.h"
#include "model/finding.h"
#include "target/target.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#define LARGEST_NEAR ((size_t)4 << 20)
#define LARGEST_MOVE ((size_t)64 << 20)
#define SMALLEST_VAST ((size_t)64 << 20)
enum { CANARY_BYTES = 32 };

struct bytes first_pool;

static struct range_set mapped; /* by mmap, with or without access */
static struct range_set pieces; /* pools, and what request_piece gave */
static uintptr_t search_from;   /* spares a walk over the full part of the near area */

void mappings_reset(void)
{
    range_clear(&mapped);
    range_clear(&pieces);
    first_pool = NO_BYTES;
    search_from = mapping_area.start;
}

static const struct range *obstacle(uintptr_t start, uintptr_t end)
{
    const struct range *found = range_overlapping(&mapped, start, end);
    return found != NULL ? found : range_overlapping(&pieces, start, end);
}

/* The lowest free place in [at, end) with this gap on both sides, or 0. */
static uintptr_t first_room(uintptr_t at, uintptr_t end, size_t size, size_t alignment, size_t gap)
{
    for (end -= gap;;) {
        at = round_up(at, alignment);
        if (at > end || size > end - at)
            return 0;
        const struct range *in_the_way = obstacle(at - gap, at + size + gap);
        if (in_the_way == NULL)
            return at;
        at = in_the_way->end + gap;
    }
}

/* Near addresses are kept for small sizes, to spare the poisoning. */
static uintptr_t find_room(size_t size, size_t alignment, size_t gap)
{
    if (alignment > mapping_area.end - gap - mapping_area.start)
        return 0;
    uintptr_t at = size > LARGEST_NEAR ? mapping_area.near_end + gap : search_from;
    at = first_room(at, mapping_area.end, size, alignment, gap);
    if (at != 0 && at < mapping_area.near_end)
        search_from = at;
    return at;
}

/* Addresses that the allocator reserves for itself may run to terabytes. Those that it wants for
   a huge request may not, so that such requests fail and no block is too large to check. */
static uintptr_t find_vast_room(size_t size, bool only_reserves)
{
    bool serves_request = context.phase == IN_CALL && is_huge(&context.call);
    if (size < SMALLEST_VAST || (serves_request && (outcome->blocks > 0 || !only_reserves)))
        return 0;
    reserve_vast_area();
    if (size >= vast_area.end - vast_area.start)
        return 0;
    if (serves_request)
        cut_short(CUT_RESERVATION); /* in a first call, it may be either */
    return first_room(vast_area.start, vast_area.end, size, PAGE_BYTES, PAGE_BYTES);
}

static void note_vacancy(uintptr_t start)
{
    if (start >= mapping_area.start && start < search_from)
        search_from = start;
    hand_over(&mapped);
}

static void grant_piece(uintptr_t start, size_t size, uint8_t fill)
{
    take_over(&mapped);
    range_add(&pieces, (struct range){start, start + size, 0});
    grant(start, start + size, fill);
}

uintptr_t grant_pool(size_t size, size_t offset)
{
    if (size == 0 || size > mapping_area.end - mapping_area.start)
        return 0;
    size_t alignment = profile.pool_alignment > PAGE_BYTES ? profile.pool_alignment : PAGE_BYTES;
    uintptr_t start = find_room(offset + size, alignment, 2 * PAGE_BYTES);
    if (start == 0)
        return 0;
    start += offset;
    if (first_pool.size == 0)
        first_pool = (struct bytes){start, size};
    grant_piece(start, size, memory_environment()->dirt);
    if (start + size + CANARY_BYTES < mapping_area.near_end) {
        add_canary(start - CANARY_BYTES, start);
        add_canary(start + size, start + size + CANARY_BYTES);
    }
    return start;
}

void *request_piece(size_t alignment, size_t size, uint8_t fill)
{
    size = size == 0 ? 1 : size;
    lock_harness();
    uintptr_t start = find_room(size, alignment, size > LARGEST_NEAR ? 2 * PAGE_BYTES : 64);
    if (request_memory(size, start != 0))
        grant_piece(start, size, fill);
    else
        start = 0;
    unlock_harness();
    return (void *)start;
}

size_t piece_size(uintptr_t start)
{
    lock_harness();
    const struct range *piece = range_after(&pieces, start);
    size_t size = piece != NULL && piece->start == start ? piece->end - start : 0;
    unlock_harness();
    return size;
}

void release_piece(uintptr_t start)
{
    size_t size = piece_size(start);
    lock_harness();
    if (size == 0)
        report(RULE_RELEASED_FOREIGN, (struct bytes){start, 1},
               "libc's free got %s, which its malloc did not return", describe_address(start));
    take_back(start, start + size);
    range_remove(&pieces, start);
    note_vacancy(start);
    unlock_harness();
}

static bool is_mapped(uintptr_t start, size_t size)
{
    const struct range *range = range_after(&mapped, start);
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

static void open_mapping(uintptr_t start, size_t size, int access)
{
    take_over(&mapped);
    range_include(&mapped, start, start + size);
    if (access != PROT_NONE)
        grant(start, start + size, 0);
}

static void unmap(uintptr_t start, size_t size)
{
    take_back(start, start + size);
    range_exclude(&mapped, start, start + size);
    note_vacancy(start);
}

/* Like Linux, this follows a hint if the range is vacant, even right beside another mapping. */
static uintptr_t place_near(uintptr_t hint, size_t size)
{
    uintptr_t end = mapping_area.end - PAGE_BYTES;
    bool fits = hint % PAGE_BYTES == 0 && hint >= mapping_area.start && hint < end &&
                size <= end - hint && range_overlapping(&mapped, hint, hint + size) == NULL &&
                range_overlapping(&pieces, hint - PAGE_BYTES, hint + size + PAGE_BYTES) == NULL;
    return fits ? hint : find_room(size, PAGE_BYTES, PAGE_BYTES);
}

static uintptr_t map(uintptr_t wanted, size_t length, int access, int flags)
{
    size_t size = whole_pages(length);
    if (length == 0 || ((flags & MAP_FIXED) && wanted % PAGE_BYTES != 0))
        return fail_with(EINVAL);
    if ((flags & MAP_FIXED) && !is_mapped(wanted, size))
        cut_short(CUT_FIXED_ADDRESS);
    uintptr_t start = flags & MAP_FIXED ? wanted : place_near(wanted, size);
    if (start == 0)
        start = find_vast_room(size, access == PROT_NONE || (flags & MAP_NORESERVE));
    bool only_closes = (flags & MAP_FIXED) && access == PROT_NONE;
    if (!only_closes && !request_memory(access == PROT_NONE ? 0 : length, size != 0 && start != 0))
        return fail_with(ENOMEM);
    if (flags & MAP_FIXED)
        unmap(start, size);
    open_mapping(start, size, access);
    return start;
}

/* The file and the offset are left out: an allocator maps nothing but zeroes. */
void *simulated_mmap(void *wanted, size_t length, int access, int flags)
{
    lock_harness();
    uintptr_t start = map((uintptr_t)wanted, length, access, flags);
    unlock_harness();
    return (void *)start;
}

static void check_unmaps_its_own(uintptr_t start, size_t size)
{
    if (!is_mapped(start, size))
        report(RULE_RELEASED_FOREIGN, (struct bytes){start, size},
               "the %zu bytes at %s are not all mapped by the target", size,
               describe_address(start));
}

int simulated_munmap(void *address, size_t length)
{
    uintptr_t start = (uintptr_t)address;
    size_t size = whole_pages(length);
    if (size == 0 || start % PAGE_BYTES != 0)
        return (int)fail_with(EINVAL);
    lock_harness();
    check_unmaps_its_own(start, size);
    unmap(start, size);
    unlock_harness();
    return 0;
}

static uintptr_t remap(uintptr_t start, size_t old_size, size_t length, int flags)
{
    size_t size = whole_pages(length);
    if (size == 0 || old_size == 0 || start % PAGE_BYTES != 0)
        return fail_with(EINVAL);
    if (!is_mapped(start, old_size))
        return fail_with(EFAULT);
    if (size <= old_size) {
        unmap(start + size, old_size - size);
        return start;
    }
    bool extends = size < area_of(start)->end - start - PAGE_BYTES &&
                   obstacle(start + old_size, start + size + PAGE_BYTES) == NULL;
    uintptr_t moved = 0;
    if (!extends && (flags & MREMAP_MAYMOVE))
        moved = find_room(size, PAGE_BYTES, PAGE_BYTES);
    if (!extends && !(flags & MREMAP_MAYMOVE))
        return fail_with(ENOMEM);
    if (!request_memory(size - old_size, extends || moved != 0))
        return fail_with(ENOMEM);
    if (extends) {
        open_mapping(start + old_size, size - old_size, PROT_WRITE);
        return start;
    }
    if (moved == 0 || old_size > LARGEST_MOVE || granted_from(start) < old_size)
        cut_short(CUT_REMAP);
    open_mapping(moved, size, PROT_WRITE);
    lift_annotations(start, start + old_size);
    memcpy((void *)moved, (void *)start, old_size);
    unmap(start, old_size);
    return moved;
}

void *simulated_mremap(void *address, size_t old_length, size_t length, int flags)
{
    lock_harness();
    if (flags & ~MREMAP_MAYMOVE)
        cut_short(CUT_REMAP);
    uintptr_t start = remap((uintptr_t)address, whole_pages(old_length), length, flags);
    unlock_harness();
    return (void *)start;
}

static int change_access(uintptr_t start, size_t size, int access)
{
    if (start % PAGE_BYTES != 0)
        return (int)fail_with(EINVAL);
    if (!is_mapped(start, size))
        return granted_from(start) >= size ? 0 : (int)fail_with(ENOMEM);
    if (access == PROT_NONE) {
        take_back(start, start + size);
        return 0;
    }
    size_t had = granted_from(start);
    if (had >= size)
        return 0;
    if (!request_memory(size - had, true))
        return -1;
    open_mapping(start + had, size - had, access);
    return 0;
}

int simulated_mprotect(void *address, size_t length, int access)
{
    lock_harness();
    int result = change_access((uintptr_t)address, whole_pages(length), access);
    unlock_harness();
    return result;
}
