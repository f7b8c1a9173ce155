#include "programs/triage/neighbours.h"

#include "base/random.h"
#include "target/target.h"

enum { MOST_EDITS = 3, ORDINARY_BITS = 13, LARGE_BITS = 20, NEAR_BITS = 8, ORDINARY_CALLS = 40 };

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

static struct call ordinary_call(struct random *random, struct trace *trace, uint64_t chosen)
{
    struct call call = {.op = (uint8_t)below(random, OP_COUNT)};
    if (!has_trait(call.op, REPEATED) || !(chosen >> call.op & 1) || one_in(random, 4))
        call.op = one_in(random, 2) ? OP_MALLOC : OP_FREE;
    FOR_EACH_OPERAND(operand, call.op)
        if (*operand != BLOCK)
            *operand_in(&call, *operand) =
                *operand == SIZE ? ordinary_size(random) : sizeof(void *) << below(random, 4);
    call.block = creates_block(&call) ? trace->blocks++ : below(random, trace->blocks);
    return call;
}

void make_ordinary_trace(struct trace *ordinary, unsigned number)
{
    struct random random = {number};
    uint64_t chosen = random_next(&random);
    ordinary->length = ordinary->blocks = 0;
    ordinary->environment = (struct environment){0};
    while (ordinary->length < ORDINARY_CALLS)
        trace_append(ordinary, ordinary_call(&random, ordinary, chosen));
    trace_repair(ordinary);
}
