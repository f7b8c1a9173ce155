/* Makes a trace as short and plain as it can be while it shows the same cause. */
#ifndef TRIAGE_SHRINK_H
#define TRIAGE_SHRINK_H

#include "triage/trial.h"

/* Ends when no step helps, or after the time. */
void shrink(struct trace *trace, const struct cause *cause, double seconds);

/* Numbers the variables in order of first use, a new one for each block. */
void renumber(struct trace *trace);

#endif
