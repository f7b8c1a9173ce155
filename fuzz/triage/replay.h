#ifndef TRIAGE_REPLAY_H
#define TRIAGE_REPLAY_H

#include "trace/trace.h"

#include <stdio.h>

/* Runs the trace as it is, and writes the members of a JSON object with its counts and findings. */
void replay(FILE *out, const struct trace *trace, bool with_steps);

#endif
