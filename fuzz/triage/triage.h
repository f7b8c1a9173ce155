/* From an input that broke a rule to a finding that a person can act on. */
#ifndef TRIAGE_TRIAGE_H
#define TRIAGE_TRIAGE_H

#include "triage/trial.h"

#include <stdio.h>

/* Confirms and shrinks a finding, of the suspected rule if the trace shows that. Writes trace.txt
   and repro.c into the folder, and one line of JSON to `out`: null if the trace shows nothing. */
void triage(FILE *out, struct trace *trace, enum rule suspected, const char *folder,
            double seconds);

#endif
