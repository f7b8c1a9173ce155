/* libFuzzer's side of the mutator and of the feedback. */
#include "programs/engine/entry.h"
#include "programs/engine/excerpt.h"
#include "programs/engine/feedback.h"
#include "programs/engine/pace.h"

#include <string.h>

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
    run_engine_input(bytes, size);
    return 0;
}

static struct input parent_of(const uint8_t *bytes, size_t size, unsigned seed)
{
    struct input input = {bytes, size};
    return is_worth_mutating(input, seed) ? input : (struct input){0};
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    return mutant_or_excerpt(parent_of(bytes, size, seed), (struct input){0}, bytes, capacity,
                             seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t capacity, unsigned seed)
{
    /* libFuzzer calls this every other time, which is more grafting than pays. */
    struct input donor = {other, seed % 4 == 0 ? other_size : 0};
    return mutant_or_excerpt(parent_of(bytes, size, seed), donor, out, capacity, seed);
}
