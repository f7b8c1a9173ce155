/* Ends a call that does not return, or that would fill the machine's memory. */
#ifndef RUN_WATCHDOG_H
#define RUN_WATCHDOG_H

void start_watchdog(void);

#endif
