#include "mutator/phases.h"

#include "mutator/fit.h"
#include "target/target.h"

#include <string.h>

enum {
    GROUPS_USED = 3,
    MOST_MIXED_LINES = 12,
    PEAK_MAGNITUDES = 22,
    LARGEST_CLEARED = 16 << 10,
    FEW_LIVE = 256
};

#define USUAL_PEAK 150000.0 /* blocks, which is well past a count of 16 bits */

struct phase {
    struct random *random;
    const struct style *style;
    struct trace *trace;
    double work;
    struct call maker; /* how its group gets a block */
    double live;       /* blocks, as planned, when it starts */
    bool is_peak;      /* it goes as far as it can */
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
    passes *= (phase->is_peak ? 12 + below(phase->random, 5) : 8 + below(phase->random, 9)) / 16.0;
    passes /=
        !phase->is_peak && one_in(phase->random, 4) ? (double)of_magnitude(phase->random, 0, 7) : 1;
    trace_append(phase->trace, (struct call){.op = OP_LOOP, .size = 2 + (uint64_t)passes});
    for (size_t i = 0; i < length; i++)
        trace_append(phase->trace, body[i]);
    trace_append(phase->trace, (struct call){.op = OP_END});
}

/* How many blocks of this size to make. Calls on a full heap miss the cache, so only a peak takes all
   the room that there is. */
static double room_for(const struct phase *phase, double size)
{
    double most = most_blocks_of(size);
    if (phase->is_peak)
        return most > USUAL_PEAK && !one_in(phase->random, 4) ? USUAL_PEAK : most;
    return most / (double)of_magnitude(phase->random, 1, 8);
}

/* The maker's sizes, from any function. */
static struct call like_maker(struct phase *phase)
{
    struct style style = *phase->style;
    struct phase wide = *phase;
    memcpy(style.operations, wide_style(phase->random).operations, sizeof style.operations);
    wide.style = &style;
    struct call line = line_with(&wide, REQUESTS, false);
    if (line.op == OP_CALLOC && mean_size(&phase->maker) > LARGEST_CLEARED)
        line.op = OP_MALLOC;
    line.size = bytes_asked(&phase->maker);
    line.size_spread = phase->maker.size_spread;
    line.third = line.op == OP_REALLOCARRAY ? 1 : line.third;
    line.extra = line.op == OP_CALLOC         ? 1
                 : has_trait(line.op, ALIGNS) ? UINT64_C(16) << below(phase->random, 5)
                                              : line.extra;
    return line;
}

/* Each block may come with one in another group, which leaves holes when one group goes. Or it comes
   with smaller ones, so that many size classes fill. Or other calls than malloc take part, so that
   they cross the allocator's thresholds too. */
static void append_growth(struct phase *phase)
{
    struct call body[3] = {phase->maker, like_maker(phase), like_maker(phase)};
    size_t length = 3;
    switch (below(phase->random, 8)) {
    case 0:
        body[1] = line_with(phase, REQUESTS, false);
        body[1].group = 1 + phase->maker.group % GROUPS_USED;
        length = 2;
        break;
    case 1:
    case 2:
        for (size_t i = 0; i < length; i++) {
            body[i] = phase->maker;
            body[i].size_spread = (uint32_t)(2 * body[i].size + body[i].size_spread) >> 2 * i;
            body[i].size = 1;
        }
        break;
    case 3:
        body[1] = line_with(phase, REQUESTS, true);
        body[1].pick = PICK_NEWEST;
        length = 1 + (mean_size(body) <= LARGEST_CLEARED);
        break;
    case 4:
    case 5:
        break;
    default:
        length = 1;
    }
    double blocks = 0, bytes = 0;
    for (size_t i = 0; i < length; i++) {
        blocks += creates_block(&body[i]);
        bytes += mean_size(&body[i]);
    }
    append_loop(phase, body, length, room_for(phase, bytes / blocks) / blocks);
}

