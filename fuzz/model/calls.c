#include "model/calls.h"

#include "model/attempt.h"
#include "model/order.h"
#include "model/policy.h"

#include <errno.h>

enum { FOREIGN_BYTES = 2 * PAGE_BYTES };

static void receive_and_fill(const struct attempt *attempt, void *result)
{
    struct block *block = receive_block(attempt, result, size_asked(attempt, result));
    if (block != NULL)
        write_contents(attempt->model, block);
}

void end_with_block(struct attempt *attempt, void *result)
{
    end_call(attempt, result);
    receive_and_fill(attempt, result);
}

/* There is a check_NAME for each CALL of trace/operations.def. It takes the call's two numbers. */

static void check_malloc(struct attempt *attempt, size_t size, size_t unused)
{
    (void)unused;
    begin_call(attempt);
    end_with_block(attempt, target.malloc(size));
}

static void check_memalign(struct attempt *attempt, size_t size, size_t alignment)
{
    begin_call(attempt);
    end_with_block(attempt, target.memalign(alignment, size));
}

static void check_aligned_alloc(struct attempt *attempt, size_t size, size_t alignment)
{
    begin_call(attempt);
    end_with_block(attempt, target.aligned_alloc(alignment, size));
}

static void check_memalign_at(struct attempt *attempt, size_t size, size_t alignment)
{
    begin_call(attempt);
    end_with_block(attempt, target.memalign_at(alignment, (size_t)attempt->call->third, size));
}

static void check_calloc(struct attempt *attempt, size_t item_size, size_t count)
{
    struct model *model = attempt->model;
    begin_call(attempt);
    void *result = target.calloc(count, item_size);
    end_call(attempt, result);

    size_t size = size_asked(attempt, result);
    struct block *block = receive_block(attempt, result, size);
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
    begin_call(attempt);
    int code = target.posix_memalign(&output, alignment, size);
    void *result = code != 0 || output == &preset ? NULL : output;
    end_call(attempt, result);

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
    struct block *block = receive_block(attempt, result, size);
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
    end_call(attempt, result);
    size_t size = size_asked(attempt, result);
    if (passes_null(attempt->call))
        receive_and_fill(attempt, result);
    else if (result != NULL)
        receive_resized(attempt, result, size);
    else if (size != 0)
        keep_after_failure(attempt);
    else if (attempt->model->system->grants.counts.refusals != attempt->before.refusals)
        attempt->model->blocks_were_dropped = true; /* it may have failed, and kept the block */
    else
        attempt->model->was_freed_by_realloc = true;
}

static void check_realloc(struct attempt *attempt, size_t size, size_t extra)
{
    (void)extra;
    begin_call(attempt);
    end_resizing(attempt, target.realloc((void *)attempt->old.address, attempt->old.size, size));
}

static void check_reallocarray(struct attempt *attempt, size_t size, size_t extra)
{
    (void)extra;
    size_t count = (size_t)attempt->call->third;
    begin_call(attempt);
    end_resizing(attempt, target.reallocarray((void *)attempt->old.address, count, size));
}

static void check_realloc_aligned(struct attempt *attempt, size_t size, size_t extra)
{
    (void)extra;
    const struct block *old = &attempt->old;
    begin_call(attempt);
    end_resizing(attempt,
                 target.realloc_aligned((void *)old->address, old->size, old->alignment, size));
}

static void check_resize(struct attempt *attempt, size_t size, size_t extra)
{
    (void)extra;
    void *block = (void *)attempt->old.address;
    begin_call(attempt);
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
    begin_call(attempt);
    if (profile.sets_errno)
        *target_errno() = EDOM;
    call(&attempt->old);
    int error = profile.sets_errno ? *target_errno() : EDOM;
    end_call(attempt, NULL);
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
    begin_call(attempt);
    call_free(block);
    end_call(attempt, NULL);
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
    begin_call(attempt);
    void *value = target.mark();
    end_call(attempt, NULL);
    model->marks[model->mark_count++] = (struct mark){value, context.number};
}

