/* Shrinks a trace while it still shows the same cause. */
#ifndef PROGRAMS_TRIAGE_SHRINKING_H
#define PROGRAMS_TRIAGE_SHRINKING_H

#include "programs/triage/trial.h"

/* While shrinking, a call that takes this long is taken to hang. The result is checked in full. */
#define SHRINKING_TIMEOUT 0.15

/* Quick shrinking uses a shorter timeout and budget than confirming does. The cause changes if it
   proves to be a case of a more general rule. */
void shrink_to_cause(const struct trial *trial, bool is_quick, struct trace *trace,
                     struct cause *cause, double seconds);

/* Shrinking often leaves a size 0 where any small one would do. */
void raise_zero_sizes(struct trace *trace);

#endif
