#include "mutator/phases.h"

#include "mutator/fit.h"
#include "target/target.h"

#include <string.h>

enum { GROUPS_USED = 3, MOST_MIXED_LINES = 12 };

struct phase {
    struct random *random;
    const struct style *style;
    struct trace *trace;
    double work;
    struct call maker; /* how its group gets a block */
};

/* A range of sizes, or one size. A range fills many classes, and leaves holes that do not fit. */
static void spread_size(struct random *random, struct call *call)
{
    uint64_t size = call->size;
    if (!has_trait(call->op, REQUESTS) || size > UINT32_MAX / 8 || one_in(random, 3))
        return;
    call->size = one_in(random, 2) ? size : 1 + size / 16 * below(random, 2);
    call->size_spread = (uint32_t)(call->size != size ? 2 * size : one_in(random, 2) ? size : 64);
}

/* A line of the style, on the phase's group. */
static struct call line_with(struct phase *phase, unsigned traits, bool takes_block)
{
    static struct live_list live;
    struct trace scratch = {.environment = phase->trace->environment};
    struct call call;
    for (int tries = 0; tries < 16; tries++) {
        live.first = live.end = 0;
        list_add(&live, 0, phase->maker.size);
        call = any_call(phase->random, phase->style, &scratch, &live);
        bool is_wanted = traits == 0
                             ? !has_trait(call.op, ALONE) && !is_huge(&call)
                             : has_trait(call.op, traits) && uses_block(&call) == takes_block;
        if (is_wanted)
            break;
        call =
            (struct call){.op = traits == ENDS_BLOCK ? OP_FREE
                                : takes_block        ? OP_REALLOC
                                                     : OP_MALLOC,
                          .thread = call.thread,
                          .size = styled_size(phase->random, phase->style, &scratch.environment)};
    }
    call.group = phase->maker.group;
    call.pick = (uint8_t)below(phase->random, PICK_EVERY);
    call.pick = profile.frees_in_stack_order ? PICK_NEWEST : call.pick;
    if (has_threads() && one_in(phase->random, 2)) {
        call.thread = (uint8_t)below(phase->random, 2);
        call.thread_spread = (uint8_t)(phase->style->threads - 1 - call.thread);
    }
    spread_size(phase->random, &call);
    return call;
}

static struct call freeing(struct phase *phase)
{
    return line_with(phase, ENDS_BLOCK, true);
}

static struct call on_every(struct random *random, struct call call)
{
    static const uint8_t strides[] = {1, 1, 2, 2, 2, 3, 4, 16};
    call.pick = PICK_EVERY;
    call.stride = ONE_OF(random, strides);
    return call;
}

static double mean_size(const struct call *call)
{
    return ((double)call->size + call->size_spread / 2.0) * (double)count_of(call) +
           (has_trait(call->op, ALIGNS) ? (double)call->extra : 0);
}

/* Mostly as many passes as the work allows, and otherwise any smaller power. */
static void append_loop(struct phase *phase, const struct call *body, size_t length, double most)
{
    double cost = 0;
    for (size_t i = 0; i < length; i++)
        cost += cost_of_call(&body[i], mean_size(&body[i]));
    double passes = phase->work / cost < most ? phase->work / cost : most;
    passes *= (8 + below(phase->random, 9)) / 16.0;
    passes /= one_in(phase->random, 4) ? (double)of_magnitude(phase->random, 0, 7) : 1;
    trace_append(phase->trace, (struct call){.op = OP_LOOP, .size = 2 + (uint64_t)passes});
    for (size_t i = 0; i < length; i++)
        trace_append(phase->trace, body[i]);
    trace_append(phase->trace, (struct call){.op = OP_END});
}

static double room_for(const struct phase *phase)
{
    return most_blocks_of(mean_size(&phase->maker));
}

/* Two groups side by side leave holes when one of them goes. */
static void append_growth(struct phase *phase)
{
    struct call body[3] = {phase->maker, line_with(phase, REQUESTS, false), freeing(phase)};
    size_t length = one_in(phase->random, 2) ? 1 : 2 + below(phase->random, 2);
    body[1].group = length == 2 ? 1 + phase->maker.group % GROUPS_USED : body[1].group;
    append_loop(phase, body, length, room_for(phase));
}

static void append_thinning(struct phase *phase)
{
    struct call line = freeing(phase);
    if (one_in(phase->random, 2) && !profile.frees_in_stack_order)
        trace_append(phase->trace, on_every(phase->random, line));
    else
        append_loop(phase, &line, 1, 1 + forecast_of(phase->trace, UINT32_MAX, NULL).most_live);
}

static void append_churn(struct phase *phase)
{
    struct call body[3] = {phase->maker, line_with(phase, REQUESTS, true), freeing(phase)};
    bool resizes = target_has(body[1].op) && one_in(phase->random, 3);
    if (!resizes)
        body[1] = body[2];
    append_loop(phase, body, 2 + resizes, 0x1p40);
}

static void append_resizing(struct phase *phase)
{
    struct call line = line_with(phase, REQUESTS, true);
    if (one_in(phase->random, 2))
        trace_append(phase->trace, on_every(phase->random, line));
    else
        append_loop(phase, &line, 1, 0x1p40);
}