/* The journal's entry gets the number of the mark's call as its size. */
static void check_rewind(struct attempt *attempt, size_t steps, size_t extra)
{
    (void)extra;
    struct mark mark = *mark_before(attempt->model, steps);
    end_blocks_after(attempt->model, mark.number);
    begin_call(attempt);
    target.rewind(mark.value);
    end_call(attempt, NULL);
    journal_result(attempt->model->system, attempt->entry, 0, mark.number);
}

static void check_reset(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    end_blocks_after(attempt->model, 0);
    begin_call(attempt);
    target.reset();
    end_call(attempt, NULL);
}

static void check_destroy(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    struct system *system = attempt->model->system;
    end_blocks_after(attempt->model, 0);
    attempt->model->was_destroyed = true;
    begin_call(attempt);
    target.destroy();
    end_call(attempt, NULL);
    size_t kept = bytes_to_give_back(system);
    if (kept > 0)
        note(system->verdict, RULE_KEPT_AFTER_DESTROY, NO_BYTES,
             "%zu bytes have not gone back to the system", kept);
}

static void check_extend(struct attempt *attempt, size_t bytes, size_t extra)
{
    (void)extra;
    struct system *system = attempt->model->system;
    resize_pool(system, system->pieces.first_pool.size + bytes);
    begin_call(attempt);
    target.extend(bytes);
    end_call(attempt, NULL);
    check_canaries(system);
}

static void check_truncate(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    struct system *system = attempt->model->system;
    struct bytes pool = system->pieces.first_pool;
    begin_call(attempt);
    void *new_end = target.truncate();
    end_call(attempt, new_end);
    size_t kept = (uintptr_t)new_end - pool.start;
    if (kept > pool.size)
        fail(system->verdict, RULE_RELEASED_FOREIGN, NO_BYTES,
             "the new end is not within the pool, which has %zu bytes", pool.size);
    resize_pool(system, kept);
}

static void check_inspect(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    begin_call(attempt);
    target.inspect();
    end_call(attempt, NULL);
}

static void check_trim(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    begin_call(attempt);
    target.trim();
    end_call(attempt, NULL);
}

static void check_region(struct attempt *attempt, size_t size, size_t offset)
{
    struct system *system = attempt->model->system;
    uintptr_t start = grant_region(system, size, offset, attempt->call->third);
    system->verdict->outcome->skipped += start == 0;
    if (start == 0)
        return;
    begin_call(attempt);
    end_call(attempt, target.add_region((void *)start, size) ? (void *)start : NULL);
    check_canaries(system);
}

/* The thread may make further calls, as the destructors of a program's own keys do. */
static void check_destructors(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    begin_call(attempt);
    run_thread_destructors(attempt->model->system);
    end_call(attempt, NULL);
}

static void check_exit(struct attempt *attempt, size_t unused, size_t extra)
{
    (void)unused, (void)extra;
    begin_call(attempt);
    if (target.thread_exit != NULL)
        target.thread_exit();
    run_thread_destructors(attempt->model->system);
    end_call(attempt, NULL);
}

void checked_call(struct model *model, const struct call *call, const char *name)
{
    struct attempt attempt;
    attempt.model = model;
    attempt.call = call;
    attempt.name = name;
    attempt.old.address = attempt.old.size = attempt.old.alignment = attempt.old.offset = 0;
    attempt.error = 0;
    if (creates_block(call)) {
        vacate(model, call->block);
    } else if (uses_block(call)) {
        /* From here until the call returns, the block is the target's. */
        struct block *block = block_in(model, call->block);
        if (!block->is_indexed && bytes_owned(model, block->address, block->size) < block->size)
            fail(model->verdict, RULE_RELEASED_LIVE, block_bytes(block), "it held %s",
                 describe_block(block));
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
