/* One call into the target, with every rule that applies to it. */
#ifndef MODEL_CALLS_H
#define MODEL_CALLS_H

#include "model/attempt.h"

/* The call is one that the target has, and the block that it uses is live. */
void checked_call(struct model *model, const struct call *call, const char *name);

/* Judges the answer to a request that was given no block. */
void end_with_block(struct attempt *attempt, void *result);

#endif
