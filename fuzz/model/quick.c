#include "model/quick.h"

#include "model/calls.h"

/* These calls take the usual way, and are the sample that gives the search its feedback. A prime
   does not fall on the same line of a loop each time. */
enum { OBSERVED_ONE_IN = 31 };

static inline void enter_quickly(struct model *model, enum op op, const struct call *call)
{
    context.number = ++model->verdict->outcome->calls;
    context.call = (struct call){.op = op, .size = call->size, .block = call->block};
    context.phase = IN_CALL;
    counted_work -= WORK_PER_LINE - WORK_PER_QUICK_LINE;
    enter_target(model->system);
}

static inline bool is_in_order(struct model *model, uintptr_t address, size_t size)
{
    return context.locks_held == 0 && (address & (alignment_for_size(size) - 1)) == 0 &&
           address != 0 && bytes_owned(model, address, size) == size;
}

static void quick_malloc(struct model *model, const struct call *call, struct block *block)
{
    struct system *system = model->system;
    struct outcome *outcome = model->verdict->outcome;
    size_t size = (size_t)call->size, refusals = system->grants.counts.refusals;
    if (profile.sets_errno)
        *target_errno() = 0;
    enter_quickly(model, OP_MALLOC, call);
    uintptr_t address = (uintptr_t)target.malloc(size);
    if (!is_in_order(model, address, size)) {
        struct attempt attempt = {model, call, .before = system->grants.counts};
        attempt.before.refusals = refusals;
        end_with_block(&attempt, (void *)address);
        return;
    }
    leave_target();
    *block = (struct block){.address = address,
                            .size = size,
                            .usable = size,
                            .laid_out = size,
                            .number = context.number,
                            .variable = call->block,
                            .pattern = pattern_numbered(context.number, model->patterned_whole),
                            .state = BLOCK_LIVE,
                            .made_by = OP_MALLOC};
    pattern_write(block->pattern, address, size);
    outcome->blocks++;
    model->unindexed_count++;
    count_as_live(model, block);
}

static bool quick_free(struct model *model, const struct call *call, struct block *block)
{
    if (bytes_owned(model, block->address, block->size) < block->size)
        return false;
    check_contents(model, block, RULE_CORRUPTED);
    forget(model, block);
    enter_quickly(model, OP_FREE, call);
    target.free((void *)block->address, block->size);
    return_from_target(model);
    return true;
}

/* These options have rules of their own for each call. */
static bool allows_quick_calls(void)
{
    return !has_threads() && profile.size_max == 0 && !profile.stops_when_full &&
           !target_has(OP_FREE_AGAIN);
}

bool quick_call(struct model *model, const struct call *call)
{
    struct block *block = block_in(model, call->block);
    if (!model->defers_indexing || model->meter.is_on || !allows_quick_calls() ||
        model->verdict->outcome->calls % OBSERVED_ONE_IN == 0 || model->mark_count > 0 ||
        model->was_destroyed)
        return false;
    if (call->op == OP_FREE)
        return block->state == BLOCK_LIVE && block->alignment == 0 && !passes_null(call) &&
               target.free != NULL && quick_free(model, call, block);
    if (call->op != OP_MALLOC || block->state == BLOCK_LIVE ||
        call->size - 1 >= LARGEST_UNINDEXED || call->size > profile.largest_argument)
        return false;
    quick_malloc(model, call, block);
    return true;
}
