/* Runs the traces that standard input names in a build with edits: first as the target was written,
   and then with each edit that this run has reached. */
#ifndef PROGRAMS_TRIAGE_EDITED_H
#define PROGRAMS_TRIAGE_EDITED_H

#include "base/json.h"
#include "programs/triage/trial.h"

/* The arguments are a mode, the processor seconds for all traces, and the numbers of the edits.
     full    under the options by which a finding stands
     quick   with short limits on time and steps
     repair  on one failing trace, and then on traces that are like it and on ordinary ones. An edit
             is given up if it does not help the first or most like it, or if it harms another. */
void run_with_edits(struct json *out, struct trial trial, char **arguments);

#endif
