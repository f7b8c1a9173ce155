/* Steps whose calls depend on the target's answers. The journal holds the calls that they made. */
#ifndef RUN_PROBES_H
#define RUN_PROBES_H

#include "run/run.h"

void apply_exhaust(struct run *run, const struct call *probe, const char *name);
void apply_largest(struct run *run, const struct call *probe, const char *name);
void apply_gather(struct run *run, const struct call *probe, const char *name);
void apply_free_all(struct run *run, const struct call *probe, const char *name);

/* The largest size up to `most` that malloc gives. Each block is freed again. */
size_t search_largest(struct run *run, uint32_t variable, const char *name, size_t most);

#endif
