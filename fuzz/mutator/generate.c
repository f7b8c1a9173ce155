#include "mutator/generate.h"

#include "base/bytes.h"
#include "target/target.h"

/* How many styles in 16 have the operation, and at most how many of its 32 places it takes. */
static const struct {
    uint8_t op, styles, places;
} mixture[] = {
#define OPERATION(id, number, word, name, needs, traits, operands, styles, places)                 \
    {OP_##id, styles, places},
#include "trace/operations.def"
};

/* Threads must meet in one size class, so they mostly have few sizes. */
static void choose_threading(struct random *random, struct style *style, bool has_pct)
{
    uint32_t most = profile.machine.threads;
    style->threads =
        (uint8_t)(one_in(random, 2) ? most : 2 + below(random, most < 4 ? most - 1 : 3));
    bool has_pauses = profile.machine.may_pause && !has_pct && !one_in(random, 8);
    style->pause_rarity = (uint8_t)(has_pauses ? 1 + below(random, 8) : 0);
    /* Threads compete for an exited thread's memory only if they exit often. */
    if (target_has(OP_EXIT) && one_in(random, 2))
        for (uint32_t places = 12 + below(random, 24); places > 0; places--)
            ONE_OF(random, style->operations) = OP_EXIT;
    style->pause_length = (uint8_t)(1 + below(random, one_in(random, 2) ? 4 : 8));
    style->has_roles = one_in(random, 4);
    /* Lists run empty, and pages are given up, only while few blocks are live. */
    style->most_live = (uint8_t)(one_in(random, 2) ? of_magnitude(random, 0, 5) : 0);
    style->free_share = style->most_live != 0 ? 8 : style->free_share;
    if (one_in(random, 4))
        return;
    style->favourite_share = 8;
    style->extreme_share = 0;
    for (size_t i = 1 + below(random, 3); i < LENGTH_OF(style->favourites); i++)
        style->favourites[i] = style->favourites[0];
}

/* Each point is as likely as the next to be the one, so a slow path gets its share. */
static uint16_t any_pause(struct random *random, const struct style *style)
{
    if (style->pause_rarity == 0)
        return 0;
    uint32_t span = UINT32_C(1) << style->pause_rarity;
    return (uint16_t)(1 + below(random, span) +
                      span * (uint32_t)__builtin_ctzll(random_next(random) | 1 << 6));
}

struct style any_style(struct random *random, const struct environment *environment)
{
    static const uint8_t families[] = {
        SIZES_TINY,       SIZES_TINY,       SIZES_TINY,          SIZES_TINY,
        SIZES_SMALL,      SIZES_SMALL,      SIZES_SMALL,         SIZES_SMALL,
        SIZES_MEDIUM,     SIZES_MEDIUM,     SIZES_LARGE,         SIZES_NEAR_POWER,
        SIZES_NEAR_POWER, SIZES_NEAR_PAGES, SIZES_NEAR_CONSTANT, SIZES_NEAR_CAPACITY,
    };
    static const uint8_t free_shares[] = {0, 2, 4, 5, 6, 7, 7, 8};
    static const uint8_t extreme_shares[] = {0, 0, 0, 0, 0, 1, 4, 24};
    struct style style = {
        .favourite_share = one_in(random, 2) ? 0 : (uint8_t)below(random, 9),
        .extreme_share = ONE_OF(random, extreme_shares),
        .free_share = ONE_OF(random, free_shares),
        .victim = one_in(random, 2) ? VICTIM_ANY : (uint8_t)below(random, VICTIMS),
    };
    for (size_t i = 0; i < LENGTH_OF(mixture); i++)
        if (mixture[i].styles > 0 && target_has(mixture[i].op) &&
            below(random, 16) < mixture[i].styles)
            for (uint32_t n = 1 + below(random, mixture[i].places); n > 0; n--)
                ONE_OF(random, style.operations) = mixture[i].op;
    for (size_t i = 0; i < LENGTH_OF(style.families); i++)
        style.families[i] =
            i > 0 && !one_in(random, 3) ? style.families[i - 1] : ONE_OF(random, families);
    for (size_t i = 0; i < LENGTH_OF(style.favourites); i++)
        style.favourites[i] = ordinary_size(random, ONE_OF(random, style.families), environment);
    if (profile.frees_in_stack_order)
        style.victim = VICTIM_NEWEST;
    if (has_threads())
        choose_threading(random, &style, environment->pct != 0);
    return style;
}

struct style wide_style(struct random *random)
{
    struct style style = {
        .families = {SIZES_ANY, SIZES_ANY, SIZES_ANY, SIZES_ANY, SIZES_NEAR_PAGES, SIZES_NEAR_PAGES,
                     SIZES_NEAR_POWER, SIZES_NEAR_CONSTANT},
        .extreme_share = one_in(random, 2) ? 0 : 24,
        .free_share = 2,
        .victim = VICTIM_NEWEST,
    };
    size_t place = 0;
    for (size_t i = 0; i < LENGTH_OF(mixture); i++) {
        size_t places = has_trait(mixture[i].op, TAKES_BLOCK) ? 4 : 1;
        while (mixture[i].styles > 0 && target_has(mixture[i].op) && places-- > 0)
            style.operations[place++ % LENGTH_OF(style.operations)] = mixture[i].op;
    }
    for (size_t i = place + 1; i < LENGTH_OF(style.operations); i++)
        style.operations[i] = style.operations[i - place - 1];
    return style;
}

uint64_t styled_size(struct random *random, const struct style *style,
                     const struct environment *environment)
{
    if (below(random, 8) >= style->favourite_share)
        return ordinary_size(random, ONE_OF(random, style->families), environment);
    uint64_t size = ONE_OF(random, style->favourites);
    /* The hole that two merged blocks leave. */
    return one_in(random, 6) ? nudged(random, size + ONE_OF(random, style->favourites)) : size;
}

void list_add(struct live_list *live, uint32_t variable, uint64_t size)
{
    if (live->end == RAW_MAX_CALLS)
        return;
    live->variables[live->end] = (uint16_t)variable;
    live->sizes[live->end++] = size > HUGE_SIZE ? 0 : (uint32_t)size;
}

static uint32_t pick_victim(struct random *random, const struct style *style,
                            const struct live_list *live)
{
    uint32_t count = live->end - live->first;
    switch (style->victim) {
    case VICTIM_NEWEST:
        return live->end - 1;
    case VICTIM_OLDEST:
        return live->first;
    case VICTIM_RECENT:
        return live->end - 1 - below(random, count < 4 ? count : 4);
    default:
        return live->first + below(random, count);
    }
}

static void make_free(struct random *random, const struct style *style, struct call *call,
                      struct live_list *live)
{
    uint32_t victim = pick_victim(random, style, live);
    uint32_t filler = victim == live->first ? live->first++ : --live->end;
    call->op = target_has(OP_FREE_SIZED) && one_in(random, 2) ? OP_FREE_SIZED : OP_FREE;
    call->block = live->variables[victim];
    live->variables[victim] = live->variables[filler];
    live->sizes[victim] = live->sizes[filler];
}

static void make_realloc(struct random *random, const struct style *style, struct call *call,
                         struct live_list *live, bool extreme)
{
    uint32_t victim = pick_victim(random, style, live);
    uint64_t old = live->sizes[victim];
    call->block = live->variables[victim];
    if (!extreme && one_in(random, 2)) {
        const uint64_t related[] = {nudged(random, old), old + call->size, old / 2 + 1, old * 2 + 1,
                                    old / 16 + 1};
        call->size = ONE_OF(random, related);
    }
    if (call->size <= HUGE_SIZE)
        live->sizes[victim] = (uint32_t)call->size;
}

static void make_aligned(struct random *random, struct call *call, bool extreme)
{
    call->extra = any_alignment(random, extreme && one_in(random, 2));
    if (extreme && one_in(random, 3))
        call->size =
            (size_t)(one_in(random, 2) ? call->size - call->extra : call->extra * below(random, 4));
    else if (extreme && one_in(random, 3))
        call->size = 1 + below(random, 64);
    else if (one_in(random, 4))
        call->size = nudged(random, call->extra);
}

static void split_into_small_factor(struct random *random, struct call *call, bool extreme)
{
    call->third = one_in(random, 2) ? 1 + below(random, 16) : of_magnitude(random, 1, 15);
    if (extreme && call->third > 1 && one_in(random, 2))
        call->size = SIZE_MAX / call->third + 1 + below(random, 64); /* the product just wraps */
    else if (call->third > 1 && call->third <= call->size)
        call->size /= call->third;
    else
        call->third = 1;
}

static uint64_t any_pool_size(struct random *random)
{
    uint64_t least = profile.pool_min;
    switch (below(random, 32)) {
    case 0:
        return one_in(random, 2)
                   ? profile.pool_max
                   : nudged(random, of_magnitude(random, 30, 34) & ~UINT64_C(0x3FFFFFFF));
    case 1:
        return of_magnitude(random, 20, 25);
    case 2:
    case 3:
        return least + of_magnitude(random, 0, 11) - 1;
    case 4:
    case 5:
    case 6:
    case 7:
        return nudged(random, UINT64_C(1) << (8 + below(random, 12)));
    default:
        return least + (of_magnitude(random, 10, one_in(random, 4) ? 20 : 18) &
                        (one_in(random, 2) ? ~0U : ~63U));
    }
}

static uint16_t any_offset(struct random *random)
{
    return (uint16_t)(one_in(random, 2)   ? 0
                      : one_in(random, 2) ? below(random, 64)
                                          : 8 * below(random, 512));
}

/* The call has its operation and a size that suits the style. */
static void make_operand(struct random *random, const struct style *style, struct call *call,
                         enum operand operand, struct live_list *live, bool extreme)
{
    static const uint8_t refusals[] = {1, 1, 1, 2, 3, 100};
    switch (operand) {
    case BLOCK:
        if (live->first < live->end && has_trait(call->op, REQUESTS) &&
            !(extreme && one_in(random, 8)))
            make_realloc(random, style, call, live, extreme);
        else
            call->extra = FROM_NULL;
        break;
    case COUNT:
        split_into_factors(random, call, extreme);
        break;
    case ALIGNMENT:
    case ANY_ALIGNMENT:
        make_aligned(random, call, extreme);
        if (operand == ANY_ALIGNMENT && one_in(random, 16))
            call->extra = one_in(random, 2) ? below(random, 8) : sizeof(void *) * below(random, 16);
        break;
    case SMALL_COUNT:
        split_into_small_factor(random, call, extreme);
        break;
    case OFFSET:
        call->third = one_in(random, 2) ? 8 * below(random, 9) : of_magnitude(random, 0, 13);
        break;
    case STEPS_BACK:
        call->size = one_in(random, 3) ? 1 + below(random, 3) : 0;
        break;
    case POOL_SIZE:
        call->size = any_pool_size(random);
        break;
    case POOL_OFFSET:
        call->extra = any_offset(random);
        break;
    case PLACE:
        call->third = below(random, TOUCHING_BELOW + 1);
        /* As banks of memory are, so that a block can lie on both sides of the seam. */
        if (one_in(random, 2)) {
            call->size = UINT64_C(1) << (8 + style->favourites[0] % 10);
            call->extra = 0;
        }
        break;
    case REFUSALS:
        call->size = ONE_OF(random, refusals);
        break;
    case AFTER:
        call->extra = !one_in(random, 3) ? 0 : one_in(random, 2) ? 1 : 1 + below(random, 3);
        break;
    case DISTANCE:
        call->size = one_in(random, 2) ? 1 + below(random, 64) : 16 * of_magnitude(random, 0, 13);
        break;
    case MILLISECONDS:
        call->size = of_magnitude(random, 0, one_in(random, 4) ? 24 : 15);
        break;
    case ORDER:
        call->extra = below(random, 3);
        break;
    case SIZE:
    case PASSES:
    case NO_OPERAND:
        break;
    }
}

struct call any_call(struct random *random, const struct style *style, struct trace *trace,
                     struct live_list *live)
{
    struct call call = {0};
    if (has_threads()) {
        call.thread = (uint8_t)(style->has_roles ? 1 + below(random, style->threads - 1)
                                                 : below(random, style->threads));
        call.pause = any_pause(random, style);
        if (style->pause_rarity != 0 &&
            one_in(random, 1 + (1U << style->pause_length) / style->threads))
            return (struct call){.op = OP_GOES_ON,
                                 .thread = (uint8_t)below(random, style->threads),
                                 .pause = call.pause};
    }
    bool any_live = live->first < live->end;
    bool is_full = style->most_live != 0 && live->end - live->first >= style->most_live;
    if (any_live && (is_full || below(random, 16) < style->free_share)) {
        make_free(random, style, &call, live);
        call.thread = style->has_roles ? 0 : call.thread;
        return call;
    }
    bool extreme = below(random, 64) < style->extreme_share;
    call.op = extreme && one_in(random, 16) ? OP_FREE : ONE_OF(random, style->operations);
    call.size = extreme ? extreme_size(random) : styled_size(random, style, &trace->environment);
    FOR_EACH_OPERAND(operand, call.op)
        make_operand(random, style, &call, *operand, live, extreme);
    if (call.op == OP_RESET)
        live->first = live->end;
    if (creates_block(&call)) {
        call.block = trace->blocks++;
        list_add(live, call.block, call.size);
    }
    return call;
}

static uint64_t any_setting(struct random *random, enum setting setting)
{
    /* Stale bytes get read as sizes, flags and pointers, so try each bit set and clear. */
    static const uint8_t fills[] = {0x00, 0xFF, 0xFF, 0x01, 0x7F, 0x80, 0xFE, 0xA5, 0x5A, 0x10};
    static const uint8_t alignments[] = {13, 14, 16, 16, 18, 20, 21, 21, 22, 25};
    switch (setting) {
    case SETTING_POOL_SIZE:
        return any_pool_size(random);
    case SETTING_POOL_OFFSET:
    case SETTING_BREAK_OFFSET:
        return any_offset(random);
    case SETTING_LIMIT:
        return one_in(random, 5)   ? 0
               : one_in(random, 2) ? of_magnitude(random, 19, 23)
                                   : of_magnitude(random, 10, 19);
    case SETTING_DIRT:
        return ONE_OF(random, fills);
    case SETTING_PLAIN_CONTENTS:
        return one_in(random, 5);
    case SETTING_CONTENTS:
        return one_in(random, 3) ? 0 : ONE_OF(random, fills);
    case SETTING_CHOICE:
        return below(random, 256);
    case SETTING_SPARE_SLACK:
        return one_in(random, 4);
    case SETTING_TOP_DOWN:
        return one_in(random, 3);
    case SETTING_MAP_ALIGN:
        return one_in(random, 6) ? ONE_OF(random, alignments) : 0;
    case SETTING_LOW_BREAK:
        return one_in(random, 4);
    case SETTING_DISCARD:
        return below(random, 4);
    case SETTING_PAGE_SHIFT:
        return one_in(random, 4) ? 2 + 2 * below(random, 2) : 0;
    case SETTING_PLAIN_POINTS:
        /* Pauses at plain accesses matter most when the race detector is off. */
        return one_in(random, profile.machine.ignores_races ? 2 : 8);
    case SETTING_SEEKS_ABA:
    case SETTING_SAME_CPU:
        return one_in(random, 2);
    case SETTING_PCT:
        return one_in(random, 2) ? below(random, UINT16_MAX + 1) : 0;
    case SETTING_MIGRATE:
        return one_in(random, 2) ? of_magnitude(random, 0, 6) : 0;
    case SETTING_ANY_THREAD:
        return !one_in(random, 8);
    case SETTING_REPEAT: /* the schedule decides when there is time for these */
    case SETTING_WHOLE_POOL:
    case SETTING_SAMPLED:
    case SETTING_BUDGET:
    case SETTING_STOP_AFTER:
    case SETTING_COSTS:
    case SETTING_EARLIER_SERVED:
    case SETTING_EARLIER_MEMORY:
    case SETTING_EARLIER_KEPT:
    case SETTING_EARLIER_STEPS:
        break;
    }
    return 0;
}

struct environment any_environment(struct random *random)
{
    struct environment environment;
    for (size_t i = 0; i < SETTING_COUNT; i++)
        environment.values[i] = any_setting(random, i);
    return environment;
}
