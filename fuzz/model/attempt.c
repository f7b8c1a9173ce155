#include "model/attempt.h"

#include "model/order.h"
#include "model/policy.h"

enum { BLOCK_OVERHEAD_GUESS = 64 };

void begin_call(struct attempt *attempt)
{
    struct model *model = attempt->model;
    const struct call *call = attempt->call;
    struct outcome *outcome = model->verdict->outcome;
    context.number = ++outcome->calls;
    context.call = *call;
    context.phase = IN_CALL;
    outcome->was_refused = false;
    outcome->has_huge_request |= call->size > HUGE_SIZE || is_huge(call);
    attempt->entry = journal_call(model->verdict->journal, call, attempt->name);
    attempt->before = model->system->grants.counts;
    if (profile.stops_when_full && has_trait(call->op, REQUESTS) && !is_huge(call))
        model->bytes_requested += bytes_asked(call) +
                                  (has_trait(call->op, ALIGNS) ? call->extra : 0) +
                                  BLOCK_OVERHEAD_GUESS;
    if (profile.sets_errno)
        *target_errno() = 0;
    if (model->meter.is_on)
        meter_call_begins(model);
    enter_target(model->system);
    struct thread *thread = model->system->scheduler.running;
    if (thread != NULL && thread->is_new) {
        thread->is_new = false;
        if (target.thread_start != NULL)
            target.thread_start();
    }
}

void return_from_target(struct model *model)
{
    leave_target();
    check_locks_released(model->system);
}

void end_call(struct attempt *attempt, const void *result)
{
    struct model *model = attempt->model;
    const struct call *call = attempt->call;
    attempt->error = result == NULL && profile.sets_errno ? *target_errno() : 0;
    leave_target();
    journal_result(model->system, attempt->entry, (uintptr_t)result, 0);
    check_locks_released(model->system);
    struct outcome *outcome = model->verdict->outcome;
    bool succeeded = result != NULL || !has_trait(call->op, ANSWERS);
    if (has_trait(call->op, REQUESTS)) {
        model->freed_count = 0;
        /* No memory need have run out for a resize in place to fail. */
        outcome->failed += !succeeded && call->size != 0 && call->op != OP_RESIZE;
    }
    if (model->meter.is_on)
        meter_call_ends(attempt, !succeeded);
    /* A call with NULL or size 0 does not count as a test of its function. */
    bool is_test = (stimuli_of_call(call) & (STIMULUS_NULL | STIMULUS_ZERO)) == 0;
    outcome->tried |= (uint64_t)is_test << call->op;
    outcome->succeeded |= (uint64_t)(is_test && succeeded) << call->op;
    if (model->observe != NULL)
        model->observe(call, &attempt->old, succeeded,
                       model->system->grants.counts.grants != attempt->before.grants);
}

static size_t ask_usable_size(struct model *model, const struct block *block)
{
    if (target.usable_size == NULL)
        return block->size;
    enter_target(model->system);
    size_t usable = target.usable_size((void *)block->address);
    return_from_target(model);
    return usable;
}

struct block *receive_block(const struct attempt *attempt, void *result, size_t size)
{
    struct model *model = attempt->model;
    struct outcome *outcome = model->verdict->outcome;
    const struct call *call = attempt->call;
    /* A block that was aligned at an offset may stay where it is. */
    bool is_like_old = call->op == OP_RESIZE || call->op == OP_REALLOC_ALIGNED ||
                       (attempt->old.offset != 0 && (uintptr_t)result == attempt->old.address);
    struct block answer = {
        .address = (uintptr_t)result,
        .size = size,
        .alignment = is_like_old                   ? attempt->old.alignment
                     : has_trait(call->op, ALIGNS) ? (size_t)call->extra
                                                   : 0,
        .offset = is_like_old                  ? attempt->old.offset
                  : call->op == OP_MEMALIGN_AT ? (uint16_t)call->third
                                               : 0,
        .made_by = call->op,
        .number = context.number,
        .name = attempt->name,
        .variable = call->block,
    };
    if (result == NULL) {
        block_in(model, call->block)->state = BLOCK_NULL;
        policy_failed(model, size, attempt->error, &attempt->before);
        return NULL;
    }
    outcome->blocks++;
    model->address_sum = model->address_sum * 31 + answer.address;
    model->lowest = answer.address < model->lowest ? answer.address : model->lowest;
    model->highest = answer.address > model->highest ? answer.address : model->highest;
    journal_result(model->system, attempt->entry, answer.address, size);
    check_new_block(model, &answer);
    size_t usable = ask_usable_size(model, &answer);
    if (usable > size && usable - size < HUGE_SIZE)
        journal_result(model->system, attempt->entry, answer.address, usable);
    struct block *block = block_in(model, call->block);
    *block = answer;
    if (!adopt(model, block, usable))
        return NULL;
    policy_allocated(model, block);
    if (model->meter.is_on)
        meter_block(model, block);
    if (profile.frees_in_stack_order)
        push_block(model, block);
    return block;
}

size_t size_asked(const struct attempt *attempt, const void *result)
{
    size_t size;
    if (!__builtin_mul_overflow((size_t)count_of(attempt->call), (size_t)attempt->call->size,
                                &size))
        return size;
    if (result != NULL)
        fail(attempt->model->verdict, RULE_PRODUCT_WRAPS, (struct bytes){(uintptr_t)result, size},
             "the product wraps to %zu; it should have failed", size);
    return SIZE_MAX;
}
