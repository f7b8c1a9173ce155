/* The ways to wait other than for a lock: futexes, condition variables, semaphores, barriers and once. */
#include "system/system.h"

#include <limits.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <threads.h>

long simulated_futex(uint32_t *word, int operation, uint32_t value, const struct timespec *time,
                     uintptr_t site)
{
    struct system *system = current_system;
    int command = operation & FUTEX_CMD_MASK;
    scheduling_point_at(&system->scheduler, site, "before the futex call", (uintptr_t)word);
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
        return wake(system, word,
                    value > INT_MAX || value == 0 ? 1 + (value != 0) * (INT_MAX - 1) : (int)value);
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) {
        name_unsimulated("futex operation %d", command);
        simulated_refused();
    }
    if (*word != value)
        return fail_with(EAGAIN);
    uint64_t deadline = command == FUTEX_WAIT ? deadline_after(system, time) : deadline_at(time);
    return await_wake(system, word, deadline, site, "waits on a futex") ? 0 : fail_with(ETIMEDOUT);
}

static int wait_for_condition(const void *condition, pthread_mutex_t *mutex, uint64_t deadline,
                              uintptr_t site)
{
    /* No other thread may come between the unlock and the wait. */
    enter_system();
    int error = unlock_mutex(mutex, site);
    bool was_woken = error == 0 &&
                     await_wake(current_system, condition, deadline, site, "waits for a condition");
    leave_system();
    if (error != 0)
        return error;
    lock_mutex(mutex, NEVER, site);
    return was_woken ? 0 : ETIMEDOUT;
}

int simulated_cond_wait(void *condition, pthread_mutex_t *mutex)
{
    return wait_for_condition(condition, mutex, NEVER, CALLER);
}

int simulated_cond_timedwait(void *condition, pthread_mutex_t *mutex, const struct timespec *time)
{
    return wait_for_condition(condition, mutex, deadline_at(time), CALLER);
}

int simulated_cond_clockwait(void *condition, pthread_mutex_t *mutex, clockid_t clock,
                             const struct timespec *time)
{
    (void)clock;
    return wait_for_condition(condition, mutex, deadline_at(time), CALLER);
}

int simulated_cnd_timedwait(void *condition, pthread_mutex_t *mutex, const struct timespec *time)
{
    return wait_for_condition(condition, mutex, deadline_at(time), CALLER) == 0 ? thrd_success
                                                                                : thrd_timedout;
}

/* A std::unique_lock starts with the address of its mutex. */
void simulated_std_condition_wait(void *condition, pthread_mutex_t **lock)
{
    wait_for_condition(condition, *lock, NEVER, CALLER);
}

static int signal_condition(const void *condition, int most, uintptr_t site)
{
    scheduling_point(&current_system->scheduler, site, "before the signal");
    wake(current_system, condition, most);
    return 0;
}

int simulated_cond_signal(void *condition)
{
    return signal_condition(condition, 1, CALLER);
}

int simulated_cond_broadcast(void *condition)
{
    return signal_condition(condition, INT_MAX, CALLER);
}

/* The real functions keep the count, and never have to wait. A try that fails would set errno. */
static int take_semaphore(sem_t *semaphore, uint64_t deadline, uintptr_t site)
{
    int count;
    scheduling_point(&current_system->scheduler, site, "before the semaphore");
    while (sem_getvalue(semaphore, &count) == 0 && count == 0)
        if (deadline == 0 ||
            !await_wake(current_system, semaphore, deadline, site, "waits for a semaphore"))
            return (int)fail_with(deadline == 0 ? EAGAIN : ETIMEDOUT);
    sync_acquire(current_system, semaphore);
    return sem_trywait(semaphore);
}

int simulated_sem_wait(sem_t *semaphore)
{
    return take_semaphore(semaphore, NEVER, CALLER);
}

int simulated_sem_trywait(sem_t *semaphore)
{
    return take_semaphore(semaphore, 0, CALLER);
}

int simulated_sem_timedwait(sem_t *semaphore, const struct timespec *time)
{
    return take_semaphore(semaphore, deadline_at(time) | 1, CALLER);
}

int simulated_sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *time)
{
    (void)clock;
    return take_semaphore(semaphore, deadline_at(time) | 1, CALLER);
}

int simulated_sem_post(sem_t *semaphore)
{
    sync_release(current_system, semaphore);
    int result = sem_post(semaphore);
    wake(current_system, semaphore, INT_MAX);
    scheduling_point(&current_system->scheduler, CALLER, "after the semaphore");
    return result;
}

struct barrier {
    unsigned size, waiting, round;
};

int simulated_barrier_init(struct barrier *barrier, const void *attributes, unsigned size)
{
    (void)attributes;
    *barrier = (struct barrier){size};
    return size == 0 ? EINVAL : 0;
}

int simulated_barrier_wait(struct barrier *barrier)
{
    scheduling_point(&current_system->scheduler, CALLER, "before the barrier");
    /* A thread may enter the next round before another has left this one. */
    const char *channel = (const char *)barrier + barrier->round % 2;
    bool is_last = ++barrier->waiting == barrier->size;
    sync_release(current_system, channel);
    if (is_last) {
        *barrier = (struct barrier){barrier->size, 0, barrier->round + 1};
        wake(current_system, barrier, INT_MAX);
    } else {
        await_wake(current_system, barrier, NEVER, CALLER, "waits at a barrier");
    }
    sync_acquire(current_system, channel);
    return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

/* As C++ guards a static local: the first byte says that it is done, the second that it is begun. */
static bool begin_once(volatile char *guard, uintptr_t site)
{
    scheduling_point(&current_system->scheduler, site, "before the once");
    while (!guard[0] && guard[1])
        await_wake(current_system, (const void *)guard, NEVER, site, "waits for a once");
    sync_acquire(current_system, (const void *)guard);
    guard[1] = (char)!guard[0];
    return !guard[0];
}

static void end_once(volatile char *guard, bool is_done)
{
    sync_release(current_system, (const void *)guard);
    guard[0] = (char)is_done;
    guard[1] = false;
    wake(current_system, (const void *)guard, INT_MAX);
}

int simulated_once(char *flag, void (*function)(void))
{
    if (begin_once(flag, CALLER)) {
        function();
        end_once(flag, true);
    }
    return 0;
}

int simulated_cxa_guard_acquire(char *guard)
{
    return begin_once(guard, CALLER);
}

void simulated_cxa_guard_release(char *guard)
{
    end_once(guard, true);
}

void simulated_cxa_guard_abort(char *guard)
{
    end_once(guard, false);
}
