#ifndef TRIAGE_REPLAY_H
#define TRIAGE_REPLAY_H

#include "trace/trace.h"

#include <stdio.h>

/* Runs the trace, and writes the members of a JSON object with its counts and findings. A long trace
   that names no pool may be given one. */
void replay(FILE *out, struct trace *trace, bool with_steps);

#endif
