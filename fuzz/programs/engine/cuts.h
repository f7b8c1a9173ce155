/* Counts the inputs that end without a verdict, and keeps their share low where it can. */
#ifndef PROGRAMS_ENGINE_CUTS_H
#define PROGRAMS_ENGINE_CUTS_H

#include "programs/engine/status.h"

/* Takes the outcome of an input. */
void count_cut(const struct outcome *outcome, struct status *status);

/* While too many inputs are cut short, leaves out the unusual calls at which that has happened,
   such as those with a huge size. The rest of the input then still gets its verdict. */
void avoid_cuts(struct trace *trace, const struct status *status);

#endif
