/* Makes a trace as short and plain as it can be while a predicate holds for it. */
#ifndef SHRINK_SHRINK_H
#define SHRINK_SHRINK_H

#include "trace/trace.h"

struct predicate {
    bool (*holds)(void *subject, const struct trace *trace);
    /* If set, replaces a trace's probes by the calls that they make. */
    void (*expand_probes)(void *subject, struct trace *trace);
    void *subject;
};

/* Ends when no step helps, or after the time. The predicate is asked only about sound traces, and
   not twice about one that has failed it. */
void shrink(struct trace *trace, struct predicate predicate, double seconds);

#endif
