#include "programs/engine/cuts.h"

#include "target/target.h"

enum { TOLERATED_ONE_IN = 100, FIRST_CUTS = 1, MODEST_SIZE = 1 << 16 };

static uint64_t avoidable_cuts;
static unsigned avoided_stimuli;
static bool avoids_greedy_calls;

void count_cut(const struct outcome *outcome, struct status *status)
{
    if (outcome->cut == NOT_CUT)
        return;
    status->cut_short[outcome->cut - 1]++;
    /* A huge block also makes later calls costly, and a small heap runs out without one. */
    unsigned stimuli = stimuli_of_call(&outcome->cut_at);
    stimuli |= outcome->has_huge_request ? STIMULUS_HUGE : 0;
    stimuli = outcome->cut == CUT_STANDARD_LIBRARY ? STIMULUS_REFUSAL : stimuli;
    bool is_refused = outcome->cut == CUT_REFUSAL_RULED_OUT;
    avoided_stimuli |= stimuli;
    avoids_greedy_calls |= is_refused && stimuli == 0;
    avoidable_cuts += is_refused || stimuli != 0;
}

void avoid_cuts(struct trace *trace, const struct status *status)
{
    if (avoidable_cuts <= status->inputs / TOLERATED_ONE_IN + FIRST_CUTS)
        return;
    size_t length = 0;
    for (const struct call *call = trace->calls; call < trace->calls + trace->length; call++) {
        bool is_greedy = has_trait(call->op, FILLS_HEAP) || call->size > MODEST_SIZE;
        unsigned stimuli = call->op == OP_REFUSE ? STIMULUS_REFUSAL : stimuli_of_call(call);
        if ((stimuli & avoided_stimuli) == 0 && !(is_greedy && avoids_greedy_calls))
            trace->calls[length++] = *call;
    }
    trace->length = length;
    if (avoided_stimuli & STIMULUS_REFUSAL)
        trace->environment.limit = 0;
}
