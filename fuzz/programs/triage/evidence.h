/* Gathers the facts from which the command picks a finding's suspects. */
#ifndef PROGRAMS_TRIAGE_EVIDENCE_H
#define PROGRAMS_TRIAGE_EVIDENCE_H

#include "programs/triage/explain.h"
#include "programs/triage/watch.h"

/* Writes one line of JSON: all that the target did up to the symptom, and how many similar traces
   did the same, of those that fail and of those that pass. It is an empty object if the trace does
   not show the symptom. */
void gather_evidence(struct json *out, struct trial trial, struct trace *trace,
                     struct symptom symptom);

#endif
