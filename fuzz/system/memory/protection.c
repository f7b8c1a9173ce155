/* mprotect, madvise and their kin. They work on pages from any source. */
#include "system/system.h"

#include <string.h>
#include <unistd.h>

enum { DONTNEED_LOCKED = 24, LAST_HINT = 25, GUARD_INSTALL = 102, GUARD_REMOVE = 103 };
enum { KEEPS_ALL = 0, DISCARDS_ALL = 1 };

/* How many bytes from here on the target has, with or without access. */
static size_t bytes_had_from(struct system *system, uintptr_t address)
{
    const struct range_set *const sets[2] = {&system->mappings.mapped,
                                             &system->mappings.restricted};
    for (size_t i = 0; i < 2; i++)
        if (touches(sets[i], address, address + 1))
            return range_after(sets[i], address)->end - address;
    /* The rest of the break's last page is no one else's. */
    if (address == system->brk.now && address > system->brk.own_from)
        return round_up(address, page_size(system, false)) - address;
    return granted_from(system, address);
}

/* The first address in the range that the target does not have, or the end. */
static uintptr_t first_foreign(struct system *system, uintptr_t at, uintptr_t end)
{
    for (size_t had; at < end && (had = bytes_had_from(system, at)) > 0;)
        at = had < end - at ? at + had : end;
    return at;
}

/* The first page at which Linux would find nothing mapped, or the end. A page that the target only
   shares is mapped too, and so may be any outside the simulated space. */
static uintptr_t first_unmapped(struct system *system, uintptr_t at, uintptr_t end)
{
    size_t page = page_size(system, false);
    while ((at = round_down(first_foreign(system, at, end), page)) < end) {
        if (space_contains(&system->space, at) ? !touches(&system->grants.held, at, at + page)
                                               : msync((void *)at, page, MS_ASYNC) != 0)
            return at;
        at += page;
    }
    return end;
}

static void check_is_own(struct system *system, const char *function, uintptr_t start,
                         uintptr_t end)
{
    uintptr_t foreign = first_foreign(system, start, end);
    if (foreign < end)
        fail(system->verdict, RULE_RELEASED_FOREIGN, (struct bytes){foreign, 1},
             "%s takes a whole page, and %s is not the target's", function,
             describe_address(system, foreign));
}

void change_access(struct system *system, uintptr_t start, uintptr_t end, int access)
{
    struct mappings *mappings = &system->mappings;
    bool was_restricted = touches(&mappings->restricted, start, end);
    if (start >= end || (access == READ_WRITE && !was_restricted))
        return;
    bool is_counted = covers(&mappings->mapped, start, end);
    if (access == PROT_NONE && is_counted && touches(&system->grants.held, start, end))
        count_released(system, start, end);
    else if (access == PROT_NONE)
        system->before_release(system->observer, start, end);
    else if (is_counted && !covers(&system->grants.held, start, end))
        count_granted(system, start, end);
    space_lend(&system->space, start, end);
    counted_work += 2 * WORK_PER_SYSTEM_CALL;
    mprotect((void *)start, end - start, access);
    (access == READ_WRITE ? range_exclude : range_include)(&mappings->restricted, start, end);
}

static size_t bytes_without_access(struct system *system, uintptr_t start, uintptr_t end)
{
    size_t closed = end - start;
    for (const struct range *r;
         start < end && (r = range_overlapping(&system->grants.held, start, end)) != NULL;
         start = r->end)
        closed -= (r->end < end ? r->end : end) - (r->start > start ? r->start : start);
    return closed;
}

