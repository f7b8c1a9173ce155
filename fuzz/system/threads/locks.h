/* The target's locks, and its lock hooks. The harness keeps who holds what, so it can tell a mistake
   even with one thread. */
#ifndef SYSTEM_THREADS_LOCKS_H
#define SYSTEM_THREADS_LOCKS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct system;

struct hold {
    const void *lock;
    unsigned thread, depth;
    bool is_shared;
    bool is_robust; /* a thread may keep such a mutex for life */
};

struct locks {
    struct hold *holds;
    size_t count, capacity;
};

void check_locks_released(struct system *system);
void check_growth_is_locked(struct system *system);

/* At the running thread's end. */
void abandon_robust_locks(struct system *system);

/* They return 0 or an error, as pthread's functions do. A deadline of 0 only tries. */
int lock_mutex(pthread_mutex_t *mutex, uint64_t deadline, uintptr_t site);
int unlock_mutex(pthread_mutex_t *mutex, uintptr_t site);

#endif
