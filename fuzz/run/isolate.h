/* Runs a trace in a child process: a fresh start for a target that cannot be reset, and a safe
   place for one that may wreck anything. */
#ifndef RUN_ISOLATE_H
#define RUN_ISOLATE_H

#include "run/run.h"

/* Only the outcome and the journal come back. */
void run_isolated(struct run *run, const struct run_options *options, driver *drive,
                  const struct trace *trace);

#endif