/* Like Linux, it changes the pages before the first hole, and then fails. */
static intptr_t protect_pages(struct system *system, uintptr_t start, size_t length, int access)
{
    struct mappings *mappings = &system->mappings;
    size_t page = page_size(system, false);
    uintptr_t end = start + round_up(length, page);
    if (start % page != 0)
        return reject(system, "mprotect", "the address is not a multiple of the page size");
    if (length == 0)
        return 0;
    if (end <= start)
        return fail_with(ENOMEM);
    if (access & ~(READ_WRITE | PROT_EXEC))
        return reject(system, "mprotect", "the protection is unknown");
    uintptr_t hole = first_unmapped(system, start, end);
    if ((access & READ_WRITE) != READ_WRITE)
        check_is_own(system, "mprotect", start, hole);
    size_t opened = access != PROT_NONE && covers(&mappings->mapped, start, hole)
                        ? bytes_without_access(system, start, hole)
                        : 0;
    if (opened > 0 && !request_memory(system, opened, true))
        return -1;
    /* A file may not allow it. */
    if (touches(&mappings->backed, start, hole) &&
        mprotect((void *)start, hole - start, access) != 0)
        return fail_with(errno);
    if (first_foreign(system, start, hole) == hole)
        change_access(system, start, hole, access);
    return hole == end ? 0 : fail_with(ENOMEM);
}

int simulated_mprotect(void *address, size_t length, int access)
{
    struct system *system = enter_kernel(CALLER);
    return (int)leave_kernel(CALLER, protect_pages(system, (uintptr_t)address, length, access));
}

void discard_pages(struct system *system, uintptr_t start, uintptr_t end)
{
    bool is_backed = touches(&system->mappings.backed, start, end);
    if (!is_backed)
        system->before_release(system->observer, start, end);
    if (is_backed || touches(&system->mappings.restricted, start, end) ||
        touches(&system->mappings.guarded, start, end))
        drop_pages(start, end);
    else
        zero_sparsely(start, end);
}

/* Linux may discard each page at any time until it is written. */
static void free_lazily(struct system *system, uintptr_t start, uintptr_t end)
{
    size_t page = page_size(system, false), choice = system->environment.discard;
    system->before_release(system->observer, start, end);
    if (choice == DISCARDS_ALL || (choice != KEEPS_ALL && end - start > LARGEST_NEAR))
        discard_pages(system, start, end);
    else if (choice != KEEPS_ALL)
        for (uintptr_t at = start + (start / page + choice) % 2 * page; at < end; at += 2 * page)
            discard_pages(system, at, at + page);
}

static void unguard(struct mappings *mappings, uintptr_t start, uintptr_t end)
{
    while (touches(&mappings->guarded, start, end)) {
        const struct range *range = range_overlapping(&mappings->guarded, start, end);
        uintptr_t from = range->start > start ? range->start : start;
        uintptr_t to = range->end < end ? range->end : end;
        madvise((void *)from, to - from, GUARD_REMOVE);
        range_exclude(&mappings->guarded, from, to);
    }
}

void unlock_and_unguard(struct mappings *mappings, uintptr_t start, uintptr_t end)
{
    unguard(mappings, start, end);
    if (touches(&mappings->locked, start, end))
        range_exclude(&mappings->locked, start, end);
}

static intptr_t drop_contents(struct system *system, uintptr_t start, uintptr_t end, int advice)
{
    check_is_own(system, "madvise", start, end);
    if (advice == GUARD_INSTALL) {
        system->before_release(system->observer, start, end);
        range_include(&system->mappings.guarded, start, end);
    }
    if (advice == MADV_DONTNEED || advice == DONTNEED_LOCKED)
        discard_pages(system, start, end);
    else if (advice == MADV_FREE && !touches(&system->mappings.backed, start, end))
        free_lazily(system, start, end);
    else if (madvise((void *)start, end - start, advice) != 0)
        return fail_with(errno);
    return 0;
}

static intptr_t advise_mapped(struct system *system, uintptr_t start, uintptr_t end, int advice)
{
    if (advice == GUARD_REMOVE)
        unguard(&system->mappings, start, end);
    else if (advice > LAST_HINT && advice != GUARD_INSTALL)
        name_unsimulated("madvise advice %d", advice);
    if (advice != MADV_DONTNEED && advice != DONTNEED_LOCKED && advice != MADV_FREE &&
        advice != MADV_REMOVE && advice != GUARD_INSTALL)
        return 0; /* no other advice changes what memory holds */
    if (advice == DONTNEED_LOCKED || !touches(&system->mappings.locked, start, end))
        return drop_contents(system, start, end, advice);
    uintptr_t locked = range_overlapping(&system->mappings.locked, start, end)->start;
    if (locked > start)
        drop_contents(system, start, locked, advice);
    return fail_with(EINVAL);
}

