/* Ends a call that does not return, or that would fill the machine's memory. */
#ifndef RUN_WATCHDOG_H
#define RUN_WATCHDOG_H

#include <stdbool.h>

/* A call is a hang once it has run or slept this long. Waiting for a core does not count. */
#define HANG_SECONDS 2.0

/* Less than HANG_SECONDS gives only a suspicion, sooner. */
extern volatile double patience_seconds;

/* For a long trace, which needs much memory in any case: the limit is on what one call adds. */
extern bool limits_memory_per_call;

/* Counts the watchdog's looks, so that a parent process can tell that it no longer gets any. */
extern volatile unsigned long *ticks;

void start_watchdog(void);

#endif
