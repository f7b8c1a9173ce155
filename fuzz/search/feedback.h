/* What the engine learns from a run: the target's edges, and features that the model saw. The
   features guide it where the target has no coverage. libfuzzer.c or afl.c supplies both calls. */
#ifndef SEARCH_FEEDBACK_H
#define SEARCH_FEEDBACK_H

#include "system/threads/scheduler.h"
#include "target/target.h"

enum {
    MAGNITUDES = 65,
    RESULTS = 3, /* NULL, a block, a block from new memory */
    PAIRINGS = 1021,
    RECORDS = 509,
    SIZE_RANGES = 8,
    REQUESTING_OPS = 0
#define OPERATION(id, number, word, name, needs, traits, ...)                                      \
    +(((traits)&REQUESTS) != 0) // NOLINT(bugprone-macro-parentheses)
#include "trace/operations.def"
};

/* A count for each place of each feature. */
struct features {
#define FEATURE(name, places, ...) uint8_t name[places];
#include "search/features.def"
};

enum {
    PAUSE_FEATURES = (1 + sizeof(struct features) + 63) / 64 * 64,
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