/* Like Linux, it works on every page that is mapped, and then fails if there was a hole. */
static intptr_t advise(struct system *system, uintptr_t start, size_t length, int advice)
{
    size_t page = page_size(system, false);
    uintptr_t end = start + round_up(length, page);
    if (advice != MADV_DONTNEED && advice != MADV_FREE && madvise(NULL, 0, advice) != 0)
        return fail_with(EINVAL); /* allocators try advice that only some kernels know */
    if (start % page != 0)
        return reject(system, "madvise", "the address is not a multiple of the page size");
    if (end <= start && length != 0)
        return reject(system, "madvise", "the range wraps");
    bool has_hole = false;
    while (start < end) {
        uintptr_t hole = first_unmapped(system, start, end);
        if (start < hole && advise_mapped(system, start, hole, advice) != 0)
            return -1;
        const struct range *next =
            hole < end ? range_overlapping(&system->mappings.mapped, hole, end) : NULL;
        has_hole |= hole < end;
        start = next != NULL ? next->start : end;
    }
    return has_hole ? fail_with(ENOMEM) : 0;
}

int simulated_madvise(void *address, size_t length, int advice)
{
    struct system *system = enter_kernel(CALLER);
    return (int)leave_kernel(CALLER, advise(system, (uintptr_t)address, length, advice));
}

/* Adds the pages to the locked ones or takes them out, up to the first that is not mapped. */
static int change_locks(void *address, size_t length,
                        size_t (*change)(struct range_set *, uintptr_t, uintptr_t))
{
    struct system *system = enter_system();
    size_t page = page_size(system, false);
    uintptr_t start = round_down((uintptr_t)address, page);
    uintptr_t end = round_up((uintptr_t)address + length, page);
    uintptr_t hole = first_unmapped(system, start, end);
    if (change != NULL && start < hole)
        change(&system->mappings.locked, start, hole);
    leave_system();
    return or_errno(hole == end ? 0 : ENOMEM);
}

int simulated_mlock(void *address, size_t length)
{
    return change_locks(address, length, range_include);
}

int simulated_munlock(void *address, size_t length)
{
    return change_locks(address, length, range_exclude);
}

int simulated_mlockall(int flags)
{
    struct system *system = enter_system();
    const struct range_set *const sets[2] = {&system->mappings.mapped, &system->grants.held};
    for (size_t i = 0; i < 2 && (flags & MCL_CURRENT); i++)
        for (const struct range *r = range_after(sets[i], 0); r; r = range_after(sets[i], r->end))
            range_include(&system->mappings.locked, round_down(r->start, PAGE_BYTES),
                          round_up(r->end, PAGE_BYTES));
    system->mappings.locks_new = flags & MCL_FUTURE;
    leave_system();
    return or_errno(flags & (MCL_CURRENT | MCL_FUTURE) ? 0 : EINVAL);
}

int simulated_munlockall(void)
{
    range_clear(&current_system->mappings.locked);
    current_system->mappings.locks_new = false;
    return 0;
}

int simulated_msync(void *address, size_t length)
{
    return (uintptr_t)address % page_size(current_system, false) != 0
               ? (int)fail_with(EINVAL)
               : change_locks(address, length, NULL);
}

/* Linux may bring in any page that is mapped, so all are said to be there. */
int simulated_mincore(void *address, size_t length, unsigned char *pages)
{
    size_t page = page_size(current_system, false);
    int result = simulated_msync(address, length);
    if (result == 0)
        memset(pages, 1, round_up(length, page) / page);
    return result;
}
