/* Steps whose calls depend on the target's answers. The journal holds the calls that they made. */
#ifndef RUN_PROBES_H
#define RUN_PROBES_H

#include "trace/trace.h"

void probes_reset(void);
void run_probe(const struct call *probe, const char *name);

/* The largest size up to `most` that malloc gives. Each block is freed again. */
size_t search_largest(uint32_t variable, const char *name, size_t most);

/* The order is that of OP_FREE_ALL. */
void free_all(uint64_t order);

#endif
