/* Turns crashes, hangs and sanitizer reports into findings. */
#ifndef RUN_GUARD_H
#define RUN_GUARD_H

#include "run/run.h"

/* Once in each process that runs sequences; a child inherits no timer. */
void guard_process(void);

/* Runs the trace and comes back, whatever the target does. */
void run_guarded(struct run *run, const struct run_options *options, driver *drive,
                 const struct trace *trace);

#endif
