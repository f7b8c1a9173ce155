/* Optional hooks that make an allocator safe to share between threads. Each call holds the lock
 * once, so it need not be recursive. The hooks must not call the allocator. */
#ifndef HEAPPROOF_LOCK_H
#define HEAPPROOF_LOCK_H

#include <stddef.h>

/* All zero is no lock. */
typedef struct hp_lock {
    void (*acquire)(void *context);
    void (*release)(void *context);
    void *context;
} hp_lock;

static inline void hp_lock_acquire(const hp_lock *lock)
{
    if (lock->acquire != NULL)
        lock->acquire(lock->context);
}

static inline void hp_lock_release(const hp_lock *lock)
{
    if (lock->release != NULL)
        lock->release(lock->context);
}

#endif
