#include "mutator/mutate.h"

#include "base/bytes.h"
#include "mutator/fit.h"
#include "mutator/phases.h"
#include "mutator/records.h"
#include "mutator/rounds.h"
#include "mutator/schedule.h"
#include "target/target.h"

#include <string.h>

/* While a trace is being changed, its variables may run past the stored limit. */
enum { WORKING_BLOCKS = 4 * RAW_MAX_BLOCKS };

enum { MOST_TRIES = 4, SHORT_ONE_IN = 16, LONG_TRACE = 64, MOST_PHASES = 6 };
enum { LIGHT_FACTOR = 3, LIGHT_START = 64 }; /* times the cost of so many more empty calls */

static struct trace trace, donor;
static struct live_list live;

/* The engine picks a parent without regard to its size. A large one waits here for its tier. */
static struct trace waiting[TIERS];

/* Between two statements. A plain line in a loop would leave a block behind in each pass. */
static size_t any_position(struct random *random)
{
    size_t wanted = below(random, (uint32_t)trace.length + 1), at = 0;
    while (at < wanted)
        at = trace.calls[at].op == OP_LOOP ? end_of_statement(&trace, at) : at + 1;
    return at;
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
        freed[call->block] |= (int)has_trait(call->op, ENDS_BLOCK) & has_variable(call);
    }
    live.first = live.end = 0;
    for (const struct call *call = trace.calls + first; call < trace.calls + at; call++) {
        list_add(&live, call->block, call->size);
        live.end -= !creates_block(call) | (call->group != 0) | freed[call->block];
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
    size_t at = any_position(random), end = at;
    for (uint64_t count = of_magnitude(random, 0, trace.length < LONG_TRACE ? 3 : 6);
         count > 0 && end < trace.length; count--)
        end = end_of_statement(&trace, end);
    trace_erase(&trace, at, end - at);
}

