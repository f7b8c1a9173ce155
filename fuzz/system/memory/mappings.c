/* mmap and munmap. */
#include "system/system.h"

#include <sys/syscall.h>
#include <unistd.h>

/* With these a mapping is still plain memory. */
#define PLAIN_FLAGS                                                                                \
    (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_NORESERVE | MAP_POPULATE | MAP_NONBLOCK | MAP_STACK |   \
     MAP_32BIT | MAP_LOCKED | MAP_GROWSDOWN | MAP_DENYWRITE | MAP_EXECUTABLE | MAP_HUGETLB |       \
     (unsigned)MAP_HUGE_MASK << MAP_HUGE_SHIFT)
#define SMALLEST_PAGE 4096
#define PLACING_FLAGS (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT)

static void reclaim_all(struct system *system, struct range_set *set,
                        void (*reclaim)(struct space *, uintptr_t start, uintptr_t end))
{
    for (const struct range *r = range_after(set, 0); r != NULL; r = range_after(set, r->end))
        if (space_contains(&system->space, r->start))
            reclaim(&system->space, r->start, r->end);
        else
            mprotect((void *)r->start, r->end - r->start, READ_WRITE); /* in a static array */
    range_clear(set);
}

void mappings_reset(struct system *system)
{
    struct mappings *mappings = &system->mappings;
    unlock_and_unguard(mappings, 0, UINTPTR_MAX);
    mappings->locks_new = false;
    reclaim_all(system, &mappings->backed, space_replace);
    reclaim_all(system, &mappings->moved, space_replace);
    reclaim_all(system, &mappings->restricted, space_reclaim);
    range_clear(&mappings->mapped);
    range_clear(&mappings->huge);
    mappings->search_from = system->space.areas[AREA_MAPPED].start;
    mappings->latest_vacancy = mappings->top = mappings->page = 0;
    mappings->is_crowded = false;
}

size_t page_size(struct system *system, bool is_asked)
{
    size_t chosen = is_asked ? (size_t)SMALLEST_PAGE << system->environment.page_shift : 0;
    if (system->mappings.page == 0)
        system->mappings.page = chosen > PAGE_BYTES ? chosen : PAGE_BYTES;
    return system->mappings.page;
}

intptr_t reject(struct system *system, const char *function, const char *mistake)
{
    note(system->verdict, RULE_BAD_SYSTEM_CALL, NO_BYTES, "%s fails with EINVAL: %s", function,
         mistake);
    return fail_with(EINVAL);
}

void open_mapping(struct system *system, uintptr_t start, size_t size, int access)
{
    range_include(&system->mappings.mapped, start, start + size);
    if (access == READ_WRITE) {
        grant(system, start, start + size, 0);
        return;
    }
    space_open(&system->space, start, start + size);
    fill_fresh(start, start + size, 0, near_bytes_from(&system->space, start) == 0);
    change_access(system, start, start + size, access);
}

void unmap(struct system *system, uintptr_t start, uintptr_t end)
{
    struct mappings *mappings = &system->mappings;
    count_released(system, start, end);
    unlock_and_unguard(mappings, start, end);
    bool was_restricted = range_exclude(&mappings->restricted, start, end) > 0;
    bool was_moved = range_exclude(&mappings->moved, start, end) > 0;
    if (range_exclude(&mappings->backed, start, end) > 0 || was_moved)
        space_replace(&system->space, start, end);
    else if (was_restricted)
        space_reclaim(&system->space, start, end);
    else
        space_close(&system->space, start, end);
    range_exclude(&mappings->mapped, start, end);
    range_exclude(&mappings->huge, start, end);
    note_vacancy(system, start);
}

bool claim_address(struct system *system, uintptr_t start, size_t size)
{
    const struct area *area = area_of(&system->space, start);
    bool is_inside = area != NULL && area != &system->space.elsewhere;
    int error = start + size < start ? ENOMEM
                : !is_inside         ? space_claim(&system->space, start, start + size)
                : size > area->end - start || start < area->start || area == system->brk.area ||
                        touches(&system->pieces.ranges, start, start + size)
                    ? EEXIST
                    : 0;
    if (error == EEXIST)
        cut_short(system->verdict, CUT_FIXED_ADDRESS);
    return error == 0 || fail_with(error) == 0;
}

/* The real kernel judges the flags, the file and the offset. */
static bool would_map(struct system *system, int access, int flags, int file, int64_t offset)
{
    uintptr_t trial =
        real_mmap(0, PAGE_BYTES, access, flags & ~(PLACING_FLAGS | MAP_HUGETLB), file, offset);
    if (trial != (uintptr_t)MAP_FAILED)
        return syscall(SYS_munmap, trial, PAGE_BYTES) == 0;
    if (errno != EINVAL)
        return fail_with(errno) == 0;
    return reject(system, "mmap",
                  flags & MAP_TYPE ? "these flags do not go together"
                                   : "it needs MAP_PRIVATE or MAP_SHARED") == 0;
}

