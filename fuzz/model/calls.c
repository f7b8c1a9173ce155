#include "model/calls.h"

#include "model/order.h"
#include "model/policy.h"

#include <errno.h>

enum { BLOCK_OVERHEAD_GUESS = 64, FOREIGN_BYTES = 2 * PAGE_BYTES };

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
    if (profile.stops_when_full && has_trait(call->op, REQUESTS) && !is_huge(call))
        model->bytes_requested += bytes_asked(call) +
                                  (has_trait(call->op, ALIGNS) ? call->extra : 0) +
                                  BLOCK_OVERHEAD_GUESS;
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
    model->freed_count = 0;
    /* No memory need have run out for a resize in place to fail. */
    model->verdict->outcome->failed += !succeeded && call->size != 0 && call->op != OP_RESIZE;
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
    if (profile.frees_in_stack_order)
        push_block(model, block);
    if (model->on_block != NULL)
        model->on_block(model->listener, block);
    if (model->live.count > outcome->most_live)
        outcome->most_live = model->live.count;
    return block;
}

/* SIZE_MAX if the product of its numbers overflows, and then the call must have failed. */
static size_t size_asked(const struct attempt *attempt, const void *result)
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

static void receive_and_fill(const struct attempt *attempt, void *result)
{
    struct block *block = receive(attempt, result, size_asked(attempt, result));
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

static void check_memalign_at(struct attempt *attempt, size_t size, size_t alignment)
{
    begin(attempt);
    end_with_block(attempt, target.memalign_at(alignment, (size_t)attempt->call->third, size));
}

static void check_calloc(struct attempt *attempt, size_t item_size, size_t count)
{
    struct model *model = attempt->model;
    begin(attempt);
    void *result = target.calloc(count, item_size);
    end(attempt, result);

    size_t size = size_asked(attempt, result);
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
    policy_failed(model, size_asked(attempt, NULL), attempt->error, &attempt->before);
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

static void end_resizing(struct attempt *attempt, void *result)
{
    end(attempt, result);
    size_t size = size_asked(attempt, result);
    if (passes_null(attempt->call))
        receive_and_fill(attempt, result);
    else if (result != NULL)
        receive_resized(attempt, result, size);
    else if (size != 0)
        keep_after_failure(attempt);
    else
        attempt->model->blocks_were_dropped = true; /* it may or may not be freed */
}

static void check_realloc(struct attempt *attempt, size_t size, size_t extra)
{
    (void)extra;
    begin(attempt);
    end_resizing(attempt, target.realloc((void *)attempt->old.address, attempt->old.size, size));
}

static void check_reallocarray(struct attempt *attempt, size_t size, size_t extra)
{
    (void)extra;
    size_t count = (size_t)attempt->call->third;
    begin(attempt);
    end_resizing(attempt, target.reallocarray((void *)attempt->old.address, count, size));
}

static void check_realloc_aligned(struct attempt *attempt, size_t size, size_t extra)
{
    (void)extra;
    const struct block *old = &attempt->old;
    begin(attempt);
    end_resizing(attempt,
                 target.realloc_aligned((void *)old->address, old->size, old->alignment, size));
}

static void check_resize(struct attempt *attempt, size_t size, size_t extra)
{
    (void)extra;
    void *block = (void *)attempt->old.address;
    begin(attempt);
    end_resizing(attempt, target.resize(block, attempt->old.size, size) ? block : NULL);
}

static void call_free(const struct block *block)
{
    if (block->alignment != 0 && target.free_aligned != NULL)
        target.free_aligned((void *)block->address, block->alignment, block->size);
    else
        target.free((void *)block->address, block->size);
}

static void call_free_sized(const struct block *block)
{
    if (block->alignment != 0)
        target.free_aligned_sized((void *)block->address, block->alignment, block->size);
    else
        target.free_sized((void *)block->address, block->size);
}

static inline void free_with(struct attempt *attempt, void (*call)(const struct block *block))
{
    struct model *model = attempt->model;
    begin(attempt);
    if (profile.sets_errno)
        *target_errno() = EDOM;
    call(&attempt->old);
    int error = profile.sets_errno ? *target_errno() : EDOM;
    end(attempt, NULL);
    if (error != EDOM)
        note(model->verdict, RULE_FREE_ERRNO, NO_BYTES, "it is now %d; POSIX has free keep it",
             error);
    policy_freed(model, &attempt->old, &attempt->before);
    if (target_has(OP_FREE_AGAIN) && attempt->old.address != 0)
        model->freed[model->freed_count++ % FREED_KEPT] = attempt->old;
}

static void check_free(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    free_with(attempt, call_free);
}

static void check_free_sized(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    free_with(attempt, call_free_sized);
}

static void free_wrongly(struct attempt *attempt, const struct block *block)
{
    attempt->model->was_misused = true;
    begin(attempt);
    call_free(block);
    end(attempt, NULL);
}

static void check_free_again(struct attempt *attempt, size_t steps, size_t extra)
{
    (void)extra;
    struct model *model = attempt->model;
    free_wrongly(attempt, &model->freed[(model->freed_count - 1 - steps) % FREED_KEPT]);
}

/* The pointer has readable bytes on both sides, where the allocator may look for a header. */
static void check_free_foreign(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    static _Alignas(PAGE_BYTES) uint8_t foreign[FOREIGN_BYTES];
    struct pattern zeroes = pattern_plain(0, sizeof foreign);
    uintptr_t start = (uintptr_t)foreign;
    pattern_write(zeroes, start, sizeof foreign);
    free_wrongly(attempt, &(struct block){.address = start + PAGE_BYTES + 64, .size = 32});
    size_t at = pattern_mismatch(zeroes, start, sizeof foreign, sizeof foreign);
    if (at < sizeof foreign)
        fail(attempt->model->verdict, RULE_WROTE_OUTSIDE, NO_BYTES,
             "it wrote at %+d from the foreign pointer", (int)at - (int)PAGE_BYTES - 64);
}

static void check_mark(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    struct model *model = attempt->model;
    begin(attempt);
    void *value = target.mark();
    end(attempt, NULL);
    model->marks[model->mark_count++] = (struct mark){value, context.number};
}

/* The journal's entry gets the number of the mark's call as its size. */
static void check_rewind(struct attempt *attempt, size_t steps, size_t extra)
{
    (void)extra;
    struct mark mark = *mark_before(attempt->model, steps);
    end_blocks_after(attempt->model, mark.number);
    begin(attempt);
    target.rewind(mark.value);
    end(attempt, NULL);
    journal_result(attempt->model->system, attempt->entry, 0, mark.number);
}

static void check_reset(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    end_blocks_after(attempt->model, 0);
    begin(attempt);
    target.reset();
    end(attempt, NULL);
}

static void check_extend(struct attempt *attempt, size_t bytes, size_t extra)
{
    (void)extra;
    struct system *system = attempt->model->system;
    resize_pool(system, system->pieces.first_pool.size + bytes);
    begin(attempt);
    target.extend(bytes);
    end(attempt, NULL);
    check_canaries(system);
}

static void check_truncate(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    struct system *system = attempt->model->system;
    struct bytes pool = system->pieces.first_pool;
    begin(attempt);
    void *new_end = target.truncate();
    end(attempt, new_end);
    size_t kept = (uintptr_t)new_end - pool.start;
    if (kept > pool.size)
        fail(system->verdict, RULE_RELEASED_FOREIGN, NO_BYTES,
             "the new end is not within the pool, which has %zu bytes", pool.size);
    resize_pool(system, kept);
}

static void check_inspect(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    begin(attempt);
    target.inspect();
    end(attempt, NULL);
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
    attempt.old = (struct block){0};
    attempt.error = 0;
    if (creates_block(call)) {
        vacate(model, call->block);
    } else if (uses_block(call)) {
        /* From here until the call returns, the block is the target's. */
        struct block *block = block_in(model, call->block);
        check_contents(model, block, RULE_CORRUPTED);
        attempt.old = *block;
        forget(model, block);
        if (model->mark_count > 0)
            drop_marks_after(model, block->number);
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
