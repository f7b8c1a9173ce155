/* Runs each thread's calls on a thread of its own. Only the calls on one variable keep their order. */
#ifndef RUN_THREADS_H
#define RUN_THREADS_H

#include "trace/trace.h"

/* One call at a time, in the trace's order. The race detector sees no order in that, so which races
   it finds no longer depends on the scheduler. A fault that needs two calls to overlap cannot show. */
extern bool threads_keep_step;

/* A finding must end the process, since it may come from any thread. */
void run_threads(const struct trace *trace);

#endif
