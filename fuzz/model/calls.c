#include "model/calls.h"

#include "model/policy.h"

#include <errno.h>

/* One call, while it is being made and judged. */
struct attempt {
    struct model *model;
    const struct call *call;
    const char *name;
    struct block old; /* the block that it is given */
    struct entry *entry;
    struct grant_counts before;
    int error; /* errno after the call */
};

static void begin(struct attempt *attempt)
{
    struct model *model = attempt->model;
    const struct call *call = attempt->call;
    struct outcome *outcome = model->verdict->outcome;
    context.number = ++outcome->calls;
    context.call = *call;
    context.phase = IN_CALL;
    outcome->has_huge_request |= call->size > HUGE_SIZE || is_huge(call);
    attempt->entry = journal_call(model->verdict->journal, call, attempt->name);
    attempt->before = model->system->grants.counts;
    if (profile.sets_errno)
        *target_errno() = 0;
    enter_target(model->system);
    struct thread *thread = model->system->scheduler.running;
    if (thread != NULL && thread->is_new) {
        thread->is_new = false;
        if (target.thread_start != NULL)
            target.thread_start();
    }
}

static void return_from_target(struct model *model)
{
    leave_target();
    check_locks_released(model->system);
}

static void end(struct attempt *attempt, const void *result)
{
    struct model *model = attempt->model;
    const struct call *call = attempt->call;
    attempt->error = result == NULL && profile.sets_errno ? *target_errno() : 0;
    leave_target();
    journal_result(model->system, attempt->entry, (uintptr_t)result, 0);
    check_locks_released(model->system);
    bool succeeded = result != NULL || !has_trait(call->op, ANSWERS);
    model->verdict->outcome->succeeded |= (uint64_t)(succeeded && !passes_null(call)) << call->op;
    if (!has_trait(call->op, REQUESTS))
        return;
    model->verdict->outcome->failed += !succeeded && call->size != 0;
    if (model->observe != NULL)
        model->observe(call, succeeded,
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

/* Enters the target's answer in the model. NULL if that leaves no live block. */
static struct block *receive(const struct attempt *attempt, void *result, size_t size)
{
    struct model *model = attempt->model;
    struct outcome *outcome = model->verdict->outcome;
    const struct call *call = attempt->call;
    struct block answer = {
        .address = (uintptr_t)result,
        .size = size,
        .alignment = has_trait(call->op, ALIGNS) ? (size_t)call->extra : 0,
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
    if (model->on_block != NULL)
        model->on_block(model->listener, block);
    if (model->live.count > outcome->most_live)
        outcome->most_live = model->live.count;
    return block;
}

static void receive_and_fill(const struct attempt *attempt, void *result)
{
    struct block *block = receive(attempt, result, (size_t)attempt->call->size);
    if (block != NULL)
        write_contents(attempt->model, block);
}

static void end_with_block(struct attempt *attempt, void *result)
{
    end(attempt, result);
    receive_and_fill(attempt, result);
}

/* There is a check_NAME for each CALL of trace/operations.def. It takes the call's two numbers. */

static void check_malloc(struct attempt *attempt, size_t size, size_t unused)
{
    (void)unused;
    begin(attempt);
    end_with_block(attempt, target.malloc(size));
}

static void check_memalign(struct attempt *attempt, size_t size, size_t alignment)
{
    begin(attempt);
    end_with_block(attempt, target.memalign(alignment, size));
}

static void check_aligned_alloc(struct attempt *attempt, size_t size, size_t alignment)
{
    begin(attempt);
    end_with_block(attempt, target.aligned_alloc(alignment, size));
}

static void check_calloc(struct attempt *attempt, size_t item_size, size_t count)
{
    struct model *model = attempt->model;
    begin(attempt);
    void *result = target.calloc(count, item_size);
    end(attempt, result);

    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size)) {
        if (result != NULL)
            fail(model->verdict, RULE_PRODUCT_WRAPS, (struct bytes){(uintptr_t)result, size},
                 "the product wraps to %zu; it should have failed", size);
        size = SIZE_MAX;
    }
    struct block *block = receive(attempt, result, size);
    if (block == NULL)
        return;
    size_t at =
        pattern_mismatch(pattern_plain(0, model->patterned_whole), block->address, size, size);
    if (at < size)
        note(model->verdict, RULE_CALLOC_DIRTY, (struct bytes){block->address + at, 1},
             "byte %zu is 0x%02x", at, ((const uint8_t *)block->address)[at]);
    write_contents(model, block);
}

static void judge_error_code(struct verdict *verdict, int code, size_t alignment)
{
    bool valid = alignment >= sizeof(void *) && is_power_of_two(alignment);
    /* Where two errors apply, or a huge alignment is not supported, either code will do. */
    bool unusual = alignment > PAGE_BYTES || (!valid && context.call.size > HUGE_SIZE);
    if (unusual && (code == EINVAL || code == ENOMEM))
        return;
    if (!valid && code != EINVAL)
        note(verdict, RULE_ERROR_CODE, NO_BYTES, "%d, but this alignment must give EINVAL", code);
    if (valid && code != 0 && code != ENOMEM)
        note(verdict, RULE_ERROR_CODE, NO_BYTES, "%d, but it must be 0 or ENOMEM", code);
}

static void check_posix_memalign(struct attempt *attempt, size_t size, size_t alignment)
{
    static char preset;
    struct verdict *verdict = attempt->model->verdict;
    void *output = &preset;
    begin(attempt);
    int code = target.posix_memalign(&output, alignment, size);
    void *result = code != 0 || output == &preset ? NULL : output;
    end(attempt, result);

    judge_error_code(verdict, code, alignment);
    if (code == 0 && (output == &preset || (output == NULL && size != 0)))
        note(verdict, RULE_ERROR_OUTPUT, NO_BYTES, "it returned 0 but no block");
    else if (code != 0 && output == NULL)
        note(verdict, RULE_NULLED_OUTPUT, NO_BYTES,
             "POSIX allows that, but glibc leaves it as it was");
    else if (code != 0 && output != &preset)
        note(verdict, RULE_ERROR_OUTPUT, NO_BYTES, "it returned %d, but changed the pointer", code);

    if (result != NULL && !is_power_of_two(alignment))
        attempt->model->blocks_were_dropped = true; /* nothing is promised of such a block */
    else
        receive_and_fill(attempt, result);
}

static void keep_after_failure(const struct attempt *attempt)
{
    struct model *model = attempt->model;
    const struct block *old = &attempt->old;
    if (bytes_owned(model, old->address, old->size) < old->size)
        fail(model->verdict, RULE_FAILED_REALLOC, block_bytes(old),
             "its memory went back to the system");
    struct block *block = block_in(model, attempt->call->block);
    *block = *old;
    block->name = attempt->name;
    if (adopt(model, block, old->usable))
        check_contents(model, block, RULE_FAILED_REALLOC);
    policy_failed(model, (size_t)attempt->call->size, attempt->error, &attempt->before);
}

static void receive_resized(const struct attempt *attempt, void *result, size_t size)
{
    const struct block *old = &attempt->old;
    struct block *block = receive(attempt, result, size);
    if (block == NULL)
        return;
    size_t common = old->size < size ? old->size : size;
    size_t at = pattern_mismatch(old->pattern, block->address, old->laid_out, common);
    if (at < common)
        note(attempt->model->verdict, RULE_REALLOC_CONTENTS,
             (struct bytes){block->address + at, common - at},
             "byte %zu of %zu is 0x%02x, but was 0x%02x", at, common,
             ((const uint8_t *)block->address)[at], pattern_byte(old->pattern, at));
    write_contents(attempt->model, block);
}

static void check_realloc(struct attempt *attempt, size_t size, size_t extra)
{
    begin(attempt);
    void *result = target.realloc((void *)attempt->old.address, attempt->old.size, size);
    end(attempt, result);
    if (extra == FROM_NULL)
        receive_and_fill(attempt, result);
    else if (result != NULL)
        receive_resized(attempt, result, size);
    else if (size != 0)
        keep_after_failure(attempt);
    else
        attempt->model->blocks_were_dropped = true; /* it may or may not be freed */
}

static void check_free(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    const struct block *old = &attempt->old;
    begin(attempt);
    if (old->alignment != 0 && target.free_aligned != NULL)
        target.free_aligned((void *)old->address, old->alignment, old->size);
    else
        target.free((void *)old->address, old->size);
    end(attempt, NULL);
    policy_freed(attempt->model, old, &attempt->before);
}

static void check_trim(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    begin(attempt);
    target.trim();
    end(attempt, NULL);
}

static void check_region(struct attempt *attempt, size_t size, size_t offset)
{
    struct system *system = attempt->model->system;
    uintptr_t start = grant_pool(system, size, offset);
    system->verdict->outcome->skipped += start == 0;
    if (start == 0)
        return;
    begin(attempt);
    end(attempt, target.add_region((void *)start, size) ? (void *)start : NULL);
    check_canaries(system);
}

/* The thread may make further calls, as the destructors of a program's own keys do. */
static void check_destructors(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    begin(attempt);
    run_thread_destructors(attempt->model->system);
    end(attempt, NULL);
}

static void check_exit(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    begin(attempt);
    if (target.thread_exit != NULL)
        target.thread_exit();
    run_thread_destructors(attempt->model->system);
    end(attempt, NULL);
}

void checked_call(struct model *model, const struct call *call, const char *name)
{
    struct attempt attempt;
    attempt.model = model;
    attempt.call = call;
    attempt.name = name;
    attempt.old.address = attempt.old.size = attempt.old.alignment = 0;
    if (creates_block(call)) {
        vacate(model, call->block);
    } else if (uses_block(call)) {
        /* From here until the call returns, the block is the target's. */
        struct block *block = block_in(model, call->block);
        check_contents(model, block, RULE_CORRUPTED);
        attempt.old = *block;
        forget(model, block);
    }
    switch (call->op) {
#define CALL(id, number, word, name, ...)                                                          \
    case OP_##id:                                                                                  \
        check_##name(&attempt, (size_t)call->size, (size_t)call->extra);                           \
        break;
#define OPERATION(...)
#include "trace/operations.def"
    }
}

void run_checker(struct model *model)
{
    if (target.check == NULL || model->checker_failed)
        return;
    enum phase phase = context.phase;
    context.phase = IN_CHECKER;
    enter_target(model->system);
    model->checker_failed = !target.check();
    return_from_target(model);
    context.phase = phase;
    if (model->checker_failed)
        note(model->verdict, RULE_CHECKER, NO_BYTES, "the checker returned false");
}
