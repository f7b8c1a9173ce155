/* The passes of shrinking that make an environment, a call or a number plainer. */
#include "triage/draft.h"

#include "target/target.h"

#include <string.h>

enum { PLAIN_SIZE = 8, EVERY_REQUEST = 100 };

#define TRY_ENVIRONMENT(field, value)                                                              \
    (best->environment.field != (value) && (draft()->environment.field = (value), keep_draft()))

static uint64_t *pool_size_in(struct trace *trace, size_t unused)
{
    (void)unused;
    return &trace->environment.pool_size;
}

/* A refusal that is named reads better than a limit, and needs no calls to fill the heap first. */
static void refuse_instead_of_limit(void)
{
    size_t length = best->length;
    for (size_t at = length; at > 0 && at + 4 > length && best->environment.limit != 0; at--) {
        struct trace *trace = draft();
        trace->environment.limit = 0;
        trace_append(trace, trace->calls[0]);
        memmove(trace->calls + at, trace->calls + at - 1, (length - at + 1) * sizeof *trace->calls);
        trace->calls[at - 1] = (struct call){.op = OP_REFUSE, .size = EVERY_REQUEST};
        keep_draft();
    }
}

void simplify_environment(void)
{
    (void)TRY_ENVIRONMENT(repeat, false);
    (void)TRY_ENVIRONMENT(limit, 0);
    (void)TRY_ENVIRONMENT(pool_size, 0);
    (void)TRY_ENVIRONMENT(spare_slack, false);
    (void)TRY_ENVIRONMENT(plain_contents, false);
    if (!TRY_ENVIRONMENT(pool_offset, 0) && best->environment.pool_offset >= 16)
        (void)TRY_ENVIRONMENT(pool_offset, best->environment.pool_offset % 16);
    if (!TRY_ENVIRONMENT(break_offset, 0) && best->environment.break_offset >= 16)
        (void)TRY_ENVIRONMENT(break_offset, best->environment.break_offset % 16);
    if (!TRY_ENVIRONMENT(dirt, 0) && best->environment.dirt != 0)
        (void)TRY_ENVIRONMENT(dirt, 0xFF);
    for (uint8_t choice = 0; choice < best->environment.choice && choice < 8; choice++)
        (void)TRY_ENVIRONMENT(choice, choice);
    refuse_instead_of_limit();
}

static bool try_call(size_t at, struct call call)
{
    draft()->calls[at] = call;
    return keep_draft();
}

/* A fault in malloc shows through every call that uses it, and should be reported once. */
static void simplify_call(size_t at)
{
    struct call call = best->calls[at], plain = call;
    size_t product;
    plain.op = OP_MALLOC;
    plain.extra = 0;
    if (call.op == OP_CALLOC &&
        !__builtin_mul_overflow((size_t)call.size, (size_t)call.extra, &product)) {
        plain.size = product;
        if (!try_call(at, plain) && call.extra != 1)
            try_call(at, (struct call){product, 1, call.block, OP_CALLOC, call.thread});
    } else if (call.op == OP_REALLOC || is_aligned_call(call.op)) {
        if (try_call(at, plain))
            return;
        plain = call;
        plain.op = uses_block(&call) ? OP_FREE : OP_MEMALIGN;
        if (uses_block(&call) ||
            (call.op > OP_MEMALIGN && call.op != OP_REALLOC && target_has(OP_MEMALIGN)))
            try_call(at, plain);
    } else if (call.op >= OP_REGION && call.extra != 0) {
        call.extra = 0;
        try_call(at, call);
    }
}

void simplify_calls(void)
{
    for (size_t at = 0; at < best->length; at++)
        simplify_call(at);
}

static uint64_t *size_in(struct trace *trace, size_t at)
{
    return &trace->calls[at].size;
}

static uint64_t *extra_in(struct trace *trace, size_t at)
{
    return &trace->calls[at].extra;
}

typedef uint64_t *number_finder(struct trace *trace, size_t at);

static bool try_number(number_finder *number_in, size_t at, uint64_t value)
{
    if (*number_in(best, at) == value)
        return true;
    *number_in(draft(), at) = value;
    return keep_draft();
}

/* The least power of two that will do, else the number with the fewest bits set. */
static void lower_number(number_finder *number_in, size_t at, uint64_t floor)
{
    uint64_t value = *number_in(best, at);
    if (value <= floor) {
        try_number(number_in, at, floor);
        return;
    }
    for (uint64_t power = floor; power <= value && power <= HUGE_SIZE; power *= power < 256 ? 2 : 4)
        if (try_number(number_in, at, power))
            return;
    if (value > SIZE_MAX / 2 && try_number(number_in, at, SIZE_MAX))
        return;
    if (value > SIZE_MAX - HUGE_SIZE)
        return;
    for (int bit = 63; bit >= 0; bit--) {
        uint64_t current = *number_in(best, at), mask = UINT64_C(1) << bit;
        if (!(current & mask))
            continue;
        if ((current & (mask - 1)) != 0 && try_number(number_in, at, current & ~(mask - 1)))
            return;
        if (current - mask >= floor)
            try_number(number_in, at, current - mask);
    }
}

static void lower_alignment(size_t at)
{
    for (uint64_t power = PLAIN_SIZE; power < best->calls[at].extra; power *= 2)
        if (try_number(extra_in, at, power))
            return;
}

/* Sizes that must match, as of a hole and of the block that fills it, can only fall together. */
static void lower_equal_sizes(size_t at)
{
    uint64_t size = best->calls[at].size;
    for (uint64_t lower = PLAIN_SIZE; lower < size && lower <= HUGE_SIZE; lower *= 4) {
        size_t changed = 0;
        struct trace *trace = draft();
        for (struct call *call = trace->calls; call < trace->calls + trace->length; call++)
            if (call->op < OP_FREE && call->size == size) {
                call->size = lower;
                changed++;
            }
        if (changed < 2 || keep_draft())
            return;
    }
}

void simplify_numbers(void)
{
    for (size_t at = 0; at < best->length; at++) {
        enum op op = best->calls[at].op;
        if (op < OP_FREE)
            lower_equal_sizes(at);
        if (op < OP_FREE || op == OP_REGION)
            lower_number(size_in, at, PLAIN_SIZE);
        if (op == OP_REFUSE)
            try_number(size_in, at, 1);
        if (op == OP_JUMP)
            lower_number(size_in, at, 16);
        if (is_aligned_call(op))
            lower_alignment(at);
    }
    if (best->environment.pool_size != 0)
        lower_number(pool_size_in, 0, 4096);
}
