/* Fits a trace to the target and to the options, so that any corpus serves any campaign. */
#ifndef RUN_ADMIT_H
#define RUN_ADMIT_H

#include "model/shadow.h"

/* Changes the call to the nearest that may be made. False if there is none. */
bool admit_call(struct model *model, struct call *call);

void admit_environment(struct environment *environment);

/* The nearest pool size that the target is documented to accept. */
size_t admit_pool_size(uint64_t size);

#endif
