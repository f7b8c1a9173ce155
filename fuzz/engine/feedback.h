/* What the engine learns from a run: the target's edges, and features that the model saw. The
   features guide it where the target has no coverage. libfuzzer.c or afl.c supplies both calls. */
#ifndef ENGINE_FEEDBACK_H
#define ENGINE_FEEDBACK_H

#include <stddef.h>
#include <stdint.h>

enum { FEATURES = 1216 };

struct counters {
    uint8_t *bytes;
    size_t size;
};

/* The target's own; empty for a prebuilt library. */
struct counters edge_counters(void);

/* `features` has a byte for each, 0 or 1. */
void publish_features(const uint8_t *features);

#endif
