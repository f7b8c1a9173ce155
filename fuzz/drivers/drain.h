/* Allocates all that the target holds, to tell memory that is kept from memory that is lost. */
#ifndef DRIVERS_DRAIN_H
#define DRIVERS_DRAIN_H

#include "drivers/drivers.h"

struct drained {
    int64_t blocks, bytes; /* that could be had */
    int64_t in_pieces;     /* of those bytes, in blocks up to twice the trace's largest */
    int64_t held;          /* by then */
    bool is_complete;      /* the budget did not end it */
};

/* Lets time pass, and has the system refuse everything from now on. False if the options rule that
   out for a target that can grow. */
bool stop_growth(struct run *run);

/* In every size, and in the trace's own calls, on each of its threads. The blocks stay live. */
struct drained drain_heap(struct run *run, const struct trace *trace);

#endif
