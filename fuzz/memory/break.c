/* sbrk and brk. */
#include "memory/sources.h"

#include "model/context.h"
#include "model/finding.h"
#include "model/journal.h"
#include "model/locks.h"

#include <errno.h>

enum { ASAN_GRANULE = 8 };

uintptr_t break_start, break_now;

static uintptr_t own_from; /* from here to the break, no one else's memory lies between */
static uint64_t jump_bytes, jump_after;
static size_t watched_call, grants_in_call;
static bool asked_since_grant;

void break_reset(void)
{
    break_start = break_now = own_from = break_area.start + memory_environment()->break_offset;
    jump_bytes = 0;
    watched_call = SIZE_MAX;
}

static void jump_now(uint64_t bytes)
{
    if (bytes >= break_area.end - break_now)
        return;
    journal_memory(MEMORY_FOREIGN, break_now, bytes);
    own_from = break_now += bytes;
}

void jump_break(uint64_t bytes, uint64_t after)
{
    jump_after = after;
    jump_bytes = after == 0 ? 0 : bytes;
    if (after == 0)
        jump_now(bytes);
}

/* Never between sbrk(0) and the request that follows: no allocator could cope with that. */
static void jump_if_due(void)
{
    if (watched_call != context.number) {
        watched_call = context.number;
        grants_in_call = 0;
    }
    if (jump_bytes != 0 && grants_in_call >= jump_after && !asked_since_grant) {
        jump_now(jump_bytes);
        jump_bytes = 0;
    }
}

static void guard_odd_start(uintptr_t start)
{
    uintptr_t from = start;
    while (from % ASAN_GRANULE != 0 && granted_from(from - 1) == 0)
        from--;
    add_canary(from, start);
}

static void *grow(size_t size)
{
    check_growth_is_locked();
    jump_if_due();
    uintptr_t old = break_now;
    if (!request_memory(size, size < break_area.end - old))
        return (void *)-1;
    break_now += size;
    grant(old, break_now, memory_environment()->dirt);
    guard_odd_start(old);
    grants_in_call++;
    asked_since_grant = false;
    return (void *)old;
}

static void *shrink(size_t size)
{
    uintptr_t old = break_now;
    /* Linux refuses to move the break below where it started. */
    if (size > old - break_start) {
        errno = ENOMEM;
        return (void *)-1;
    }
    break_now -= size;
    if (break_now < own_from)
        report(RULE_RELEASED_FOREIGN, (struct bytes){break_now, own_from - break_now},
               "sbrk(-%zu) passes memory that someone else took with sbrk", size);
    take_back(break_now, old);
    return (void *)old;
}

void *simulated_sbrk(intptr_t increment)
{
    /* The real one is not thread-safe. */
    if (increment != 0)
        show_write_to_race_detector(&break_now);
    lock_harness();
    void *old = (void *)break_now;
    if (increment > 0)
        old = grow((size_t)increment);
    else if (increment < 0)
        old = shrink(0 - (size_t)increment);
    else
        asked_since_grant = true;
    unlock_harness();
    return old;
}

int simulated_brk(void *address)
{
    asked_since_grant = true; /* the caller worked the address out beforehand */
    return simulated_sbrk((intptr_t)((uintptr_t)address - break_now)) == (void *)-1 ? -1 : 0;
}
