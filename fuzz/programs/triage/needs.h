/* What a trace does that a platform, or the target's documentation, may rule out. */
#ifndef PROGRAMS_TRIAGE_NEEDS_H
#define PROGRAMS_TRIAGE_NEEDS_H

#include "base/json.h"
#include "programs/triage/trial.h"

/* Writes the member "needs": those without which the trace passes. The trace is that of the
   trial's journal, which stays as it is. */
void explain_needs(struct json *out, const struct trial *trial, const struct trace *trace,
                   const struct finding *finding);

#endif
