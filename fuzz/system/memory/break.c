/* sbrk and brk. */
#include "system/system.h"

enum { ASAN_GRANULE = 8 };
#define LARGEST_LAB_HEAP (256 * MIB - 2 * PAGE_BYTES)

size_t simulated_lab_heap(void)
{
    return profile.lab_heap_limit < LARGEST_LAB_HEAP ? (size_t)profile.lab_heap_limit
                                                     : LARGEST_LAB_HEAP;
}

void break_reset(struct system *system)
{
    struct area *area =
        area_named(&system->space, system->environment.low_break ? AREA_LOW_BREAK : AREA_BREAK);
    system->brk.area = area->start != 0 ? area : &system->space.areas[AREA_BREAK];
    system->brk.start = system->brk.now = system->brk.own_from =
        system->brk.area->start + system->environment.break_offset;
    system->brk.jump_bytes = 0;
    system->brk.watched_call = SIZE_MAX;
}

static void jump_now(struct system *system, uint64_t bytes)
{
    if (bytes >= system->brk.area->end - system->brk.now)
        return;
    journal_memory(system, MEMORY_FOREIGN, system->brk.now, bytes);
    system->brk.own_from = system->brk.now += bytes;
}

void jump_break(struct system *system, uint64_t bytes, uint64_t after)
{
    /* A prebuilt library runs on glibc, whose sbrk two threads may not call at once. */
    after = profile.is_simulated_library ? 0 : after;
    system->brk.jump_after = after;
    system->brk.jump_bytes = after == 0 ? 0 : bytes;
    if (after == 0)
        jump_now(system, bytes);
}

/* Never between sbrk(0) and the request that follows: no allocator could cope with that. */
static void jump_if_due(struct system *system)
{
    if (system->brk.watched_call != context.number) {
        system->brk.watched_call = context.number;
        system->brk.grants_in_call = 0;
    }
    if (system->brk.jump_bytes != 0 && system->brk.grants_in_call >= system->brk.jump_after &&
        !system->brk.asked_since_grant) {
        jump_now(system, system->brk.jump_bytes);
        system->brk.jump_bytes = 0;
    }
}

static void guard_odd_start(struct system *system, uintptr_t start)
{
    uintptr_t from = start;
    while (from % ASAN_GRANULE != 0 && granted_from(system, from - 1) == 0)
        from--;
    add_canary(system, from, start);
}

static void *grow(struct system *system, size_t size)
{
    check_growth_is_locked(system);
    jump_if_due(system);
    uintptr_t old = system->brk.now;
    bool fits_lab = !is_lab() || size <= simulated_lab_heap() - (old - system->brk.start);
    if (!request_memory(system, size, fits_lab && size < system->brk.area->end - old))
        return (void *)-1;
    system->brk.now += size;
    /* Under an operating system, only the page that the break was in can hold old bytes. */
    uintptr_t fresh = round_up(old, PAGE_BYTES);
    grant(system, old, system->brk.now, profile.has_fresh_pages ? 0 : system->environment.dirt);
    if (profile.has_fresh_pages)
        fill_bytes(old, fresh < system->brk.now ? fresh : system->brk.now,
                   system->environment.dirt);
    if (system->mappings.locks_new)
        range_include(&system->mappings.locked, round_down(old, PAGE_BYTES),
                      round_up(system->brk.now, PAGE_BYTES));
    guard_odd_start(system, old);
    system->brk.grants_in_call++;
    system->brk.asked_since_grant = false;
    return (void *)old;
}

static void *shrink(struct system *system, size_t size)
{
    uintptr_t old = system->brk.now;
    if (size > old)
        return (void *)fail_with(ENOMEM);
    /* Linux does not move the break below where it started, and glibc takes that for success. */
    if (size > old - system->brk.start)
        return (void *)old;
    system->brk.now -= size;
    if (system->brk.now < system->brk.own_from)
        fail(system->verdict, RULE_RELEASED_FOREIGN,
             (struct bytes){system->brk.now, system->brk.own_from - system->brk.now},
             "sbrk(-%zu) passes memory that someone else took with sbrk", size);
    take_back(system, system->brk.now, old);
    unlock_and_unguard(&system->mappings, round_up(system->brk.now, PAGE_BYTES),
                       round_up(old, PAGE_BYTES));
    return (void *)old;
}

void *simulated_sbrk(intptr_t increment)
{
    /* The real one is not thread-safe. */
    if (has_threads() && increment != 0)
        plain_access((uintptr_t)&current_system->brk.now, sizeof(uintptr_t), true, CALLER);
    struct system *system = enter_kernel(CALLER);
    void *old = (void *)system->brk.now;
    if (increment > 0)
        old = grow(system, (size_t)increment);
    else if (increment < 0)
        old = shrink(system, 0 - (size_t)increment);
    else
        system->brk.asked_since_grant = true;
    return (void *)leave_kernel(CALLER, (intptr_t)old);
}

int simulated_brk(void *address)
{
    struct system *system = current_system;
    system->brk.asked_since_grant = true; /* the caller worked the address out beforehand */
    if ((uintptr_t)address < system->brk.start)
        return 0;
    if ((uintptr_t)address > system->brk.area->end)
        return request_memory(system, SIZE_MAX, false) - 1;
    return simulated_sbrk((intptr_t)((uintptr_t)address - system->brk.now)) == (void *)-1 ? -1 : 0;
}
