/* Looks for lost memory: runs the calls, frees what is left, and does so again and again.
   docs/rules.md gives the method and its budgets. */
#ifndef RUN_REPEAT_H
#define RUN_REPEAT_H

#include "run/run.h"

#define ROOMY_POOL ((size_t)64 << 20)

/* After this long it gives up without a verdict. */
extern double repeat_seconds;

void run_repeatedly(const struct trace *trace, enum care care);

#endif
