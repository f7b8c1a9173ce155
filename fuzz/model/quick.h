/* The plain malloc and free of a long loop, with less bookkeeping. They judge only what is in order,
   and leave everything else to calls.c. */
#ifndef MODEL_QUICK_H
#define MODEL_QUICK_H

#include "model/shadow.h"

/* Returns false if it has not made the call. It makes none unless `defers_indexing` is set. */
bool quick_call(struct model *model, const struct call *call);

#endif
