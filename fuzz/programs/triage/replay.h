#ifndef PROGRAMS_TRIAGE_REPLAY_H
#define PROGRAMS_TRIAGE_REPLAY_H

#include "programs/triage/explain.h"

/* Runs the trace, and writes a line of JSON with its counts and findings. A long trace that names no
   pool may be given one. */
void replay(struct json *out, struct trial trial, struct trace *trace, bool with_steps);

#endif
