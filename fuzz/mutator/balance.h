/* Keeps a campaign's time from going to inputs that mostly fail, or mostly move bytes. */
#ifndef MUTATOR_BALANCE_H
#define MUTATOR_BALANCE_H

#include "base/random.h"
#include "trace/trace.h"

/* May give the trace more memory. False if it is too heavy to be run this time. */
bool balance(struct random *random, struct trace *trace);

#endif
