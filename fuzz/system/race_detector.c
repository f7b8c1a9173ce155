/* What ThreadSanitizer is told, and what is kept from it. */
#include "system/system.h"

#include <sched.h>

__attribute__((weak)) void __tsan_acquire(void *channel);
__attribute__((weak)) void __tsan_release(void *channel);
__attribute__((weak)) void __tsan_write4(void *word);
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *file, int line);

enum { SPINS_BEFORE_YIELD = 256 };

/* The race detector intercepts memset and the like even here, where it cannot see the lock. */
void lock_harness(struct system *system)
{
    for (unsigned spins = 1; atomic_exchange(&system->locks.harness_is_locked, true); spins++)
        if (spins % SPINS_BEFORE_YIELD == 0)
            sched_yield();
    if (AnnotateIgnoreWritesBegin != NULL)
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

void unlock_harness(struct system *system)
{
    if (AnnotateIgnoreWritesEnd != NULL)
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    atomic_store(&system->locks.harness_is_locked, false);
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
