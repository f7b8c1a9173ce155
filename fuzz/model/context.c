#include "model/context.h"

#include <sched.h>
#include <stdatomic.h>

__attribute__((weak)) void __tsan_acquire(void *channel);
__attribute__((weak)) void __tsan_release(void *channel);
__attribute__((weak)) void __tsan_write4(void *word);
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *file, int line);

enum { SPINS_BEFORE_YIELD = 256 };

_Thread_local struct context context;
static unsigned long own_progress;
volatile unsigned long *progress = &own_progress;
bool threads_running;

static atomic_bool model_locked;

/* The race detector intercepts memset and the like even here, where it cannot see the lock. */
void lock_shared_model(void)
{
    for (unsigned spins = 1; atomic_exchange(&model_locked, true); spins++)
        if (spins % SPINS_BEFORE_YIELD == 0)
            sched_yield();
    if (AnnotateIgnoreWritesBegin != NULL)
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

void unlock_shared_model(void)
{
    if (AnnotateIgnoreWritesEnd != NULL)
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    atomic_store(&model_locked, false);
}

void hand_over(void *channel)
{
    if (__tsan_release != NULL)
        __tsan_release(channel);
}

void take_over(void *channel)
{
    if (__tsan_acquire != NULL)
        __tsan_acquire(channel);
}

void show_write_to_race_detector(void *word)
{
    if (__tsan_write4 != NULL)
        __tsan_write4(word);
}
