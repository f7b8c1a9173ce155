/* Fits a trace to the work that it may do, and its heap to the trace. */
#ifndef MUTATOR_FIT_H
#define MUTATOR_FIT_H

#include "base/random.h"
#include "trace/loops.h"

/* The work that a call of so many bytes is likely to take. */
double cost_of_call(const struct call *call, double bytes);

/* How many blocks of this size the machine and the options allow at one time. */
double most_blocks_of(double size);

/* Lowers the counts of loops until the trace fits. False if it is too much even so. */
bool fit_to_aim(struct trace *trace, double aim);

/* A long trace in a tiny heap is NULL after NULL. The heap should run out, but late. */
void make_room(struct random *random, struct trace *trace);

#endif
