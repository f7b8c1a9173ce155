#include "mutator/mutate.h"

#include "mutator/balance.h"
#include "mutator/generate.h"
#include "target/target.h"

#include <string.h>

/* While a trace is being changed, its variables may run past the stored limit. */
enum { WORKING_BLOCKS = 4 * RAW_MAX_BLOCKS };

enum { MOST_TRIES = 4, SHORT_ONE_IN = 12 };

static struct trace trace, donor;
static struct live_list live;

static size_t any_position(struct random *random)
{
    return below(random, (uint32_t)trace.length + 1);
}

/* Makes room at a position, and returns how much there is. */
static size_t open_gap(size_t at, size_t count)
{
    size_t room = RAW_MAX_CALLS - trace.length;
    count = count < room ? count : room;
    trace_open_gap(&trace, at, count);
    return count;
}

static void list_live_at(size_t at)
{
    static bool freed[WORKING_BLOCKS];
    size_t first = at;
    memset(freed, 0, trace.blocks);
    /* The operations come in random order, so neither loop branches on them. */
    for (; first > 0 && !has_trait(trace.calls[first - 1].op, ENDS_ALL); first--) {
        const struct call *call = &trace.calls[first - 1];
        freed[call->block] |= (int)has_trait(call->op, ENDS_BLOCK) & uses_block(call);
    }
    live.first = live.end = 0;
    for (const struct call *call = trace.calls + first; call < trace.calls + at; call++) {
        list_add(&live, call->block, call->size);
        live.end -= !creates_block(call) | freed[call->block];
    }
}

static void insert_styled(struct random *random, struct style style, size_t at, size_t count)
{
    list_live_at(at);
    count = open_gap(at, count);
    for (size_t i = 0; i < count; i++)
        trace.calls[at + i] = any_call(random, &style, &trace, &live);
}

static void insert_calls(struct random *random, size_t at, size_t count)
{
    insert_styled(random, any_style(random, &trace.environment), at, count);
}

static void insert_one(size_t at, struct call call)
{
    if (creates_block(&call))
        call.block = trace.blocks++;
    if (open_gap(at, 1) == 1)
        trace.calls[at] = call;
}

static void insert_probe(struct random *random, size_t at)
{
    struct style style = any_style(random, &trace.environment);
    uint32_t choice = below(random, 8);
    if (choice < 2) {
        insert_one(at, (struct call){.op = OP_EXHAUST,
                                     .size = styled_size(random, &style, &trace.environment)});
        /* Large blocks first, so that the small ones use up the last bytes. */
        if (one_in(random, 2))
            insert_one(at, (struct call){.op = OP_EXHAUST, .size = of_magnitude(random, 10, 19)});
        return;
    }
    if (choice < 5)
        insert_one(at, (struct call){.op = OP_LARGEST});
    if (choice > 2)
        insert_one(at, (struct call){.op = OP_FREE_ALL, .extra = below(random, 3)});
    /* The same search on the fresh heap gives the capacity to compare with. */
    if (choice == 4) {
        insert_one(0, (struct call){.op = OP_FREE_ALL});
        insert_one(0, (struct call){.op = OP_LARGEST});
    }
}

static void start_empty(struct random *random)
{
    trace.environment = any_environment(random);
    trace.length = 0;
    trace.blocks = 0;
}

/* A bug may need one rare call to follow another on the same block. Long traces cannot afford
   enough large sizes for that, but a few calls can. */
static void start_short(struct random *random)
{
    start_empty(random);
    if (one_in(random, 2))
        trace.environment.limit = 0;
    insert_styled(random, wide_style(random), 0, 2 + below(random, 7));
}

static void start_afresh(struct random *random)
{
    start_empty(random);
    for (uint32_t stretches = 1 + below(random, 3); stretches > 0; stretches--) {
        insert_calls(random, trace.length,
                     (size_t)of_magnitude(random, 2, one_in(random, 3) ? 10 : 8));
        if (one_in(random, 10))
            insert_probe(random, trace.length);
    }
    if (one_in(random, 2))
        insert_one(trace.length, (struct call){.op = OP_FREE_ALL, .extra = below(random, 3)});
}

