/* The target's own signal mask and handlers. They are kept apart from the process's, so that the
   target can neither blind the watchdog nor leave a handler for the next sequence. */
#ifndef SYSTEM_LIBC_SIGNALS_H
#define SYSTEM_LIBC_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

struct signals {
    struct sigaction actions[NSIG];
    bool has_actions;
};

void signals_reset(struct signals *signals);

/* Passes a fault to the target's handler, as the kernel would. False if it has none. */
bool deliver_fault(struct signals *signals, int number, siginfo_t *info, void *machine);

/* A target may open its pages only when they are first touched. */
bool handles_faults(const struct signals *signals);

#endif
