/* What the running thread is doing. The scheduler keeps a copy for each of the others. */
#ifndef VERDICT_CONTEXT_H
#define VERDICT_CONTEXT_H

#include "trace/trace.h"

enum phase { IDLE, IN_INIT, IN_CALL, IN_CHECKER, IN_OWN_THREAD, REPEATING };

struct context {
    size_t number; /* of this thread's latest call, from 1; 0 before the first */
    struct call call;
    enum phase phase;
    bool in_target;   /* or in a function of the harness that the target has called */
    bool interrupted; /* by a fault, so the site is an instruction and not a return address */
    int hook_depth, locks_held;
    size_t events;            /* that this call has added to the journal */
    uint64_t blocked_signals; /* as the target believes */
    /* Above 0 while the harness works on its own state, as it does in a simulated call. */
    volatile int harness_depth;
    void (*volatile on_return)(void); /* what the watchdog wants done once that has ended */
};

extern struct context context;

#endif
