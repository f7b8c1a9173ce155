#include "engine/observe.h"

#include "engine/feedback.h"
#include "model/calls.h"
#include "run/isolate.h"

#include <string.h>

enum {
    LIVE_FEATURES = 1,
    CALL_FEATURES = 16,
    SIZE_STEPS = 65,
    RESULTS = 3, /* NULL, a block, a block from new memory */
};
_Static_assert(CALL_FEATURES + OP_FREE * SIZE_STEPS * RESULTS <= FEATURES, "room for each");

static uint8_t *features;

static unsigned magnitude(uint64_t number)
{
    return number == 0 ? 0 : 64 - (unsigned)__builtin_clzll(number);
}

static void observe(const struct call *call, bool succeeded, bool grew)
{
    unsigned result = succeeded ? 1 + grew : 0;
    unsigned request = call->op * SIZE_STEPS + magnitude(call->size);
    features[CALL_FEATURES + request * RESULTS + result] = 1;
}

void observe_next_run(void)
{
    if (features == NULL)
        features = shared_memory(FEATURES);
    memset(features, 0, FEATURES);
    allocation_observer = observe;
}

void clear_edges(void)
{
    struct counters edges = edge_counters();
    if (edges.size > 0)
        memset(edges.bytes, 0, edges.size);
}

/* An input that broke off earns nothing, so that the corpus grows around known bugs. */
void give_feedback(struct status *status)
{
    size_t live = outcome->most_live;
    allocation_observer = NULL;
    count_edges(status);
    status->most_live = live > status->most_live ? live : status->most_live;
    features[LIVE_FEATURES + magnitude(live) % (CALL_FEATURES - LIVE_FEATURES)] = 1;
    if (!outcome->finished && outcome->cut != CUT_DECLINED) {
        clear_edges();
        memset(features, 0, FEATURES);
    }
    features[0] = 1; /* an engine gives up if no input shows anything */
    publish_features(features);
}
