/* Makes the few calls that the measurement of lost memory repeats. */
#ifndef MUTATOR_ROUNDS_H
#define MUTATOR_ROUNDS_H

#include "mutator/generate.h"

/* Takes its environment, and most of its calls or sizes, from `source`. */
void make_round(struct random *random, struct trace *round, const struct trace *source);

#endif
