/* What a run cost the target. docs/costs.md defines each figure. */
#ifndef VERDICT_COSTS_H
#define VERDICT_COSTS_H

#include <stddef.h>
#include <stdint.h>

enum cost {
    CALL_STEPS,
    CALL_STEPS_WITH_ROOM,
    FOOTPRINT, /* in hundredths of a byte */
    KEPT_BYTES_WHEN_EMPTY,
    COST_COUNT,
    HEAP_MAGNITUDES = 40
};

struct costs {
    uint64_t steps;   /* of all calls, with a share for each request to the system */
    uint64_t memory;  /* the most at one time */
    uint64_t results; /* a hash of all that a caller saw */
    struct worst {
        uint64_t value;
        size_t statement; /* of the trace, in which it was seen */
        /* The worst for each logarithm of the heap's size: in blocks for steps, or else in bytes. */
        uint64_t by_size[HEAP_MAGNITUDES];
    } worst[COST_COUNT];
};

#endif
