/* The costliest input of each tier, for each cost. An engine picks its parents evenly, and so would
   seldom improve on a record. */
#ifndef MUTATOR_RECORDS_H
#define MUTATOR_RECORDS_H

#include "base/random.h"
#include "mutator/mutate.h"
#include "trace/trace.h"

enum { MOST_RECORDS = 4 };

void offer_as_record(struct input input, size_t cost, uint64_t value);

/* For any cost. False if there is none. */
bool take_record(struct random *random, size_t tier, struct trace *trace);

#endif
