/* libFuzzer's side of the mutator and of the feedback. */
#include "mutator/records.h"
#include "search/entry.h"
#include "search/feedback.h"
#include "search/observe.h"

#include <string.h>

_Static_assert((int)COST_COUNT == MOST_RECORDS, "each cost has a record");

__attribute__((weak)) extern uint8_t __start___sancov_cntrs[], __stop___sancov_cntrs[];
__attribute__((used, aligned(64),
               section("__libfuzzer_extra_counters"))) static uint8_t extra[FEATURES];

struct counters edge_counters(void)
{
    return (struct counters){__start___sancov_cntrs,
                             (uintptr_t)__stop___sancov_cntrs - (uintptr_t)__start___sancov_cntrs};
}

void publish_features(const uint8_t *features)
{
    memcpy(extra, features, feature_count());
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    charge_work(run_engine_input(bytes, size));
    const struct costs *costs = latest_costs();
    for (size_t cost = 0; costs != NULL && cost < COST_COUNT; cost++)
        offer_as_record((struct input){bytes, size}, cost, costs->worst[cost].value);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    return mutate((struct input){bytes, size}, (struct input){0}, bytes, capacity, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t capacity, unsigned seed)
{
    /* libFuzzer calls this every other time, which is more grafting than pays. */
    struct input donor = {other, seed % 4 == 0 ? other_size : 0};
    return mutate((struct input){bytes, size}, donor, out, capacity, seed);
}
