/* Runs each thread's calls on a thread of its own. Only the calls on one variable keep their order. */
#ifndef RUN_THREADS_H
#define RUN_THREADS_H

#include "trace/trace.h"

/* A finding must end the process, since it may come from any thread. */
void run_threads(const struct trace *trace);

#endif
