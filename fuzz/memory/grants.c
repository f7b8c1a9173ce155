#include "memory/grants.h"

#include "memory/annotations.h"
#include "memory/range_set.h"
#include "memory/sources.h"
#include "memory/statics.h"
#include "model/finding.h"
#include "model/journal.h"
#include "model/shadow.h"
#include "target/target.h"

#include <errno.h>

enum { CANARY = 0xC9 };

struct grant_counts granted;

static struct environment current;
static struct range_set held, canaries;
static uint64_t refusals_due, grants_before_refusal;

void memory_reset(const struct environment *environment)
{
    current = *environment;
    granted = (struct grant_counts){0};
    refusals_due = 0;
    range_clear(&held);
    range_clear(&canaries);
    space_reset();
    break_reset();
    mappings_reset();
}

const struct environment *memory_environment(void)
{
    return &current;
}

void refuse_requests(uint64_t count, uint64_t after)
{
    refusals_due = count;
    grants_before_refusal = after;
}

static bool refusal_is_due(void)
{
    if (refusals_due == 0)
        return false;
    if (grants_before_refusal > 0) {
        grants_before_refusal--;
        return false;
    }
    refusals_due--;
    return true;
}

bool request_memory(size_t size, bool has_room)
{
    uint64_t limit = current.limit;
    if (profile.heap_limit != 0 && (limit == 0 || limit > profile.heap_limit))
        limit = profile.heap_limit;
    bool within_limit = limit == 0 || (granted.held <= limit && size <= limit - granted.held);
    bool is_injected = refusal_is_due();
    if (!is_injected && has_room && within_limit)
        return true;
    if (!may_use(STIMULUS_REFUSAL))
        cut_short(CUT_REFUSAL_RULED_OUT);
    granted.refusals++;
    granted.injected_refusals += is_injected;
    if (has_room && size > granted.most_withheld)
        granted.most_withheld = size;
    journal_memory(MEMORY_REFUSED, 0, size);
    errno = ENOMEM;
    return false;
}

void grant(uintptr_t start, uintptr_t end, uint8_t fill)
{
    space_open(start, end);
    /* Bytes that the target already holds keep their contents. */
    for (uintptr_t at = start; at < end;) {
        const struct range *own = range_overlapping(&held, at, end);
        if (own == NULL || own->start > at)
            space_fill(at, own == NULL ? end : own->start, fill);
        at = own == NULL ? end : own->end;
    }
    range_exclude(&canaries, start, end);
    granted.held += range_include(&held, start, end);
    granted.grants++;
    journal_memory(MEMORY_GRANTED, start, end - start);
}

void take_back(uintptr_t start, uintptr_t end)
{
    journal_memory(MEMORY_RELEASED, start, end - start);
    const struct block *live = block_overlapping(start, end);
    if (live != NULL && live->size > 0)
        report(RULE_RELEASED_LIVE, block_bytes(live), "it holds %s", describe_block(live));
    granted.held -= range_exclude(&held, start, end);
    granted.releases++;
    lift_annotations(start, end);
    space_close(start, end);
}

size_t granted_from(uintptr_t address)
{
    if (!space_contains(address))
        return static_bytes_from(address);
    const struct range *range = range_after(&held, address);
    return range != NULL && range->start <= address ? range->end - address : 0;
}

void add_canary(uintptr_t start, uintptr_t end)
{
    for (uintptr_t at = start; at < end; at++)
        *(volatile uint8_t *)at = CANARY;
    range_include(&canaries, start, end);
}

void check_canaries(void)
{
    for (const struct range *r = range_after(&canaries, 0); r; r = range_after(&canaries, r->end))
        for (uintptr_t at = r->start; at < r->end; at++)
            if (*(const uint8_t *)at != CANARY)
                report(RULE_WROTE_OUTSIDE, (struct bytes){at, 1}, "%s changed",
                       describe_address(at));
}

const struct range_set *granted_ranges(void)
{
    return &held;
}
