/* Shrinks a trace while it still shows the same cause. */
#ifndef PROGRAMS_TRIAGE_SHRINKING_H
#define PROGRAMS_TRIAGE_SHRINKING_H

#include "programs/triage/trial.h"

/* While shrinking, a call that takes this long is taken to hang. The result is checked in full. */
#define SHRINKING_TIMEOUT 0.15

/* Under haste the runs are cheaper than those that make a finding stand. The cause changes if it
   proves to be a case of a more general rule. */
void shrink_to_cause(const struct trial *trial, bool haste, struct trace *trace,
                     struct cause *cause, double seconds);

#endif
