/* The passes of shrinking that make an environment, a call or a number plainer. */
#include "shrink/draft.h"

#include "target/target.h"

enum { PLAIN_SIZE = 8, EVERY_REQUEST = 100, HEADER_AND_PADDING = 128 };

/* False if it has that value already. */
static bool try_setting(struct shrinker *s, enum setting setting, uint64_t value)
{
    draft(s)->environment.values[setting] = value;
    return s->best->environment.values[setting] != value && keep_draft(s);
}

/* A refusal that is named reads better than a limit, and needs no calls to fill the heap first. */
static void refuse_instead_of_limit(struct shrinker *s)
{
    size_t length = s->best->length;
    for (size_t at = length; at > 0 && at + 4 > length && s->best->environment.limit != 0; at--) {
        struct trace *trace = draft(s);
        trace->environment.limit = 0;
        trace_open_gap(trace, at - 1, 1);
        trace->calls[at - 1] = (struct call){.op = OP_REFUSE, .size = EVERY_REQUEST};
        keep_draft(s);
    }
}

/* For a setting that cannot be left out. */
static void lower_setting(struct shrinker *s, enum setting setting)
{
    uint64_t value = s->best->environment.values[setting];
    if ((setting == SETTING_POOL_OFFSET || setting == SETTING_BREAK_OFFSET) && value >= 16)
        try_setting(s, setting, value % 16);
    else if (settings[setting].form == AS_BYTE)
        try_setting(s, setting, 0xFF);
    else if (settings[setting].most <= UINT8_MAX)
        for (uint64_t lower = 1; lower < value && lower < 8 && !try_setting(s, setting, lower);)
            lower++;
}

void simplify_environment(struct shrinker *s)
{
    for (size_t i = SETTING_COUNT; i-- > 0;)
        if (s->best->environment.values[i] != 0 && settings[i].form != AS_ARGUMENT &&
            !try_setting(s, i, 0))
            lower_setting(s, i);
    refuse_instead_of_limit(s);
}

static bool try_call(struct shrinker *s, size_t at, struct call call)
{
    draft(s)->calls[at] = call;
    return keep_draft(s);
}

/* A fault in malloc shows through every call that uses it, and should be reported once. */
static void simplify_call(struct shrinker *s, size_t at)
{
    struct call call = s->best->calls[at], plain = call;
    size_t product;
    plain.op = OP_MALLOC;
    plain.extra = 0;
    if (call.op == OP_CALLOC &&
        !__builtin_mul_overflow((size_t)call.size, (size_t)call.extra, &product)) {
        plain.size = product;
        if (try_call(s, at, plain) || call.extra == 1)
            return;
        plain.op = OP_CALLOC;
        plain.extra = 1;
        try_call(s, at, plain);
    } else if (call.op == OP_FREE_SIZED) {
        call.op = OP_FREE;
        try_call(s, at, call);
    } else if (has_trait(call.op, REQUESTS) && has_trait(call.op, TAKES_BLOCK | ALIGNS)) {
        plain.size = bytes_asked(&call);
        if (try_call(s, at, plain))
            return;
        plain.op = OP_REALLOC;
        plain.extra = call.extra;
        if (call.op == OP_REALLOCARRAY && try_call(s, at, plain))
            return;
        plain = call;
        plain.op = uses_block(&call) ? OP_FREE : OP_MEMALIGN;
        if (uses_block(&call) ||
            (has_trait(call.op, ALIGNS) && call.op != OP_MEMALIGN && target_has(OP_MEMALIGN)))
            try_call(s, at, plain);
    }
}

void simplify_calls(struct shrinker *s)
{
    for (size_t at = 0; at < s->best->length; at++)
        simplify_call(s, at);
}

/* An operand of the call at `at`, or with NO_OPERAND the setting of that number. */
struct place {
    size_t at;
    enum operand operand;
};

static uint64_t *number_in(struct trace *trace, struct place place)
{
    return place.operand == NO_OPERAND ? &trace->environment.values[place.at]
                                       : operand_in(&trace->calls[place.at], place.operand);
}