/* Mostly only a part goes, and leaves holes. */
static void append_thinning(struct phase *phase)
{
    struct call line = freeing(phase);
    if (one_in(phase->random, 3) && !profile.frees_in_stack_order) {
        trace_append(phase->trace, on_every(phase->random, line));
        return;
    }
    line.pick = one_in(phase->random, 2) && !profile.frees_in_stack_order ? PICK_ANY : line.pick;
    append_loop(phase, &line, 1, phase->live * (1 + below(phase->random, 4)) / 3);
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

/* A wide one has every kind of call. */
static void append_mixed_loop(struct phase *phase, bool grows, bool is_wide)
{
    struct call body[2 * MOST_MIXED_LINES];
    struct style style = *phase->style;
    uint32_t lines = 2 + below(phase->random, MOST_MIXED_LINES - 1);
    size_t length = 0, made = 0;
    double bytes = 0;
    if (is_wide) {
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
                kept > 0 ? room_for(phase, bytes / (double)kept) / (double)kept : 0x1p40);
}

static void append_mixture(struct phase *phase)
{
    append_mixed_loop(phase, false, one_in(phase->random, 2));
}

static void append_mixed_growth(struct phase *phase)
{
    append_mixed_loop(phase, true, one_in(phase->random, 2));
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
    append_loop(phase, &phase->maker, 1, room_for(phase, mean_size(&phase->maker)));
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

static struct call plain_maker(struct phase *phase, uint64_t size)
{
    struct call line = line_with(phase, REQUESTS, false);
    struct call maker = {.op = OP_MALLOC,
                         .thread = line.thread,
                         .pause = line.pause,
                         .thread_spread = line.thread_spread,
                         .group = line.group,
                         .size = size};
    spread_size(phase->random, &maker);
    return maker;
}

static struct call new_maker(struct phase *phase)
{
    struct random *random = phase->random;
    struct call maker = line_with(phase, REQUESTS, false);
    if (one_in(random, 3) && !is_huge(&maker))
        return maker;
    return plain_maker(phase, of_magnitude(random, 2, one_in(random, 4) ? 21 : 10));
}

/* A campaign affords only dozens of peaks, so their sizes are spread evenly and not drawn: steps of
   the golden ratio leave no magnitude out for long. Small sizes come twice as often as large ones.
   Only the start is drawn, so that workers and campaigns do not repeat one another. */
static uint64_t next_peak_size(struct random *random, double work)
{
    static uint32_t turns[64];
    uint32_t *turn = &turns[__builtin_clzll((uint64_t)work | 1)];
    *turn += *turn == 0 ? below(random, UINT32_MAX) : UINT32_C(0x9E3779B9);
    double part = *turn * 0x1p-32, place = PEAK_MAGNITUDES * part * (2 + part) / 3;
    return (uint64_t)((1 + place - (unsigned)place) * (8 << (unsigned)place));
}

static struct phase next_phase(struct random *random, const struct style *style,
                               struct trace *trace, double work, uint8_t group)
{
    struct phase phase = {
        random, style, trace, work, {.group = group}, forecast_of(trace, UINT32_MAX, NULL).live};
    const struct call *earlier = latest_maker(trace, group);
    if (earlier == NULL || one_in(random, 3)) {
        phase.maker = new_maker(&phase);
        return phase;
    }
    phase.maker = *earlier;
    /* These just fail to fit the holes that the earlier blocks leave. */
    if (one_in(random, 3))
        phase.maker.size += phase.maker.size_spread / 2 + of_magnitude(random, 3, 7);
    return phase;
}

void append_peak(struct random *random, const struct style *style, struct trace *trace, double work)
{
    struct phase phase = {random, style, trace, work, {.group = 1}, .is_peak = true};
    phase.maker = plain_maker(&phase, next_peak_size(random, work));
    append_growth(&phase);
    /* A peak is costly to reach, so every kind of call goes a little further. */
    phase.work = forecast_of(trace, UINT32_MAX, cost_of_call).cost / 32;
    append_mixed_loop(&phase, true, true);
}

void append_cycles(struct random *random, const struct style *style, struct trace *trace,
                   double work)
{
    struct phase phase = {random, style, trace, work, {.group = 1}, .is_peak = true};
    phase.maker = plain_maker(&phase, next_peak_size(random, work));
    (one_in(random, 3) ? append_waves : append_churn)(&phase);
}

void append_holes(struct random *random, const struct style *style, struct trace *trace,
                  double work)
{
    struct phase phase = next_phase(random, style, trace, work, 1);
    append_thinning(&phase);
    phase.work /= 4;
    (one_in(random, 2) ? append_churn : append_growth)(&phase);
}

void append_phase(struct random *random, const struct style *style, struct trace *trace,
                  double work)
{
    static void (*const first_phases[])(struct phase *) = {
        append_growth, append_growth, append_growth, append_growth, append_mixed_growth,
        append_waves,  append_churn,  append_churn,  append_mixture};
    static void (*const later_phases[])(struct phase *) = {
        append_thinning, append_thinning,     append_thinning, append_churn,    append_churn,
        append_churn,    append_churn,        append_mixture,  append_resizing, append_growth,
        append_growth,   append_mixed_growth, append_waves};
    uint8_t group = (uint8_t)(one_in(random, 4) ? 1 + below(random, GROUPS_USED) : 1);
    struct phase phase = next_phase(random, style, trace, work, group);
    bool is_empty = phase.live < FEW_LIVE || latest_maker(trace, group) == NULL;
    (is_empty ? ONE_OF(random, first_phases) : ONE_OF(random, later_phases))(&phase);
}
