/* The target's own signal mask and handlers. They are kept apart from the process's, so that the
   target can neither blind the watchdog nor leave a handler for the next sequence. */
#ifndef RUN_SIGNALS_H
#define RUN_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

void signals_reset(void);

/* Passes a fault to the target's handler, as the kernel would. False if it has none. */
bool deliver_fault(int number, siginfo_t *info, void *machine);

#endif
