#include "model/calls.h"

#include "memory/sources.h"
#include "model/journal.h"
#include "model/locks.h"
#include "model/policy.h"
#include "target/target.h"

#include <errno.h>

struct attempt {
    const struct call *call;
    const char *name;
    struct entry *entry;
    struct grant_counts before;
    int error; /* errno after the call */
};

void (*allocation_observer)(const struct call *call, bool succeeded, bool grew);

static bool checker_failed;

static struct attempt begin(const struct call *call, const char *name)
{
    context.number = ++outcome->calls;
    context.call = *call;
    context.phase = IN_CALL;
    outcome->has_huge_request |= is_huge(call) || (call->op == OP_REGION && call->size > HUGE_SIZE);
    struct attempt attempt = {call, name, journal_call(call, name), granted, 0};
    if (profile.sets_errno)
        errno = 0;
    enter_target();
    return attempt;
}

static void end(struct attempt *attempt, const void *result)
{
    attempt->error = result == NULL && profile.sets_errno ? errno : 0;
    leave_target();
    journal_result(attempt->entry, (uintptr_t)result, 0);
    check_locks_released();
    const struct call *call = attempt->call;
    bool has_result = call->op != OP_FREE && call->op != OP_TRIM;
    outcome->succeeded |= (uint64_t)((result != NULL || !has_result) && !passes_null(call))
                          << call->op;
    if (allocation_observer != NULL && attempt->call->op < OP_FREE)
        allocation_observer(attempt->call, result != NULL,
                            granted.grants != attempt->before.grants);
}

static size_t ask_usable_size(const struct block *block)
{
    if (target.usable_size == NULL)
        return block->size;
    enter_target();
    size_t usable = target.usable_size((void *)block->address);
    leave_target();
    check_locks_released();
    return usable;
}

/* Enters the target's answer in the model. NULL if that leaves no live block. */
static struct block *receive(const struct attempt *attempt, void *result, size_t size)
{
    const struct call *call = attempt->call;
    struct block answer = {
        .address = (uintptr_t)result,
        .size = size,
        .alignment = is_aligned_call(call->op) ? (size_t)call->extra : 0,
        .number = context.number,
        .name = attempt->name,
        .variable = call->block,
    };
    if (result == NULL) {
        block_in(call->block)->state = BLOCK_NULL;
        policy_failed(size, attempt->error, &attempt->before);
        return NULL;
    }
    outcome->blocks++;
    journal_result(attempt->entry, answer.address, size);
    check_new_block(&answer);
    size_t usable = ask_usable_size(&answer);
    if (usable > size && usable - size < HUGE_SIZE)
        journal_result(attempt->entry, answer.address, usable);
    struct block *block = block_in(call->block);
    *block = answer;
    if (!adopt(block, usable))
        return NULL;
    policy_allocated(block);
    outcome->most_live = live_count() > outcome->most_live ? live_count() : outcome->most_live;
    return block;
}

static void receive_and_fill(const struct attempt *attempt, void *result)
{
    struct block *block = receive(attempt, result, (size_t)attempt->call->size);
    if (block != NULL)
        write_contents(block);
}

static void checked_malloc(const struct call *call, const char *name)
{
    size_t size = (size_t)call->size, alignment = (size_t)call->extra;
    struct attempt attempt = begin(call, name);
    void *result = call->op == OP_MALLOC     ? target.malloc(size)
                   : call->op == OP_REALLOC  ? target.realloc(NULL, 0, size)
                   : call->op == OP_MEMALIGN ? target.memalign(alignment, size)
                                             : target.aligned_alloc(alignment, size);
    end(&attempt, result);
    receive_and_fill(&attempt, result);
}

static void checked_calloc(const struct call *call, const char *name)
{
    struct attempt attempt = begin(call, name);
    void *result = target.calloc((size_t)call->extra, (size_t)call->size);
    end(&attempt, result);

    size_t size;
    if (__builtin_mul_overflow((size_t)call->extra, (size_t)call->size, &size)) {
        if (result != NULL)
            report(RULE_PRODUCT_WRAPS, (struct bytes){(uintptr_t)result, size},
                   "the product wraps to %zu; it should have failed", size);
        size = SIZE_MAX;
    }
    struct block *block = receive(&attempt, result, size);
    if (block == NULL)
        return;
    size_t at = pattern_mismatch(pattern_plain(0), block->address, size, size);
    if (at < size)
        report(RULE_CALLOC_DIRTY, (struct bytes){block->address + at, 1}, "byte %zu is 0x%02x", at,
               ((const uint8_t *)block->address)[at]);
    write_contents(block);
}

static void check_error_code(int code, size_t alignment)
{
    bool valid = alignment >= sizeof(void *) && (alignment & (alignment - 1)) == 0;
    /* Where two errors apply, or a huge alignment is not supported, either code will do. */
    bool unusual = alignment > PAGE_BYTES || (!valid && context.call.size > HUGE_SIZE);
    if (unusual && (code == EINVAL || code == ENOMEM))
        return;
    if (!valid && code != EINVAL)
        report(RULE_ERROR_CODE, NO_BYTES, "%d, but this alignment must give EINVAL", code);
    if (valid && code != 0 && code != ENOMEM)
        report(RULE_ERROR_CODE, NO_BYTES, "%d, but it must be 0 or ENOMEM", code);
}

