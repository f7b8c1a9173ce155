/* libFuzzer's side of the mutator and of the feedback. */
#include "programs/engine/entry.h"
#include "programs/engine/excerpt.h"
#include "programs/engine/feedback.h"

#include <err.h>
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
    memcpy(extra, features, sizeof extra);
}

/* libFuzzer's memory limit takes a thread, and a process that forks for each input must have only
   one. Of two equal flags it obeys the last. */
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    static char no_limit[] = "-rss_limit_mb=0";
    static char **extended;
    if (profile.reset != RESET_BY_FORK)
        return 0;
    extended = calloc((size_t)*count + 2, sizeof *extended);
    if (extended == NULL)
        err(2, "libFuzzer's arguments");
    memcpy(extended, *arguments, (size_t)*count * sizeof *extended);
    extended[(*count)++] = no_limit;
    *arguments = extended;
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    return mutant_or_excerpt((struct input){bytes, size}, (struct input){0}, bytes, capacity, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t capacity, unsigned seed)
{
    /* libFuzzer calls this every other time, which is more grafting than pays. */
    struct input donor = {other, seed % 4 == 0 ? other_size : 0};
    return mutant_or_excerpt((struct input){bytes, size}, donor, out, capacity, seed);
}