/* A deep state is costly to reach, so half of the mixtures meet it with every kind of call. */
static void append_mixed_loop(struct phase *phase, bool grows)
{
    struct call body[2 * MOST_MIXED_LINES];
    struct style style = *phase->style;
    uint32_t lines = 2 + below(phase->random, MOST_MIXED_LINES - 1);
    size_t length = 0, made = 0;
    double bytes = 0;
    if (one_in(phase->random, 2)) {
        memcpy(style.operations, wide_style(phase->random).operations, sizeof style.operations);
        style.free_share = 0;
        lines = MOST_MIXED_LINES;
    }
    struct phase mixed = *phase;
    mixed.style = &style;
    for (; lines > 0; lines--) {
        struct call line = line_with(&mixed, 0, false);
        if (has_trait(line.op, ENDS_BLOCK) && made == 0)
            line = line_with(&mixed, REQUESTS, false);
        made += creates_block(&line) - (has_trait(line.op, ENDS_BLOCK) && uses_block(&line));
        bytes += creates_block(&line) ? mean_size(&line) : 0;
        body[length++] = line;
    }
    size_t kept = grows ? made - made / 4 : 0;
    for (; made > kept; made--) {
        size_t at = 1 + below(phase->random, (uint32_t)length);
        memmove(body + at + 1, body + at, (length++ - at) * sizeof *body);
        body[at] = freeing(phase);
    }
    append_loop(phase, body, length,
                kept > 0 ? most_blocks_of(bytes / (double)kept) / (double)kept : 0x1p40);
}

static void append_mixture(struct phase *phase)
{
    append_mixed_loop(phase, false);
}

static void append_mixed_growth(struct phase *phase)
{
    append_mixed_loop(phase, true);
}

/* The heap swells and empties again and again, so that it takes memory and gives it back. */
static void append_waves(struct phase *phase)
{
    struct trace *trace = phase->trace;
    uint64_t waves = of_magnitude(phase->random, 1, 12);
    struct call line = freeing(phase);
    phase->work /= 2.0 * (double)waves;
    trace_append(trace, (struct call){.op = OP_LOOP, .size = waves});
    size_t first = trace->length;
    append_loop(phase, &phase->maker, 1, room_for(phase));
    if (target_has(OP_RESET) && one_in(phase->random, 2)) {
        trace_append(trace, (struct call){.op = OP_RESET});
    } else {
        trace_append(trace, trace->calls[first]);
        trace_append(trace, line);
        trace_append(trace, (struct call){.op = OP_END});
    }
    if (target_has(OP_TRIM) && one_in(phase->random, 3))
        trace_append(trace, (struct call){.op = OP_TRIM});
    if (target_has(OP_WAIT) && one_in(phase->random, 3))
        trace_append(trace,
                     (struct call){.op = OP_WAIT, .size = of_magnitude(phase->random, 0, 15)});
    trace_append(trace, (struct call){.op = OP_END});
}

static const struct call *latest_maker(const struct trace *trace, uint8_t group)
{
    for (size_t i = trace->length; i-- > 0 && trace->calls[i].op != OP_FREE_ALL;)
        if (trace->calls[i].group == group && creates_block(&trace->calls[i]))
            return &trace->calls[i];
    return NULL;
}

/* The most blocks and calls need small sizes, and the most bytes need large ones. */
static struct call new_maker(struct phase *phase)
{
    struct random *random = phase->random;
    struct call maker = line_with(phase, REQUESTS, false);
    uint32_t choice = below(random, 16);
    if (choice < 8 || is_huge(&maker))
        maker = (struct call){.op = OP_MALLOC,
                              .thread = maker.thread,
                              .pause = maker.pause,
                              .thread_spread = maker.thread_spread,
                              .group = maker.group,
                              .size = choice == 0  ? of_magnitude(random, 18, 27)
                                      : choice < 4 ? of_magnitude(random, 8, 14)
                                                   : of_magnitude(random, 0, 8)};
    if (maker.size_spread == 0)
        spread_size(random, &maker);
    return maker;
}

void append_phase(struct random *random, const struct style *style, struct trace *trace,
                  double work)
{
    static void (*const first_phases[])(struct phase *) = {
        append_growth,       append_growth, append_growth, append_growth,  append_mixed_growth,
        append_mixed_growth, append_waves,  append_churn,  append_mixture, append_mixture};
    static void (*const later_phases[])(struct phase *) = {
        append_thinning, append_thinning, append_thinning, append_churn,
        append_churn,    append_churn,    append_mixture,  append_mixture,
        append_resizing, append_growth,   append_waves};
    struct phase phase = {random, style, trace, work};
    phase.maker.group = (uint8_t)(one_in(random, 3) ? 1 + below(random, GROUPS_USED) : 1);
    const struct call *earlier = latest_maker(trace, phase.maker.group);
    phase.maker = earlier != NULL && !one_in(random, 3) ? *earlier : new_maker(&phase);
    (earlier == NULL ? ONE_OF(random, first_phases) : ONE_OF(random, later_phases))(&phase);
}
