/* One call into the target, with every rule that applies to it. */
#ifndef MODEL_CALLS_H
#define MODEL_CALLS_H

#include "trace/trace.h"

/* The call is one that the target has, and the block that it uses is live. */
void checked_call(const struct call *call, const char *name);

/* If set, told of each allocation: whether it gave a block, and whether the heap grew for it. */
extern void (*allocation_observer)(const struct call *call, bool succeeded, bool grew);

/* The target's own checker, until it first fails. */
void run_checker(void);
void checker_reset(void);

#endif