static bool try_number(struct shrinker *s, struct place place, uint64_t value)
{
    if (*number_in(s->best, place) == value)
        return true;
    *number_in(draft(s), place) = value;
    return keep_draft(s);
}

/* The least power of two that will do, else the number with the fewest bits set. */
static void lower_number(struct shrinker *s, struct place place, uint64_t floor)
{
    uint64_t value = *number_in(s->best, place);
    if (value <= floor) {
        try_number(s, place, floor);
        return;
    }
    for (uint64_t power = floor; power <= value && power <= HUGE_SIZE; power *= power < 256 ? 2 : 4)
        if (try_number(s, place, power))
            return;
    if (value > SIZE_MAX / 2 && try_number(s, place, SIZE_MAX))
        return;
    if (value > SIZE_MAX - HUGE_SIZE)
        return;
    for (int bit = 63; bit >= 0; bit--) {
        uint64_t current = *number_in(s->best, place), mask = UINT64_C(1) << bit;
        if (!(current & mask))
            continue;
        if ((current & (mask - 1)) != 0 && try_number(s, place, current & ~(mask - 1)))
            return;
        if (current - mask >= floor)
            try_number(s, place, current - mask);
    }
}

static void lower_alignment(struct shrinker *s, struct place place)
{
    for (uint64_t power = PLAIN_SIZE; power < *number_in(s->best, place); power *= 2)
        if (try_number(s, place, power))
            return;
}

/* Sizes that must match, as of a hole and of the block that fills it, can only fall together. Those
   that are at most `slack` larger fall by as much. */
static void lower_matching_sizes(struct shrinker *s, size_t at, uint64_t slack)
{
    uint64_t size = s->best->calls[at].size;
    for (uint64_t lower = PLAIN_SIZE; lower < size && lower <= HUGE_SIZE; lower *= 4) {
        size_t changed = 0;
        struct trace *trace = draft(s);
        for (struct call *call = trace->calls; call < trace->calls + trace->length; call++)
            if (has_trait(call->op, REQUESTS) && call->size >= size && call->size - size <= slack) {
                call->size -= size - lower;
                changed++;
            }
        if (changed < 2 || keep_draft(s))
            return;
    }
}

static void lower_operand(struct shrinker *s, struct place place)
{
    switch (place.operand) {
    case SIZE:
        if (has_trait(s->best->calls[place.at].op, REQUESTS)) {
            lower_matching_sizes(s, place.at, 0);
            lower_matching_sizes(s, place.at, HEADER_AND_PADDING);
        }
        lower_number(s, place, PLAIN_SIZE);
        break;
    case POOL_SIZE:
        lower_number(s, place, PLAIN_SIZE);
        break;
    case MILLISECONDS:
        lower_number(s, place, 1);
        break;
    case DISTANCE:
        lower_number(s, place, 16);
        break;
    case ALIGNMENT:
    case ANY_ALIGNMENT:
        lower_alignment(s, place);
        break;
    case OFFSET:
        if (!try_number(s, place, 0))
            lower_number(s, place, PLAIN_SIZE);
        break;
    case SMALL_COUNT:
        try_number(s, place, 1);
        break;
    case STEPS_BACK:
    case POOL_OFFSET:
    case REFUSALS:
    case AFTER:
    case PLACE:
    case ORDER:
        try_number(s, place, form_of(place.operand).usual);
        break;
    case PASSES: /* lower_counts has tried these */
    case COUNT:  /* simplify_call has tried 1 */
    case BLOCK:
    case NO_OPERAND:
        break;
    }
}

void simplify_numbers(struct shrinker *s)
{
    for (size_t at = 0; at < s->best->length; at++)
        FOR_EACH_OPERAND(operand, s->best->calls[at].op)
            lower_operand(s, (struct place){at, *operand});
    if (s->best->environment.pool_size != 0)
        lower_number(s, (struct place){SETTING_POOL_SIZE, NO_OPERAND}, 4096);
}
