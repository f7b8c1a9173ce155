/* What the engine learns from a run: the target's edges, and features that the model saw. The
   features guide it where the target has no coverage. libfuzzer.c or afl.c supplies both calls. */
#ifndef PROGRAMS_ENGINE_FEEDBACK_H
#define PROGRAMS_ENGINE_FEEDBACK_H

#include "system/threads/scheduler.h"
#include "target/target.h"

enum {
    LIVE_FEATURES = 1,
    CALL_FEATURES = 16,
    SIZE_STEPS = 65,
    RESULTS = 3, /* NULL, a block, a block from new memory */
    REQUESTING_OPS = 0
#define OPERATION(id, number, word, name, needs, traits, ...)                                      \
    +(((traits)&REQUESTS) != 0) // NOLINT(bugprone-macro-parentheses)
#include "trace/operations.def"
    ,
    PAUSE_FEATURES = (CALL_FEATURES + REQUESTING_OPS * SIZE_STEPS * RESULTS + 63) / 64 * 64,
    PAUSE_HASHES = 4096,
    EDGE_FEATURES = PAUSE_FEATURES + PAUSE_HASHES,
    FEATURES = EDGE_FEATURES + HASHED_EDGES,
};

/* The last two kinds are for threads only. */
static inline size_t feature_count(void)
{
    return has_threads() ? FEATURES : PAUSE_FEATURES;
}

struct counters {
    uint8_t *bytes;
    size_t size;
};

/* The target's own; empty for a prebuilt library. */
struct counters edge_counters(void);

/* `features` has a count for each. */
void publish_features(const uint8_t *features);

#endif
