#include "search/steering.h"

#include "system/system.h"

/* A trigger is a kind of line: an operation with the magnitude of its size, or a stimulus. */
enum {
    SIZE_MAGNITUDES = 65,
    HUGE_TRIGGER = OP_COUNT * SIZE_MAGNITUDES,
    REFUSAL_TRIGGER,
    GREEDY_TRIGGER, /* it asks for much of a small heap */
    TRIGGERS,
};

enum {
    TOLERATED_ONE_IN = 100, /* inputs that end early */
    WEIGHT_OF_A_HANG = 16,  /* which takes as long as many inputs */
    BLAMED_ONE_IN = 8,      /* of the inputs that have a trigger, before it is avoided */
    MODEST_SIZE = 1 << 16,
};

static struct trigger {
    uint64_t tried, blamed, latest_input;
} triggers[TRIGGERS];

static uint64_t steered_inputs, early_ends;
static enum cut latest_cut;

static size_t kind_of_line(const struct call *call)
{
    uint64_t size =
        has_trait(call->op, REQUESTS) ? call->size | (call->op == OP_CALLOC ? call->extra : 0) : 0;
    return call->op * SIZE_MAGNITUDES + (size == 0 ? 0 : 64 - (size_t)__builtin_clzll(size));
}

static bool is_greedy(const struct call *call)
{
    return has_trait(call->op, FILLS_HEAP) ||
           (has_trait(call->op, REQUESTS) && call->size > MODEST_SIZE);
}

static bool is_avoided(size_t number, bool is_steering)
{
    struct trigger *trigger = &triggers[number];
    if (is_steering && trigger->blamed > 1 && trigger->blamed * BLAMED_ONE_IN > trigger->tried)
        return true;
    trigger->tried += trigger->latest_input != steered_inputs;
    trigger->latest_input = steered_inputs;
    return false;
}

enum cut steer(struct trace *trace)
{
    bool is_steering = early_ends > ++steered_inputs / TOLERATED_ONE_IN;
    size_t length = 0, requests = 0, dropped_modest = 0;
    if (early_ends == 0)
        return NOT_CUT;
    if (trace->environment.limit != 0 && is_avoided(REFUSAL_TRIGGER, is_steering))
        trace->environment.limit = 0;
    FOR_EACH_CALL(call, trace) {
        bool is_dropped = (call->op == OP_REFUSE && is_avoided(REFUSAL_TRIGGER, is_steering)) ||
                          (is_huge(call) && is_avoided(HUGE_TRIGGER, is_steering)) ||
                          (is_greedy(call) && is_avoided(GREEDY_TRIGGER, is_steering)) ||
                          is_avoided(kind_of_line(call), is_steering);
        bool is_request = has_trait(call->op, REQUESTS);
        requests += is_request;
        dropped_modest += is_dropped && is_request && !is_greedy(call) && !is_huge(call);
        if (!is_dropped)
            trace->calls[length++] = *call;
    }
    trace->length = length;
    return dropped_modest > requests / 2 ? latest_cut : NOT_CUT;
}

void learn_from(const struct outcome *outcome)
{
    if (outcome->finished || outcome->cut == CUT_DECLINED || outcome->cut == CUT_OUT_OF_TIME)
        return;
    const struct finding *last =
        outcome->findings + outcome->finding_count - (outcome->finding_count > 0);
    bool is_cut = outcome->finding_count == 0 || rules[last->rule].severity != FATAL;
    if (!is_cut && last->context.phase == REPEATING)
        return;
    const struct call *call = is_cut ? &outcome->cut_at : &last->context.call;
    unsigned weight = !is_cut && rules[last->rule].kind == KIND_HANG ? WEIGHT_OF_A_HANG : 1;
    early_ends += weight;
    latest_cut = is_cut ? outcome->cut : latest_cut;
    /* Every input needs these, whatever else they break. */
    if (!has_trait(call->op, ENDS_BLOCK))
        triggers[kind_of_line(call)].blamed++;
    /* A refusal in a constructor or in init shows only in the first calls. */
    bool never_started = outcome->blocks == 0 && current_system->grants.counts.refusals > 0;
    triggers[REFUSAL_TRIGGER].blamed +=
        (outcome->was_refused && !is_huge(call)) || never_started ? weight : 0;
    /* A huge block also makes later calls costly, and a small heap runs out without one. */
    triggers[HUGE_TRIGGER].blamed += is_cut && outcome->has_huge_request;
    triggers[GREEDY_TRIGGER].blamed +=
        outcome->cut == CUT_REFUSAL_RULED_OUT && !is_huge(call) ? BLAMED_ONE_IN : 0;
}
