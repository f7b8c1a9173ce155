#include "search/aborting.h"

#include "base/bytes.h"
#include "base/random.h"

#include <stdlib.h>

typedef void frame(const struct finding *finding);

/* The empty statement after the call keeps it from becoming a jump, which would leave no frame. */
#define FRAME(name, next)                                                                          \
    static __attribute__((noinline)) void name(const struct finding *finding)                      \
    {                                                                                              \
        (void)finding;                                                                             \
        next;                                                                                      \
        __asm__ volatile("");                                                                      \
    }

#define RULE(id, ...) FRAME(broke_##id, abort())
#include "verdict/rules.def"

static frame *const rule_frames[] = {
#define RULE(id, ...) broke_##id,
#include "verdict/rules.def"
};

#define OPERATION(id, ...) FRAME(during_##id, rule_frames[finding->rule](finding))
#include "trace/operations.def"

static frame *const operation_frames[] = {
#define OPERATION(id, number, ...) [number] = during_##id,
#include "trace/operations.def"
};

/* A place in the target's code is the same whichever call led there. */
static frame *frame_below_place(const struct finding *finding)
{
    bool has_call = finding->site == 0 && finding->context.phase == IN_CALL;
    return has_call ? operation_frames[finding->context.call.op] : rule_frames[finding->rule];
}

#define EIGHT(each, n)                                                                             \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define PLACES(each) EIGHT(each, 0) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3)
#define PLACE_FRAME(n) FRAME(at_place_##n, frame_below_place(finding)(finding))
#define PLACE_NAME(n) at_place_##n,
PLACES(PLACE_FRAME)
static frame *const place_frames[] = {PLACES(PLACE_NAME)};

/* A line stays the same from one build to the next more often than an address does. */
static uint64_t place_hash(const struct finding *finding)
{
    return mix(finding->line != 0 ? finding->line : finding->site);
}

static frame *place_frame(const struct finding *finding)
{
    return place_frames[place_hash(finding) % LENGTH_OF(place_frames)];
}

#define AREA_FRAME(n) FRAME(in_area_##n, place_frame(finding)(finding))
#define AREA_NAME(n) in_area_##n,
PLACES(AREA_FRAME)

void abort_with_own_stack(const struct finding *finding)
{
    static frame *const area_frames[] = {PLACES(AREA_NAME)};
    area_frames[(place_hash(finding) >> 32) % LENGTH_OF(area_frames)](finding);
}
