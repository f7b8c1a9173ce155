#include "model/policy.h"

#include "target/target.h"

#include <errno.h>

static struct {
    uintptr_t address;
    size_t size, number;
    size_t releases; /* memory that went back to the system need not come again */
} last_freed, largest;

static bool largest_was_split;

void policy_reset(void)
{
    last_freed.size = largest.size = 0;
}

void policy_allocated(const struct block *block)
{
    if (block->alignment == 0 &&
        (block->size > largest.size || largest.releases != granted.releases)) {
        largest.size = block->size;
        largest.number = block->number;
        largest.releases = granted.releases;
        largest.address = block->address;
        largest_was_split = false;
    } else if (block->address - largest.address < largest.size && block->size < largest.size / 2) {
        largest_was_split = true;
    }
}

void policy_freed(const struct block *block, const struct grant_counts *before)
{
    last_freed.size = block->alignment == 0 ? block->size : 0;
    last_freed.number = context.number;
    last_freed.releases = before->releases;
}

/* A size class need not serve a smaller size, unless it has shown that it does. */
static bool is_within_largest(size_t size)
{
    return size == largest.size ||
           (largest_was_split && size < largest.size && size > largest.size / 2);
}

/* Room is left for a hand-in that asks for twice what it needs and guards against more. */
static bool lab_has_room(size_t size)
{
    return size < profile.heap_limit / 4 && granted.held < profile.heap_limit / 2;
}

void policy_failed(size_t size, int error, const struct grant_counts *before)
{
    enum op op = context.call.op;
    if (size == 0)
        return;
    if (profile.sets_errno && error != ENOMEM && !is_aligned_call(op))
        report(RULE_ERRNO, NO_BYTES, "errno is %d", error);
    if (threads_running)
        return;
    if (granted.refusals == before->refusals && lab_has_room(size))
        report(RULE_LAB_NULL, NO_BYTES,
               "mem_sbrk refused nothing, and the lab's driver fails this");
    if (op != OP_MALLOC)
        return;
    if (size == last_freed.size && last_freed.number + 1 == context.number &&
        last_freed.releases == granted.releases)
        report(RULE_NOT_REUSED, NO_BYTES, "call %zu freed one of size %zu", last_freed.number,
               size);
    else if (granted.injected_refusals == 0 && live_count() == 0 && is_within_largest(size) &&
             largest.releases == granted.releases && target.free != NULL && !blocks_were_dropped)
        report(RULE_NOT_MERGED, NO_BYTES, "call %zu got size %zu", largest.number, largest.size);
}
