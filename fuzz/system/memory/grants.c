#include "system/system.h"

enum { CANARY = 0xC9 };

void grants_reset(struct system *system)
{
    struct grants *grants = &system->grants;
    struct space *space = &system->space;
    for (const struct range *r = range_after(&grants->held, 0); r;
         r = range_after(&grants->held, r->end)) {
        size_t near = near_bytes_from(space, r->start);
        if (near > 0)
            space_close(space, round_down(r->start, PAGE_BYTES),
                        near < r->end - r->start ? r->start + near : round_up(r->end, PAGE_BYTES));
    }
    space_reset(space);
    grants->counts = (struct grant_counts){0};
    grants->refusals_due = 0;
    grants->is_generous = false;
    range_clear(&grants->held);
    grants->generation++;
    range_clear(&grants->canaries);
}

static bool refusal_is_due(struct grants *grants)
{
    if (grants->refusals_due == 0)
        return false;
    if (grants->grants_before_refusal > 0) {
        grants->grants_before_refusal--;
        return false;
    }
    grants->refusals_due--;
    return true;
}

bool request_memory(struct system *system, size_t size, bool has_room)
{
    struct grant_counts *counts = &system->grants.counts;
    uint64_t limit = system->environment.limit;
    bool within_limit = limit == 0 || (counts->held <= limit && size <= limit - counts->held);
    if (has_room && system->grants.is_generous)
        return true;
    bool is_injected = refusal_is_due(&system->grants);
    if (!is_injected && has_room && within_limit)
        return true;
    if (!system->may_refuse)
        cut_short(system->verdict, CUT_REFUSAL_RULED_OUT);
    counts->refusals++;
    system->verdict->outcome->was_refused = true;
    counts->injected_refusals += is_injected;
    if (has_room && size > counts->most_withheld)
        counts->most_withheld = size;
    journal_memory(system, MEMORY_REFUSED, 0, size);
    fail_with(ENOMEM);
    return false;
}

void grant(struct system *system, uintptr_t start, uintptr_t end, uint8_t fill)
{
    struct grants *grants = &system->grants;
    bool is_far = near_bytes_from(&system->space, start) == 0;
    space_open(&system->space, start, end);
    /* Bytes that the target already holds keep their contents. */
    for (uintptr_t at = start; at < end;) {
        const struct range *own = range_overlapping(&grants->held, at, end);
        if (own == NULL || own->start > at)
            fill_fresh(at, own == NULL ? end : own->start, fill, is_far);
        at = own == NULL ? end : own->end;
    }
    count_granted(system, start, end);
}

void count_granted(struct system *system, uintptr_t start, uintptr_t end)
{
    struct grants *grants = &system->grants;
    sync_acquire(system, grants);
    range_exclude(&grants->canaries, start, end);
    grants->counts.held += range_include(&grants->held, start, end);
    grants->counts.grants++;
    if (grants->counts.held > grants->counts.most_held)
        grants->counts.most_held = grants->counts.held;
    if (grants->counts.held > grants->counts.later_peak)
        grants->counts.later_peak = grants->counts.held;
    counted_work += WORK_PER_GRANT;
    journal_memory(system, MEMORY_GRANTED, start, end - start);
}

void count_released(struct system *system, uintptr_t start, uintptr_t end)
{
    journal_memory(system, MEMORY_RELEASED, start, end - start);
    system->before_release(system->observer, start, end);
    system->grants.counts.held -= range_exclude(&system->grants.held, start, end);
    system->grants.generation++;
    system->grants.counts.releases++;
    lift_annotations(&system->annotations, start, end);
    sync_release(system, &system->grants);
}

void take_back(struct system *system, uintptr_t start, uintptr_t end)
{
    count_released(system, start, end);
    space_close(&system->space, start, end);
}

size_t granted_from(struct system *system, uintptr_t address)
{
    struct grants *grants = &system->grants;
    const struct range *range = range_after(
        space_contains(&system->space, address) ? &grants->held : &system->statics.objects,
        address);
    if (range == NULL || range->start > address)
        return 0;
    grants->latest = grants->found[address / FOUND_SPACING % FOUND_GRANTS] =
        (struct found_grant){range->start, range->end, grants->generation};
    return range->end - address;
}

size_t bytes_to_give_back(struct system *system)
{
    const struct range_set *held = &system->grants.held;
    size_t bytes = system->grants.counts.held - system->pieces.lent;
    uintptr_t end = is_lab() ? system->brk.now : system->brk.own_from;
    for (const struct range *r = range_overlapping(held, system->brk.start, end); r != NULL;
         r = range_overlapping(held, r->end, end))
        bytes -= (r->end < end ? r->end : end) - r->start;
    return bytes;
}

/* Canaries lie in poisoned memory. */
UNSANITIZED void add_canary(struct system *system, uintptr_t start, uintptr_t end)
{
    if (system->space.protects_near)
        return;
    for (uintptr_t at = start; at < end; at++)
        *(volatile uint8_t *)at = CANARY;
    range_include(&system->grants.canaries, start, end);
}

UNSANITIZED void check_canaries(struct system *system)
{
    const struct range_set *canaries = &system->grants.canaries;
    counted_work += canaries->count * WORK_PER_LINE;
    for (const struct range *r = range_after(canaries, 0); r; r = range_after(canaries, r->end))
        for (uintptr_t at = r->start; at < r->end; at++)
            if (*(const uint8_t *)at != CANARY)
                fail(system->verdict, RULE_WROTE_OUTSIDE, (struct bytes){at, 1}, "%s changed",
                     describe_address(system, at));
}