static void checked_posix_memalign(const struct call *call, const char *name)
{
    static char preset;
    void *output = &preset;
    size_t alignment = (size_t)call->extra;
    struct attempt attempt = begin(call, name);
    int code = target.posix_memalign(&output, alignment, (size_t)call->size);
    void *result = code != 0 || output == &preset ? NULL : output;
    end(&attempt, result);

    check_error_code(code, alignment);
    if (code == 0 && (output == &preset || (output == NULL && call->size != 0)))
        report(RULE_ERROR_OUTPUT, NO_BYTES, "it returned 0 but no block");
    else if (code != 0 && output == NULL)
        report(RULE_NULLED_OUTPUT, NO_BYTES, "POSIX allows that, but glibc leaves it as it was");
    else if (code != 0 && output != &preset)
        report(RULE_ERROR_OUTPUT, NO_BYTES, "it returned %d, but changed the pointer", code);

    if (result != NULL && (alignment == 0 || (alignment & (alignment - 1)) != 0))
        blocks_were_dropped = true; /* nothing is promised of such a block */
    else
        receive_and_fill(&attempt, result);
}

/* From here until the call returns, the block is the target's. */
static struct block surrender(uint32_t variable)
{
    struct block *block = block_in(variable);
    check_contents(block, RULE_CORRUPTED);
    struct block old = *block;
    forget(block);
    return old;
}

static void keep_after_failure(const struct attempt *attempt, const struct block *old)
{
    if (bytes_owned(old->address, old->size) < old->size)
        report(RULE_FAILED_REALLOC, block_bytes(old), "its memory went back to the system");
    struct block *block = block_in(attempt->call->block);
    *block = *old;
    block->name = attempt->name;
    if (adopt(block, old->usable))
        check_contents(block, RULE_FAILED_REALLOC);
    policy_failed((size_t)attempt->call->size, attempt->error, &attempt->before);
}

static void checked_realloc(const struct call *call, const char *name)
{
    size_t size = (size_t)call->size;
    struct block old = surrender(call->block);
    struct attempt attempt = begin(call, name);
    void *result = target.realloc((void *)old.address, old.size, size);
    end(&attempt, result);

    if (result == NULL && size == 0) {
        blocks_were_dropped = true; /* it may or may not be freed, so use it no more */
        return;
    }
    if (result == NULL) {
        keep_after_failure(&attempt, &old);
        return;
    }
    struct block *block = receive(&attempt, result, size);
    if (block == NULL)
        return;
    size_t common = old.size < size ? old.size : size;
    size_t at = pattern_mismatch(old.pattern, block->address, old.laid_out, common);
    if (at < common)
        report(RULE_REALLOC_CONTENTS, (struct bytes){block->address + at, common - at},
               "byte %zu of %zu is 0x%02x, but was 0x%02x", at, common,
               ((const uint8_t *)result)[at], pattern_byte(old.pattern, at));
    write_contents(block);
}

static void checked_free(const struct call *call, const char *name)
{
    struct block old = passes_null(call) ? (struct block){0} : surrender(call->block);
    struct attempt attempt = begin(call, name);
    if (old.alignment != 0 && target.free_aligned != NULL)
        target.free_aligned((void *)old.address, old.alignment, old.size);
    else
        target.free((void *)old.address, old.size);
    end(&attempt, NULL);
    policy_freed(&old, &attempt.before);
}

static void checked_trim(const struct call *call)
{
    struct attempt attempt = begin(call, NULL);
    target.trim();
    end(&attempt, NULL);
}

static void checked_add_region(const struct call *call)
{
    uintptr_t start = grant_pool((size_t)call->size, (size_t)call->extra);
    if (start == 0)
        return;
    struct attempt attempt = begin(call, NULL);
    bool accepted = target.add_region((void *)start, (size_t)call->size);
    end(&attempt, accepted ? (void *)start : NULL);
    check_canaries();
}

void checked_call(const struct call *call, const char *name)
{
    if (creates_block(call))
        vacate(call->block);
    if (call->op == OP_FREE)
        checked_free(call, name);
    else if (uses_block(call))
        checked_realloc(call, name);
    else if (call->op == OP_CALLOC)
        checked_calloc(call, name);
    else if (call->op == OP_POSIX_MEMALIGN)
        checked_posix_memalign(call, name);
    else if (call->op == OP_TRIM)
        checked_trim(call);
    else if (call->op == OP_REGION)
        checked_add_region(call);
    else
        checked_malloc(call, name);
}

void checker_reset(void)
{
    checker_failed = profile.allowed_kinds >> KIND_CHECKER & 1;
}

void run_checker(void)
{
    if (target.check == NULL || checker_failed)
        return;
    enum phase phase = context.phase;
    context.phase = IN_CHECKER;
    enter_target();
    bool healthy = target.check();
    leave_target();
    check_locks_released();
    context.phase = phase;
    checker_failed = !healthy;
    if (!healthy)
        report(RULE_CHECKER, NO_BYTES, "the checker returned false");
}
