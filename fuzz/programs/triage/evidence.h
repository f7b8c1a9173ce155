/* What a watched target writes on the way to a finding. findings/suspects reads it. */
#ifndef PROGRAMS_TRIAGE_EVIDENCE_H
#define PROGRAMS_TRIAGE_EVIDENCE_H

#include "programs/triage/explain.h"

/* Writes the steps, the latest stores and the stack that last wrote the offending bytes. The object
   is empty if the trace does not break the rule in this build. */
void gather_evidence(struct json *out, struct trial trial, struct trace *trace, enum rule rule);

#endif
