/* Ends a call that does not return, or that would fill the machine's memory. */
#ifndef RUN_WATCHDOG_H
#define RUN_WATCHDOG_H

/* A call is a hang once it has run or slept this long. Waiting for a core does not count. */
#define HANG_SECONDS 2.0

/* Less than HANG_SECONDS gives only a suspicion, sooner. */
extern volatile double patience_seconds;

void start_watchdog(void);

#endif
