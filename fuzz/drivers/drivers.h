/* The ways to run a whole trace. */
#ifndef DRIVERS_DRIVERS_H
#define DRIVERS_DRIVERS_H

#include "run/run.h"

/* In order, repeatedly or on threads, as the trace and the build say. */
void drive_trace(struct run *run, const struct trace *trace);

/* The same in a child process. With threads there are two: in the first they keep step, and in the
   second they run free. */
void drive_isolated(struct run *run, const struct run_options *options, const struct trace *trace);

/* Looks for lost memory: runs the calls, frees what is left, and does so again and again.
   docs/rules.md gives the method and its budgets. */
void run_repeatedly(struct run *run, const struct trace *trace);

/* Runs each thread's calls on a thread of its own. Only the calls on one variable keep their order.
   A finding must end the process, since it may come from any thread. */
void run_threads(struct run *run, const struct trace *trace);

/* Runs a .rep file in a child, as the malloc lab's driver does. Only what that driver would notice
   is a finding. */
void drive_as_the_lab(struct run *run, const struct run_options *options,
                      const struct trace *trace);

#endif