/* The copies make and use blocks of their own. */
static void graft_calls(struct random *random)
{
    if (!is_plain_trace(&donor))
        return;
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
    if (call->op == OP_LOOP)
        call->size = choice < 4   ? 2 * call->size
                     : choice < 6 ? call->size / 2
                                  : nudged(random, call->size);
    else if (call->op == OP_REFUSE || (call->op == OP_JUMP && choice > 3))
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
    if (with < trace.length && is_plain_trace(&trace)) {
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

static void change_a_few_times(struct random *random)
{
    for (uint32_t changes = 1 + below(random, 4); changes > 0; changes--)
        change_once(random);
}

/* False if there is none that the tier can afford. */
static bool take_parent(struct input input, size_t tier)
{
    if (!raw_has_signature(input.bytes, input.size))
        return false;
    raw_decode(&trace, input.bytes, input.size);
    size_t own = tier_of(&trace.environment);
    if (own > tier)
        trace_copy(&waiting[own], &trace);
    return own <= tier;
}

static void make_plain_mutant(struct random *random, bool has_parent, struct input other)
{
    if (!has_parent || one_in(random, 4)) {
        start_afresh(random);
        return;
    }
    if (other.size > 0) {
        raw_decode(&donor, other.bytes, other.size);
        graft_calls(random);
    }
    change_a_few_times(random);
}

/* Mostly with small sizes, which give the most blocks and calls for the work. */
static struct style style_for_loops(struct random *random)
{
    struct style style = any_style(random, &trace.environment);
    style.extreme_share = 0;
    if (one_in(random, 2) && !has_threads())
        memcpy(style.operations, wide_style(random).operations, sizeof style.operations);
    if (!one_in(random, 4) && !has_threads()) {
        style.favourite_share = 0;
        for (size_t i = 0; i < LENGTH_OF(style.families); i++)
            style.families[i] = one_in(random, 2) ? SIZES_TINY : SIZES_SMALL;
    }
    return style;
}

/* A deep state is costly to reach, so plain calls meet it with rare sizes and operations. They also
   take the blocks of earlier plain lines, which have grown old. */
static void meet_state(struct random *random)
{
    struct style style =
        one_in(random, 2) ? wide_style(random) : any_style(random, &trace.environment);
    style.victim = VICTIM_ANY;
    style.extreme_share /= 4;
    insert_styled(random, style, trace.length, (size_t)of_magnitude(random, 2, 6));
}

/* Counters and tables remember the earlier phases, so many styles on one heap go further than the
   same work in one style. */
static void append_phases(struct random *random, uint32_t count, double work)
{
    struct style style = style_for_loops(random);
    for (; count > 0 && trace.length + PHASE_LINES <= RAW_MAX_CALLS; count--) {
        size_t first = trace.length;
        append_phase(random, &style, &trace, work * 2 / (count + 1));
        struct trace phase = {.calls = trace.calls + first, .length = trace.length - first};
        work -= forecast_of(&phase, UINT32_MAX, cost_of_call).cost;
        work = work > 0 ? work : 0;
        if (one_in(random, 4))
            meet_state(random);
        if (one_in(random, 3))
            style = style_for_loops(random);
    }
}

/* What follows a peak takes about as much work as the peak did, so that there can be many. */
static void pass_a_peak(struct random *random, const struct style *style, double work)
{
    append_peak(random, style, &trace, work / 2);
    double spent = forecast_of(&trace, UINT32_MAX, cost_of_call).cost;
    if (!one_in(random, 3))
        append_holes(random, style, &trace, spent / 2);
    append_phases(random, below(random, 3), spent / 4);
}

/* The heap rises to one peak, or goes round one cycle, or has a long life of modest phases. */
static void start_deep(struct random *random, const struct tier *tier)
{
    start_empty(random);
    if (!one_in(random, 4))
        trace.environment.limit = trace.environment.map_align = trace.environment.low_break = 0;
    if (!one_in(random, 4))
        meet_state(random);
    struct style style = style_for_loops(random);
    if (below(random, 4) < tier->peaks)
        pass_a_peak(random, &style, tier->aim);
    else if (one_in(random, 3))
        append_cycles(random, &style, &trace, tier->aim * 0.9);
    else
        append_phases(random, (uint32_t)of_magnitude(random, 1, 5), tier->aim * 0.9);
    meet_state(random);
    if (!one_in(random, 4)) {
        insert_one(trace.length, (struct call){.op = OP_FREE_ALL, .extra = below(random, 3)});
        insert_calls(random, trace.length, (size_t)of_magnitude(random, 2, 7));
    }
}

/* Longer loops, or further phases from the state that the parent leaves. */
static void deepen(struct random *random, double aim)
{
    double left = aim - forecast_of(&trace, UINT32_MAX, cost_of_call).cost;
    if (is_plain_trace(&trace) || one_in(random, 2)) {
        trace.length -= trace.length > 0 && trace.calls[trace.length - 1].op == OP_FREE_ALL;
        append_phases(random, 1 + below(random, 3), left > aim / 4 ? left : aim / 4);
        return;
    }
    for (size_t i = 0; i < trace.length; i = end_of_statement(&trace, i))
        if (trace.calls[i].op == OP_LOOP && !one_in(random, 4))
            trace.calls[i].size *= left > aim / 2 ? 4 : 2;
    if (one_in(random, 2))
        change_a_few_times(random);
}

static bool take_waiting_parent(size_t tier)
{
    bool is_there = waiting[tier].length > 0;
    if (is_there)
        trace_copy(&trace, &waiting[tier]);
    waiting[tier].length = 0;
    return is_there;
}

static void make_deep_mutant(struct random *random, bool has_parent, size_t tier)
{
    bool may_deepen = tiers[tier].peaks < 4;
    if (may_deepen && ((one_in(random, 4) && take_waiting_parent(tier - below(random, 2))) ||
                       (has_parent && one_in(random, 8)))) {
        deepen(random, tiers[tier].aim);
    } else {
        start_deep(random, &tiers[tier]);
    }
}

/* Mostly from an input that set a record. It has only phases, so that a worst case reads well. */
static void make_costly_mutant(struct random *random, size_t tier)
{
    size_t parents = tier - (tiers[tier - 1].purpose == MEASURE_COSTS && one_in(random, 2));
    if (one_in(random, 3) ||
        !(take_record(random, parents, &trace) || take_waiting_parent(parents))) {
        start_empty(random);
        trace.environment = (struct environment){.choice = trace.environment.choice,
                                                 .pool_size = trace.environment.pool_size};
        append_phases(random, 2 + below(random, MOST_PHASES - 1), tiers[tier].aim);
    } else if (one_in(random, 3)) {
        deepen(random, tiers[tier].aim);
    } else {
        for (uint32_t changes = 1 + below(random, 3); changes > 0 && trace.length > 0; changes--)
            (one_in(random, 2) ? change_size : change_once)(random);
    }
    if (trace.length == 0 || trace.calls[trace.length - 1].op != OP_FREE_ALL)
        insert_one(trace.length, (struct call){.op = OP_FREE_ALL, .extra = below(random, 3)});
}

static void make_mutant(struct random *random, struct input input, struct input other, size_t tier)
{
    enum purpose purpose = tiers[tier].purpose;
    bool has_parent = take_parent(input, purpose <= RUN_LOOPS ? tier : 0);
    if (purpose == RUN_LOOPS)
        make_deep_mutant(random, has_parent, tier);
    else if (purpose == MEASURE_COSTS)
        make_costly_mutant(random, tier);
    else
        make_plain_mutant(random, take_waiting_parent(tier) || has_parent, other);
    trace.environment.repeat = false;
    trace.environment.costs = purpose == MEASURE_COSTS;
    trace.environment.whole_pool = purpose == CHECK_WHOLE_POOL;
    if (purpose == MEASURE_LOSS) {
        trace_copy(&donor, &trace);
        make_round(random, &trace, &donor);
    } else if (purpose == CHECK_WHOLE_POOL) {
        size_t most = (size_t)of_magnitude(random, 2, 8);
        trace.length = trace.length < most ? trace.length : most;
    }
    trace_repair(&trace);
    if (purpose == RUN_LOOPS || purpose == MEASURE_COSTS
            ? !one_in(random, 4)
            : purpose == RUN_PLAIN && trace.length > LONG_TRACE && !one_in(random, 8))
        make_room(random, &trace);
}

/* The first tier is for calls that are each quick. It leaves a trace of large ones to the second. */
static bool fits_tier(size_t tier)
{
    double light = cost_of_call(&(struct call){.op = OP_MALLOC}, 0) * LIGHT_FACTOR;
    bool fits = fit_to_aim(&trace, tier == 0 ? light * (double)(LIGHT_START + trace.length)
                                             : tiers[tier].aim);
    if (!fits && tier == 0 && waiting[1].length == 0)
        trace_copy(&waiting[1], &trace);
    return fits;
}

size_t mutate(struct input input, struct input other, uint8_t *out, size_t capacity, uint64_t seed)
{
    struct random random = {mix(seed)};
    size_t tier = next_tier();
    trace_reserve(&trace, RAW_MAX_CALLS);
    if (tier <= 1 && !has_threads() && one_in(&random, tier == 0 ? SHORT_ONE_IN : 2)) {
        start_short(&random);
        trace_repair(&trace);
    } else {
        make_mutant(&random, input, other, tier);
        for (int tries = 0; !fits_tier(tier) && tries < MOST_TRIES; tries++)
            make_mutant(&random, (struct input){0}, (struct input){0}, tier);
    }
    trace.environment.budget = tiers[tier].budget;
    trace.environment.stop_after = 0;
    return raw_encode(&trace, out, capacity);
}
