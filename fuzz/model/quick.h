/* The plain malloc and free of a long loop, with less bookkeeping. They judge only what is in order,
   and leave everything else to calls.c. */
#ifndef MODEL_QUICK_H
#define MODEL_QUICK_H

#include "model/shadow.h"

/* False if the call has not been made, and takes the usual way, as all do unless filing is deferred. */
bool quick_call(struct model *model, const struct call *call);

#endif