static void erase_calls(struct random *random)
{
    size_t at = any_position(random), count = (size_t)of_magnitude(random, 0, 6);
    trace_erase(&trace, at, count < trace.length - at ? count : trace.length - at);
}

/* The copies make and use blocks of their own. */
static void graft_calls(struct random *random)
{
    size_t from = below(random, (uint32_t)donor.length), at = any_position(random);
    size_t count = (size_t)of_magnitude(random, 1, 9);
    count = open_gap(at, count < donor.length - from ? count : donor.length - from);
    for (size_t i = 0; i < count; i++) {
        trace.calls[at + i] = donor.calls[from + i];
        trace.calls[at + i].block += trace.blocks;
    }
    trace.blocks += donor.blocks;
}

static void change_size(struct random *random)
{
    struct call *call = &trace.calls[below(random, (uint32_t)trace.length)];
    const struct call *other = &trace.calls[below(random, (uint32_t)trace.length)];
    uint32_t choice = below(random, 8);
    if (call->op == OP_REFUSE || (call->op == OP_JUMP && choice > 3))
        call->extra = below(random, 3);
    else if (choice < 4)
        call->size = nudged(random, call->size);
    else if (choice == 4)
        call->size = nudged(random, other->size + (one_in(random, 2) ? 0 : call->size));
    else if (choice == 5)
        call->size = extreme_size(random);
    else
        call->size = ordinary_size(random, below(random, SIZE_FAMILIES), &trace.environment);
}

static void change_environment(struct random *random)
{
    struct environment *old = &trace.environment, fresh = any_environment(random);
    if (one_in(random, 2)) {
        fresh.choice = old->choice;
        fresh.pool_size = one_in(random, 2) ? old->pool_size : nudged(random, old->pool_size);
        fresh.limit = old->limit == 0 ? 0 : nudged(random, old->limit);
    }
    *old = fresh;
}

static void swap_calls(struct random *random)
{
    size_t at = below(random, (uint32_t)trace.length), with = at + 1 + below(random, 4);
    if (with < trace.length) {
        struct call call = trace.calls[at];
        trace.calls[at] = trace.calls[with];
        trace.calls[with] = call;
    }
}

static void change_schedule(struct random *random)
{
    struct call *call = &trace.calls[below(random, (uint32_t)trace.length)];
    if (one_in(random, 3))
        call->thread = (uint8_t)below(random, profile.machine.threads);
    else
        call->pause =
            (uint16_t)(one_in(random, 4) ? 0 : of_magnitude(random, 0, one_in(random, 2) ? 3 : 7));
}

static void change_once(struct random *random)
{
    uint32_t choice = below(random, 32);
    if (choice < 10 || trace.length == 0)
        insert_calls(random, any_position(random),
                     (size_t)of_magnitude(random, 0, choice < 6 ? 3 : 8));
    else if (choice < 16 && has_threads())
        change_schedule(random);
    else if (choice < 19)
        change_size(random);
    else if (choice < 24)
        erase_calls(random);
    else if (choice < 26)
        swap_calls(random);
    else if (choice < 31)
        change_environment(random);
    else
        insert_probe(random, any_position(random));
}

static void make_mutant(struct random *random, struct input input, struct input other)
{
    if (!raw_has_signature(input.bytes, input.size) || one_in(random, 4)) {
        start_afresh(random);
        return;
    }
    raw_decode(&trace, input.bytes, input.size);
    if (other.size > 0) {
        raw_decode(&donor, other.bytes, other.size);
        graft_calls(random);
    }
    for (uint32_t changes = 1 + below(random, 4); changes > 0; changes--)
        change_once(random);
}

size_t mutate(struct input input, struct input other, uint8_t *out, size_t capacity, uint64_t seed)
{
    struct random random = {mix(seed)};
    trace_reserve(&trace, RAW_MAX_CALLS);
    if (!has_threads() && one_in(&random, SHORT_ONE_IN)) {
        start_short(&random);
    } else {
        make_mutant(&random, input, other);
        for (int tries = 0; tries < MOST_TRIES && !balance(&random, &trace); tries++)
            start_afresh(&random);
    }
    trace_repair(&trace);
    trace.environment.repeat = trace.environment.whole_pool = false; /* see any_environment */
    return raw_encode(&trace, out, capacity);
}
