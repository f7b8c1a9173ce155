#include "system/system.h"

#include "base/array.h"
#include "heapproof/target.h"

#include <limits.h>
#include <threads.h>

/* What a thread gets when it asks for a lock that it holds. */
enum relocking { WAITS_FOR_ITSELF, NESTS, IS_TOLD };
enum { ONLY_TRIES = 0, MUTEX_TYPE_MASK = 3, ROBUST_KIND = 16 };
enum sharing { EXCLUSIVE, SHARED, ROBUST };

/* Kept where a robust mutex has its owner. */
enum { CONSISTENT, OWNER_DIED, NOT_RECOVERABLE };

void check_locks_released(struct system *system)
{
    if (context.locks_held != 0)
        fail(system->verdict, RULE_LOCK_HELD, NO_BYTES, "the depth is %d", context.locks_held);
}

/* Only the lock hooks tell which lock guards the source. Init runs before any other thread. */
void check_growth_is_locked(struct system *system)
{
    if (profile.uses_lock_hooks && context.hook_depth == 0 && context.phase == IN_CALL)
        note(system->verdict, RULE_UNLOCKED_GROWTH, NO_BYTES,
             "heapproof_lock was not called first");
}

/* The running thread's own, or else any other thread's that stands in the way. */
static struct hold *hold_of(struct system *system, const void *lock, bool is_own, bool is_shared)
{
    unsigned thread = running_thread(&system->scheduler);
    for (size_t i = system->locks.count; i-- > 0;) {
        struct hold *hold = &system->locks.holds[i];
        if (hold->lock == lock && (hold->thread == thread) == is_own &&
            (is_own || !is_shared || !hold->is_shared))
            return hold;
    }
    return NULL;
}

static int relock(struct system *system, struct hold *hold, enum relocking relocking,
                  uint64_t deadline, uintptr_t site)
{
    if (relocking == NESTS) {
        hold->depth++;
        context.locks_held += !hold->is_robust;
        return 0;
    }
    if (deadline == ONLY_TRIES)
        return EBUSY;
    if (relocking == IS_TOLD)
        return EDEADLK;
    if (deadline == NEVER)
        fail_at(system->verdict, AT(site), RULE_LOCK_TWICE, NO_BYTES,
                "taking it again would never return");
    await_wake(system, NULL, deadline, site, "waits for a lock");
    return ETIMEDOUT;
}

static int take_lock(const void *lock, enum sharing sharing, enum relocking relocking,
                     uint64_t deadline, uintptr_t site)
{
    bool is_shared = sharing == SHARED;
    struct system *system = current_system;
    struct locks *locks = &system->locks;
    scheduling_point_at(&system->scheduler, site, "before the lock", (uintptr_t)lock);
    struct hold *own = hold_of(system, lock, true, is_shared);
    if (own != NULL)
        return relock(system, own, relocking, deadline, site);
    while (hold_of(system, lock, false, is_shared) != NULL)
        if (deadline == ONLY_TRIES || !await_wake(system, lock, deadline, site, "waits for a lock"))
            return deadline == ONLY_TRIES ? EBUSY : ETIMEDOUT;
    enter_system();
    RESERVE(locks->holds, locks->capacity, locks->count + 1);
    locks->holds[locks->count++] =
        (struct hold){lock, running_thread(&system->scheduler), 1, is_shared, sharing == ROBUST};
    context.locks_held += sharing != ROBUST;
    note_write(system, (uintptr_t)lock);
    sync_acquire(system, lock);
    if (!is_shared) /* readers order only the writer that follows them */
        sync_acquire(system, (const char *)lock + 1);
    leave_system();
    scheduling_point(&system->scheduler, site, "after the lock");
    return 0;
}

static void drop_hold(struct system *system, struct hold *hold)
{
    sync_release(system, (const char *)hold->lock + hold->is_shared);
    wake(system, hold->lock, INT_MAX);
    *hold = system->locks.holds[--system->locks.count];
}

void abandon_robust_locks(struct system *system)
{
    for (size_t i = system->locks.count; i-- > 0;) {
        struct hold *hold = &system->locks.holds[i];
        if (hold->is_robust && hold->thread == running_thread(&system->scheduler)) {
            ((pthread_mutex_t *)hold->lock)->__data.__owner = OWNER_DIED;
            drop_hold(system, hold);
        }
    }
}

static int release_lock(const void *lock, bool checks_owner, uintptr_t site)
{
    struct system *system = enter_system();
    struct hold *hold = hold_of(system, lock, true, false);
    if (hold == NULL && !checks_owner)
        fail_at(system->verdict, AT(site), RULE_LOCK_NOT_HELD, NO_BYTES,
                "this thread has not locked it");
    context.locks_held -= hold != NULL && !hold->is_robust;
    if (hold != NULL && --hold->depth == 0)
        drop_hold(system, hold);
    leave_system();
    scheduling_point_at(&system->scheduler, site, "after the unlock", (uintptr_t)lock);
    return hold != NULL ? 0 : EPERM;
}

