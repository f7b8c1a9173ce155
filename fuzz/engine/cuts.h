/* Counts the inputs that end without a verdict, and keeps their share low where it can. */
#ifndef ENGINE_CUTS_H
#define ENGINE_CUTS_H

#include "engine/status.h"

/* Takes the outcome of an input. */
void count_cut(struct status *status);

/* While too many inputs are cut short, leaves out the unusual calls at which that has happened,
   such as those with a huge size. The rest of the input then still gets its verdict. */
void avoid_cuts(struct trace *trace, const struct status *status);

#endif
