/* What each thread is doing, and the lock that lets threads share the model. */
#ifndef MODEL_CONTEXT_H
#define MODEL_CONTEXT_H

#include "trace/trace.h"

enum phase { IDLE, IN_INIT, IN_CALL, IN_CHECKER, AT_THREAD_EXIT, REPEATING };

struct context {
    size_t number; /* of this thread's latest call, from 1; 0 before the first */
    struct call call;
    enum phase phase;
    bool in_target;   /* as opposed to in the harness */
    bool interrupted; /* by a fault, so the site is an instruction and not a return address */
    int hook_depth, mutexes_held;
    /* Above 0 while the harness works on its own state for the target, as in a simulated call. */
    volatile int harness_depth;
    void (*volatile on_return)(void); /* what the watchdog wants done once that has ended */
};

extern _Thread_local struct context context;

/* Changes whenever the target is entered. The watchdog looks at it, and so may a parent process. */
extern volatile unsigned long *progress;

extern bool threads_running;

void lock_shared_model(void);
void unlock_shared_model(void);

/* A thread holds this lock at all times, except in the target. The race detector cannot see it,
   so it orders none of the target's accesses. */
static inline void lock_harness(void)
{
    context.harness_depth++;
    if (threads_running)
        lock_shared_model();
}

static inline void unlock_harness(void)
{
    if (--context.harness_depth == 0 && context.on_return != NULL)
        context.on_return();
    if (threads_running)
        unlock_shared_model();
}

static inline void enter_target(void)
{
    ++*progress;
    context.on_return = NULL;
    context.harness_depth = 1;
    context.in_target = true;
    unlock_harness();
}

static inline void leave_target(void)
{
    lock_harness();
    context.in_target = false;
}

/* Tell the race detector of the order that a real program or kernel would impose. */
void hand_over(void *channel);
void take_over(void *channel);
void show_write_to_race_detector(void *word);

#endif