void heapproof_lock(void)
{
    take_lock(&current_system->locks, EXCLUSIVE, NESTS, NEVER, CALLER);
    context.hook_depth++;
}

void heapproof_unlock(void)
{
    context.hook_depth--;
    release_lock(&current_system->locks, false, CALLER);
}

static enum relocking relocking_of(const pthread_mutex_t *mutex)
{
    int type = mutex->__data.__kind & MUTEX_TYPE_MASK;
    return type == PTHREAD_MUTEX_RECURSIVE    ? NESTS
           : type == PTHREAD_MUTEX_ERRORCHECK ? IS_TOLD
                                              : WAITS_FOR_ITSELF;
}

static bool is_robust(const pthread_mutex_t *mutex)
{
    return mutex->__data.__kind & ROBUST_KIND;
}

int lock_mutex(pthread_mutex_t *mutex, uint64_t deadline, uintptr_t site)
{
    int error = take_lock(mutex, is_robust(mutex) ? ROBUST : EXCLUSIVE, relocking_of(mutex),
                          deadline, site);
    if (error != 0 || !is_robust(mutex) || mutex->__data.__owner == CONSISTENT)
        return error;
    if (mutex->__data.__owner == OWNER_DIED)
        return EOWNERDEAD;
    release_lock(mutex, true, site);
    return ENOTRECOVERABLE;
}

int unlock_mutex(pthread_mutex_t *mutex, uintptr_t site)
{
    if (is_robust(mutex) && mutex->__data.__owner == OWNER_DIED &&
        hold_of(current_system, mutex, true, false) != NULL)
        mutex->__data.__owner = NOT_RECOVERABLE;
    return release_lock(mutex, is_robust(mutex) || relocking_of(mutex) != WAITS_FOR_ITSELF, site);
}

int simulated_mutex_consistent(pthread_mutex_t *mutex)
{
    if (!is_robust(mutex) || mutex->__data.__owner != OWNER_DIED)
        return EINVAL;
    mutex->__data.__owner = CONSISTENT;
    return 0;
}

/* glibc tells a writer that asks again. A reader that asks to write waits for itself. */
static int lock_rwlock(const void *lock, bool is_shared, uint64_t deadline, uintptr_t site)
{
    const struct hold *own = hold_of(current_system, lock, true, is_shared);
    enum relocking relocking = own == NULL || !own->is_shared ? IS_TOLD
                               : is_shared                    ? NESTS
                                                              : WAITS_FOR_ITSELF;
    return take_lock(lock, is_shared ? SHARED : EXCLUSIVE, relocking, deadline, site);
}

static int lock_for_reading(const void *lock, uint64_t deadline, uintptr_t site)
{
    return lock_rwlock(lock, true, deadline, site);
}

static int lock_for_writing(const void *lock, uint64_t deadline, uintptr_t site)
{
    return lock_rwlock(lock, false, deadline, site);
}

static int lock_spin(const void *lock, uint64_t deadline, uintptr_t site)
{
    return take_lock(lock, EXCLUSIVE, WAITS_FOR_ITSELF, deadline, site);
}

/* A deadline that has passed is still no mere try. */
#define EVERY_WAY(name, function)                                                                  \
    int simulated_##name##_lock(void *lock)                                                        \
    {                                                                                              \
        return function(lock, NEVER, CALLER);                                                      \
    }                                                                                              \
    int simulated_##name##_trylock(void *lock)                                                     \
    {                                                                                              \
        return function(lock, ONLY_TRIES, CALLER);                                                 \
    }                                                                                              \
    int simulated_##name##_timedlock(void *lock, const struct timespec *time)                      \
    {                                                                                              \
        return function(lock, deadline_at(time) | 1, CALLER);                                      \
    }                                                                                              \
    int simulated_##name##_clocklock(void *lock, clockid_t clock, const struct timespec *time)     \
    {                                                                                              \
        (void)clock;                                                                               \
        return function(lock, deadline_at(time) | 1, CALLER);                                      \
    }

EVERY_WAY(mutex, lock_mutex)
EVERY_WAY(read, lock_for_reading)
EVERY_WAY(write, lock_for_writing)
EVERY_WAY(spin, lock_spin)

int simulated_mutex_unlock(pthread_mutex_t *mutex)
{
    return unlock_mutex(mutex, CALLER);
}

/* Of a read-write lock, or of a spin lock. */
int simulated_unlock(void *lock)
{
    return release_lock(lock, false, CALLER);
}

int simulated_mtx_trylock(pthread_mutex_t *mutex)
{
    return lock_mutex(mutex, ONLY_TRIES, CALLER) == 0 ? thrd_success : thrd_busy;
}

int simulated_mtx_timedlock(pthread_mutex_t *mutex, const struct timespec *time)
{
    return lock_mutex(mutex, deadline_at(time) | 1, CALLER) == 0 ? thrd_success : thrd_timedout;
}
