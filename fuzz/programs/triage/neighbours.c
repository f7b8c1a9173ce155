#include "programs/triage/neighbours.h"

#include "base/bytes.h"
#include "base/random.h"
#include "target/target.h"

enum { MOST_EDITS = 3, ORDINARY_BITS = 13, LARGE_BITS = 17, NEAR_BITS = 8, ORDINARY_CALLS = 40 };

enum { REUSE_PAIRS = 2, REUSES = 100, LONG_ONE_IN = 4, LONG_CALLS = 250, RECENT_BLOCKS = 16 };

static uint64_t ordinary_size(struct random *random)
{
    return of_magnitude(random, 2, one_in(random, 4) ? LARGE_BITS : ORDINARY_BITS);
}

static uint64_t changed_number(struct random *random, uint64_t number, enum operand operand)
{
    bool is_alignment = operand == ALIGNMENT || operand == ANY_ALIGNMENT;
    uint64_t step = UINT64_C(1) << below(random, NEAR_BITS);
    switch (below(random, is_alignment ? 3 : 5)) {
    case 0:
        return number / 2;
    case 1:
        return number * 2;
    case 2:
        return is_alignment ? step * sizeof(void *) : ordinary_size(random);
    case 3:
        return number + step;
    default:
        return number > step ? number - step : number + step;
    }
}

static void change_operand(struct random *random, struct call *call)
{
    unsigned count = 0;
    struct call changed = *call;
    FOR_EACH_OPERAND(operand, call->op) {
        if (*operand == BLOCK || !one_in(random, ++count))
            continue;
        uint64_t number = changed_number(random, operand_of(*call, *operand), *operand);
        changed = *call;
        if (number <= form_of(*operand).most)
            *operand_in(&changed, *operand) = number;
    }
    *call = changed;
}

static void change_setting(struct random *random, struct environment *environment)
{
    unsigned count = 0;
    struct environment changed = *environment;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (environment->values[i] == 0 || i == SETTING_REPEAT || !one_in(random, ++count))
            continue;
        uint64_t number = changed_number(random, environment->values[i], SIZE);
        changed = *environment;
        changed.values[i] = number <= settings[i].most && one_in(random, 2) ? number : 0;
    }
    *environment = changed;
}

/* It reaches the allocator's common code in other ways than the trace does. */
static void insert_call(struct random *random, struct trace *trace, size_t at)
{
    static const enum op common[] = {OP_MALLOC, OP_MALLOC, OP_FREE, OP_FREE, OP_REALLOC};
    struct call call = {.op = ONE_OF(random, common), .size = ordinary_size(random)};
    call.block = creates_block(&call) ? trace->blocks++ : below(random, trace->blocks);
    trace_open_gap(trace, at, 1);
    trace->calls[at] = call;
}

static void edit_trace(struct random *random, struct trace *trace)
{
    enum { ERASE, MAKE_PLAIN, SETTING, INSERT, INSERT_LAST, CHANGE, CHOICES = CHANGE + 3 };
    size_t at = below(random, (uint32_t)trace->length);
    unsigned choice = below(random, CHOICES);
    if (choice == INSERT_LAST || (trace->length == 0 && choice == INSERT))
        insert_call(random, trace, trace->length);
    else if (choice == SETTING || trace->length == 0)
        change_setting(random, &trace->environment);
    else if (choice == ERASE)
        trace_erase(trace, at, 1);
    else if (choice == INSERT)
        insert_call(random, trace, at);
    else if (choice == MAKE_PLAIN && has_trait(trace->calls[at].op, REQUESTS))
        trace->calls[at] = (struct call){.op = OP_MALLOC,
                                         .size = bytes_asked(&trace->calls[at]),
                                         .block = trace->calls[at].block};
    else
        change_operand(random, &trace->calls[at]);
}

void make_neighbour(struct trace *neighbour, const struct trace *trace, unsigned number)
{
    struct random random = {number};
    trace_copy(neighbour, trace);
    for (unsigned edits = 1 + number % MOST_EDITS; edits > 0; edits--) {
        edit_trace(&random, neighbour);
        trace_repair(neighbour);
    }
}

static struct call ordinary_call(struct random *random, struct trace *trace, uint64_t chosen,
                                 unsigned bits)
{
    static const enum op usual[] = {OP_REALLOC, OP_REALLOC, OP_CALLOC, OP_MEMALIGN};
    struct call call = {.op = one_in(random, 3) ? ONE_OF(random, usual) : below(random, OP_COUNT)};
    if (!has_trait(call.op, REPEATED) || has_trait(call.op, BRACKETS) || !(chosen >> call.op & 1) ||
        one_in(random, 4))
        call.op = one_in(random, 2) ? OP_MALLOC : OP_FREE;
    FOR_EACH_OPERAND(operand, call.op)
        if (*operand != BLOCK)
            *operand_in(&call, *operand) = *operand == SIZE ? of_magnitude(random, 2, bits)
                                                            : sizeof(void *) << below(random, 4);
    uint32_t recent = trace->blocks < RECENT_BLOCKS ? trace->blocks : RECENT_BLOCKS;
    call.block =
        creates_block(&call) ? trace->blocks++ : trace->blocks - recent + below(random, recent);
    return call;
}

/* Many of these fail or hold more than one does if freed blocks are not used again. */
static void append_pairs(struct trace *trace, uint64_t size, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        trace_append(trace, (struct call){.op = OP_MALLOC, .size = size, .block = i});
        trace_append(trace, (struct call){.op = OP_FREE, .block = i});
    }
}

/* It fails or holds more if freed blocks are not merged. */
static void append_rounds(struct trace *trace, uint64_t size)
{
    for (uint32_t count = ORDINARY_CALLS / 2; count > 0; count /= 2, size *= 2) {
        for (uint32_t i = 0; i < count; i++)
            trace_append(trace,
                         (struct call){.op = OP_MALLOC, .size = size, .block = trace->blocks++});
        for (uint32_t i = count; i > 0; i--)
            trace_append(trace, (struct call){.op = OP_FREE, .block = trace->blocks - i});
    }
}

void make_ordinary_trace(struct trace *ordinary, unsigned number)
{
    static const uint64_t sizes[] = {48, 48, 16000, 16000, 24, 500, 24000};
    struct random random = {number};
    uint64_t chosen = random_next(&random);
    unsigned bits = NEAR_BITS - 2 + number % (LARGE_BITS - NEAR_BITS + 2);
    ordinary->length = ordinary->blocks = 0;
    ordinary->environment = (struct environment){0};
    if (number < 2 * REUSE_PAIRS)
        append_pairs(ordinary, sizes[number], number % 2 ? REUSES : 1);
    else if (number < LENGTH_OF(sizes))
        append_rounds(ordinary, sizes[number]);
    size_t calls = number % LONG_ONE_IN == 0 ? LONG_CALLS : ORDINARY_CALLS;
    while (number >= LENGTH_OF(sizes) && ordinary->length < calls)
        trace_append(ordinary, ordinary_call(&random, ordinary, chosen, bits));
    trace_repair(ordinary);
}
