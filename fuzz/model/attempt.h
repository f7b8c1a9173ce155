/* What every call into the target has in common, whichever function it is. */
#ifndef MODEL_ATTEMPT_H
#define MODEL_ATTEMPT_H

#include "model/shadow.h"

/* One call, while it is being made and judged. */
struct attempt {
    struct model *model;
    const struct call *call;
    const char *name;
    struct block old; /* the block that it is given */
    struct entry *entry;
    struct grant_counts before;
    int error; /* errno after the call */
};

/* Between these two, the code that runs is the target's. */
void begin_call(struct attempt *attempt);
void end_call(struct attempt *attempt, const void *result);

/* Ends a query of ours, such as for a usable size, which is not a call of the trace. */
void return_from_target(struct model *model);

/* Enters the target's answer in the model. NULL if that leaves no live block. */
struct block *receive_block(const struct attempt *attempt, void *result, size_t size);

/* SIZE_MAX if the product of its numbers overflows, and then the call must have failed. */
size_t size_asked(const struct attempt *attempt, const void *result);

#endif
