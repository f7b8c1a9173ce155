#include "search/observe.h"

#include "search/feedback.h"

#include <string.h>

enum { CLASS_STEP = 16, SMALL_CLASSES = 64, CLASSES = SMALL_CLASSES + MAGNITUDES, BUSY_HOLES = 16 };

static uint8_t features[FEATURES];
static struct features *const table = (struct features *)&features[1];
static uint8_t rank_of[OP_COUNT]; /* among the operations that request memory */
/* For each class of sizes, the frees that no request has made up for. */
static uint32_t holes[CLASSES];
static const struct costs *measured_costs;

static int magnitude(uint64_t number)
{
    return number == 0 ? 0 : 64 - __builtin_clzll(number);
}

static size_t class_of(uint64_t size)
{
    return size < SMALL_CLASSES * CLASS_STEP ? size / CLASS_STEP : SMALL_CLASSES + magnitude(size);
}

static int size_range(size_t size)
{
    return magnitude(size) < 3 * SIZE_RANGES ? magnitude(size) / 3 : SIZE_RANGES - 1;
}

/* Of a cost that is the worst so far for such a heap, to four significant bits; otherwise none. */
static int record_place(enum cost cost, size_t size)
{
    static uint64_t records[COST_COUNT][HEAP_MAGNITUDES / 2];
    uint64_t value = measured_costs->worst[cost].by_size[size];
    if (value == 0 || value < records[cost][size / 2])
        return -1;
    records[cost][size / 2] = value;
    int dropped = magnitude(value >> 4);
    return (int)(mix((value >> dropped << dropped) * HEAP_MAGNITUDES + size / 2) % RECORDS);
}

#define MARK(name, place)                                                                          \
    {                                                                                              \
        int at = (place);                                                                          \
        if (at >= 0)                                                                               \
            table->name[at] = 1;                                                                   \
    }
#define WHEN_AT_CALL(at_call, at_heap, at_cost) at_call
#define WHEN_AT_HEAP(at_call, at_heap, at_cost) at_heap
#define WHEN_AT_COST(at_call, at_heap, at_cost) at_cost

void observe_call(const struct call *call, const struct block *old, bool succeeded, bool grew)
{
    int result = succeeded ? 1 + grew : 0;
    if (has_trait(call->op, ENDS_BLOCK))
        holes[class_of(old->size)]++;
    else if (succeeded && holes[class_of(call->size)] > 0)
        holes[class_of(call->size)]--;
#define FEATURE(name, places, when, place) WHEN_##when(MARK(name, place), , )
#include "search/features.def"
}

void observe_heap(struct run *run)
{
    const struct model *model = &run->model;
    size_t busy_classes = 0;
    for (size_t i = 0; i < CLASSES; i++)
        busy_classes += holes[i] >= BUSY_HOLES;
#define FEATURE(name, places, when, place) WHEN_##when(, MARK(name, place), )
#include "search/features.def"
}

const struct costs *latest_costs(void)
{
    return measured_costs;
}

static void observe_costs(void)
{
    measured_costs = &current_run()->outcome->costs;
    for (size_t size = 0; size < HEAP_MAGNITUDES; size++) {
#define FEATURE(name, places, when, place) WHEN_##when(, , MARK(name, place))
#include "search/features.def"
    }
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
    memset(holes, 0, sizeof holes);
    measured_costs = NULL;
}

static void clear_edges(void)
{
    struct counters edges = edge_counters();
    if (edges.size > 0)
        memset(edges.bytes, 0, edges.size);
}

void give_feedback(bool is_earned, struct status *status)
{
    count_edges(status);
    if (!is_earned) {
        clear_edges();
        memset(features, 0, feature_count());
    } else if (current_system->environment.costs) {
        observe_costs();
    }
    show_features();
}

void show_features(void)
{
    features[0] = 1; /* an engine gives up if no input shows anything */
    publish_features(features);
}