static intptr_t back_mapping(struct system *system, uintptr_t start, size_t size, int access,
                             int flags, int file, int64_t offset)
{
    if (real_mmap(start, size, access,
                  (flags & ~(PLACING_FLAGS | MAP_HUGETLB | MAP_POPULATE)) | MAP_FIXED, file,
                  offset) != start) {
        int error = errno;
        space_replace(&system->space, start, start + size);
        return fail_with(error);
    }
    space_lend(&system->space, start, start + size);
    range_include(&system->mappings.mapped, start, start + size);
    range_include(&system->mappings.backed, start, start + size);
    if (access != READ_WRITE)
        range_include(&system->mappings.restricted, start, start + size);
    if (access != PROT_NONE)
        count_granted(system, start, start + size);
    return (intptr_t)start;
}

/* Over part of a pool, of the break or of a static array. */
static intptr_t map_over_other_memory(struct system *system, uintptr_t start, size_t size,
                                      int access)
{
    unlock_and_unguard(&system->mappings, start, start + size);
    discard_pages(system, start, start + size);
    change_access(system, start, start + size, access);
    return (intptr_t)start;
}

static intptr_t map(struct system *system, uintptr_t wanted, size_t length, int access, int flags,
                    int file, int64_t offset)
{
    struct mappings *mappings = &system->mappings;
    size_t page = flags & MAP_HUGETLB ? HUGE_PAGE : page_size(system, false),
           size = round_up(length, page);
    bool is_fixed = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE);
    bool is_plain = (flags & ~PLAIN_FLAGS) == (MAP_PRIVATE | MAP_ANONYMOUS);
    access &= READ_WRITE | PROT_EXEC;
    if (offset % (int64_t)page_size(system, false) != 0)
        return reject(system, "mmap", "the offset is not a multiple of the page size");
    if (!is_plain && !would_map(system, access, flags, file, offset))
        return -1;
    if (length == 0)
        return stimuli_of_call(&context.call) != 0 ? fail_with(EINVAL)
                                                   : reject(system, "mmap", "the length is 0");
    if (size == 0)
        return request_memory(system, length, false) - 1;
    if (is_fixed && wanted % page != 0)
        return reject(system, "mmap", "the fixed address is not a multiple of the page size");
    /* Most machines have set aside no huge pages, which is no refusal that a user could rule out. */
    if ((flags & MAP_HUGETLB) && (size_t)1 << system->environment.map_align != HUGE_PAGE)
        return fail_with(ENOMEM);

    bool is_own = is_fixed && (granted_from(system, wanted) >= size ||
                               covers(&mappings->restricted, wanted, wanted + size));
    if ((flags & MAP_FIXED_NOREPLACE) &&
        (is_own || touches(&mappings->mapped, wanted, wanted + size)))
        return fail_with(EEXIST);
    if (is_own && is_plain && !touches(&mappings->mapped, wanted, wanted + size))
        return map_over_other_memory(system, wanted, size, access);
    if (is_fixed && !claim_address(system, wanted, size))
        return -1;
    uintptr_t start = is_fixed ? wanted : place_mapping(system, wanted, size, access, flags);
    bool only_closes = is_fixed && access == PROT_NONE;
    if (!only_closes && !request_memory(system, access == PROT_NONE ? 0 : length, start != 0))
        return -1;
    if (touches(&mappings->mapped, start, start + size))
        unmap(system, start, start + size);
    if (flags & MAP_HUGETLB)
        range_include(&mappings->huge, start, start + size);
    if ((flags & MAP_LOCKED) || mappings->locks_new)
        range_include(&mappings->locked, start, start + size);
    if (flags & MAP_GROWSDOWN)
        name_unsimulated("MAP_GROWSDOWN");
    if (!is_plain)
        return back_mapping(system, start, size, access, flags, file, offset);
    open_mapping(system, start, size, access);
    return (intptr_t)start;
}

void *simulated_mmap64(void *wanted, size_t length, int access, int flags, int file, int64_t offset)
{
    struct system *system = enter_kernel(CALLER);
    return (void *)leave_kernel(
        CALLER, map(system, (uintptr_t)wanted, length, access, flags, file, offset));
}

void *simulated_mmap(void *wanted, size_t length, int access, int flags, int file, long offset)
{
    return simulated_mmap64(wanted, length, access, flags, file, offset);
}

static intptr_t unmap_own(struct system *system, uintptr_t start, size_t length)
{
    struct mappings *mappings = &system->mappings;
    size_t page = page_size(system, false);
    uintptr_t end = start + round_up(length, page);
    if (start % page != 0)
        return reject(system, "munmap", "the address is not a multiple of the page size");
    if (end <= start)
        return length == 0 ? fail_with(EINVAL) : reject(system, "munmap", "the range wraps");
    if (touches(&mappings->huge, start, end) && (start | end) % HUGE_PAGE != 0)
        return reject(system, "munmap", "the range is not made of whole huge pages");
    /* Linux would succeed, and take away whatever someone else has mapped there. */
    if (!covers(&mappings->mapped, start, end))
        fail(system->verdict, RULE_RELEASED_FOREIGN, (struct bytes){start, end - start},
             "the %zu bytes at %s are not all mapped by the target", (size_t)(end - start),
             describe_address(system, start));
    unmap(system, start, end);
    return 0;
}

int simulated_munmap(void *address, size_t length)
{
    struct system *system = enter_kernel(CALLER);
    return (int)leave_kernel(CALLER, unmap_own(system, (uintptr_t)address, length));
}
