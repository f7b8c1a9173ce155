/* Findings as JSON, for the heapproof command to render. */
#ifndef TRIAGE_EXPLAIN_H
#define TRIAGE_EXPLAIN_H

#include "triage/json.h"
#include "triage/trial.h"

#include <stdio.h>

/* The members "environment" and "steps" of the latest recorded run: up to the finding, or all of
   it if that is NULL. */
void explain_run(FILE *out, const struct trace *trace, const struct finding *finding);

/* The members that describe a finding of the latest recorded run, those above included. */
void explain_finding(FILE *out, const struct trace *trace, const struct finding *finding);

#endif
