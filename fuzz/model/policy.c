#include "model/policy.h"

#include <errno.h>

void policy_allocated(struct model *model, const struct block *block)
{
    const struct grant_counts *granted = &model->system->grants.counts;
    if (block->made_by == OP_MALLOC && block->size > model->largest_served)
        model->largest_served = block->size;
    if (block->alignment == 0 &&
        (block->size > model->largest.size || model->largest.releases != granted->releases)) {
        model->largest.size = block->size;
        model->largest.number = block->number;
        model->largest.releases = granted->releases;
        model->largest.address = block->address;
        model->largest_was_split = false;
    } else if (block->address - model->largest.address < model->largest.size &&
               block->size < model->largest.size / 2) {
        model->largest_was_split = true;
    }
}

void policy_freed(struct model *model, const struct block *block, const struct grant_counts *before)
{
    model->last_freed.size = block->alignment == 0 ? block->size : 0;
    model->last_freed.number = context.number;
    model->last_freed.releases = before->releases;
}

/* A size class need not serve a smaller size, unless it has shown that it does. */
static bool is_within_largest(struct model *model, size_t size)
{
    return size == model->largest.size || (model->largest_was_split && size < model->largest.size &&
                                           size > model->largest.size / 2);
}

/* Room is left for a hand-in that asks for twice what it needs and guards against more. */
static bool lab_has_room(struct model *model, size_t size)
{
    const struct grant_counts *granted = &model->system->grants.counts;
    return size < simulated_lab_heap() / 4 && granted->held < simulated_lab_heap() / 2;
}

/* Remembers a request that failed although there was room, for the rule needless-null. It prefers
   one that is smaller than a request which succeeded, and otherwise the smallest. */
static void note_failure_with_room(struct model *model, size_t size)
{
    bool has_room = has_memory(MEMORY_SOURCE) || model->live_bytes < memory_held(model) / 8;
    uint64_t kept = bytes_asked(&model->needless_null);
    if (has_room && size < SIZE_MAX &&
        (kept == 0 || (kept >= model->largest_served && size < kept)))
        model->needless_null = context.call;
}

void policy_failed(struct model *model, size_t size, int error, const struct grant_counts *before)
{
    const struct grant_counts *granted = &model->system->grants.counts;
    enum op op = context.call.op;
    if (size == 0 || op == OP_RESIZE)
        return;
    if (profile.sets_errno && error != ENOMEM && !has_trait(op, ALIGNS) && op != OP_REALLOC_ALIGNED)
        note(model->verdict, RULE_ERRNO, NO_BYTES, "errno is %d", error);
    if (has_threads())
        return;
    if (granted->refusals == before->refusals && lab_has_room(model, size))
        note(model->verdict, RULE_LAB_NULL, NO_BYTES,
             "mem_sbrk refused nothing, and the lab's driver fails this");
    /* Above a page, realloc may have a limit of its own. */
    bool is_judged = creates_block(&context.call) ? !has_trait(op, ALIGNS)
                                                  : op == OP_REALLOC && size <= PAGE_BYTES;
    if (granted->refusals == before->refusals && is_judged)
        note_failure_with_room(model, size);
    if (op != OP_MALLOC)
        return;
    if (size == model->last_freed.size && model->last_freed.number + 1 == context.number &&
        model->last_freed.releases == granted->releases)
        note(model->verdict, RULE_NOT_REUSED, NO_BYTES, "call %zu freed one of size %zu",
             model->last_freed.number, size);
    else if (granted->injected_refusals == 0 && model->live_count == 0 &&
             is_within_largest(model, size) && model->largest.releases == granted->releases &&
             target.free != NULL && !model->blocks_were_dropped && !model->was_freed_by_realloc)
        note(model->verdict, RULE_NOT_MERGED, NO_BYTES, "call %zu got size %zu",
             model->largest.number, model->largest.size);
}
