/* Traces that a failing one is compared with. */
#ifndef PROGRAMS_TRIAGE_NEIGHBOURS_H
#define PROGRAMS_TRIAGE_NEIGHBOURS_H

#include "trace/trace.h"

/* The same trace and number always give the same neighbour. */
void make_neighbour(struct trace *neighbour, const struct trace *trace, unsigned number);

/* Common calls of common sizes, in the plainest environment. */
void make_ordinary_trace(struct trace *ordinary, unsigned number);

#endif
