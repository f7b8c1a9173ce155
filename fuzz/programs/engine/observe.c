#include "programs/engine/observe.h"

#include "programs/engine/feedback.h"

#include <string.h>

static uint8_t features[FEATURES];
static uint8_t rank_of[OP_COUNT]; /* among the operations that request memory */

static unsigned magnitude(uint64_t number)
{
    return number == 0 ? 0 : 64 - (unsigned)__builtin_clzll(number);
}

void observe_allocation(const struct call *call, bool succeeded, bool grew)
{
    unsigned result = succeeded ? 1 + grew : 0;
    unsigned request = rank_of[call->op] * SIZE_STEPS + magnitude(call->size);
    features[CALL_FEATURES + request * RESULTS + result] = 1;
}

void observe_pause(uint32_t hash)
{
    features[PAUSE_FEATURES + hash % PAUSE_HASHES] = 1;
}

uint8_t *hashed_edges(void)
{
    return &features[EDGE_FEATURES];
}

void observe_next_run(void)
{
    for (size_t op = 1; op < OP_COUNT && rank_of[OP_COUNT - 1] == 0; op++)
        rank_of[op] = rank_of[op - 1] + has_trait(op - 1, REQUESTS);
    memset(features, 0, feature_count());
}

void clear_edges(void)
{
    struct counters edges = edge_counters();
    if (edges.size > 0)
        memset(edges.bytes, 0, edges.size);
}

/* An input that broke off earns nothing, so that the corpus grows around known bugs. */
void give_feedback(const struct outcome *outcome, struct status *status)
{
    size_t live = outcome->most_live;
    count_edges(status);
    status->most_live = live > status->most_live ? live : status->most_live;
    features[LIVE_FEATURES + magnitude(live) % (CALL_FEATURES - LIVE_FEATURES)] = 1;
    if (!outcome->finished && outcome->cut != CUT_DECLINED) {
        clear_edges();
        memset(features, 0, feature_count());
    }
    show_features();
}

void show_features(void)
{
    features[0] = 1; /* an engine gives up if no input shows anything */
    publish_features(features);
}
