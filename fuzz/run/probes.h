/* Steps whose calls depend on the target's answers. The journal holds the calls that they made. */
#ifndef RUN_PROBES_H
#define RUN_PROBES_H

#include "trace/trace.h"

void probes_reset(void);
void run_probe(const struct call *probe, const char *name);

/* The order is that of OP_FREE_ALL. */
void free_all(uint64_t order);

#endif
