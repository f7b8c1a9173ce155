/* Keeps the search from spending its inputs on a finding that is known, or on a dead end. */
#ifndef SEARCH_STEERING_H
#define SEARCH_STEERING_H

#include "verdict/finding.h"

/* While too many inputs end early, takes out the kinds of line that mostly end them. If
   that leaves too little for a verdict, returns the cut that it steered round. */
enum cut steer(struct trace *trace);

/* After that trace has run. */
void learn_from(const struct outcome *outcome);

#endif
