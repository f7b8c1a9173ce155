/* Runs the traces that standard input names in a build with edits: first as the target was written,
   and then with each edit that this run has reached. */
#ifndef PROGRAMS_TRIAGE_EDITED_H
#define PROGRAMS_TRIAGE_EDITED_H

#include "base/json.h"
#include "programs/triage/trial.h"

/* The arguments are `quick` or `full`, the processor seconds for all traces, and the numbers of the
   edits. */
void run_with_edits(struct json *out, struct trial trial, char **arguments);

#endif
