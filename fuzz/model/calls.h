/* One call into the target, with every rule that applies to it. */
#ifndef MODEL_CALLS_H
#define MODEL_CALLS_H

#include "model/shadow.h"

/* The call is one that the target has, and the block that it uses is live. */
void checked_call(struct model *model, const struct call *call, const char *name);

/* The target's own checker, until it first fails. */
void run_checker(struct model *model);

#endif
