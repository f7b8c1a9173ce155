/* Runs a trace in a child process: a fresh start for a target that cannot be reset, and a safe
   place for one that may wreck anything. */
#ifndef RUN_ISOLATE_H
#define RUN_ISOLATE_H

#include "run/run.h"

/* Zeroed memory that children share with this process. */
void *shared_memory(size_t size);

/* Once, before the first run: loads the target and moves `outcome` to shared memory. */
void isolation_prepare(void);

/* With threads there are two children: in the first they keep step, and in the second they run free. */
void run_isolated(const struct trace *trace, enum care care);

/* The same for another way to run the trace. */
typedef void runner(const struct trace *trace, enum care care);
void run_isolated_by(runner *run, const struct trace *trace, enum care care);

#endif
