#include "system/system.h"

#include "heapproof/target.h"

#include <pthread.h>
#include <sched.h>
#include <threads.h>

void check_locks_released(struct system *system)
{
    if (context.hook_depth + context.mutexes_held != 0)
        fail(system->verdict, RULE_LOCK_HELD, NO_BYTES, "the depth is %d",
             context.hook_depth + context.mutexes_held);
}

/* Only hooks say which lock guards the source. Init runs before there is anyone to keep out. */
void check_growth_is_locked(struct system *system)
{
    if (profile.uses_lock_hooks && context.hook_depth == 0 && context.phase == IN_CALL)
        note(system->verdict, RULE_UNLOCKED_GROWTH, NO_BYTES,
             "heapproof_lock was not called first");
}

/* The gap after an unlock is where another thread does harm, so let one in now and then. */
static void invite_other_threads(void)
{
    if (current_system->locks.threads_running &&
        mix(current_system->verdict->outcome->progress) % 4 == 0)
        sched_yield();
}

void heapproof_lock(void)
{
    if (context.hook_depth++ == 0 && current_system->locks.threads_running)
        pthread_mutex_lock(&current_system->locks.hook_mutex);
}

void heapproof_unlock(void)
{
    if (context.hook_depth == 0)
        fail_at(current_system->verdict, AT(CALLER), RULE_LOCK_NOT_HELD, NO_BYTES,
                "heapproof_unlock at depth 0");
    if (--context.hook_depth == 0 && current_system->locks.threads_running)
        pthread_mutex_unlock(&current_system->locks.hook_mutex);
    invite_other_threads();
}

static int count_if_taken(int error)
{
    context.mutexes_held += error == 0;
    return error;
}

int simulated_pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    return count_if_taken(pthread_mutex_trylock(mutex));
}

int simulated_mtx_trylock(pthread_mutex_t *mutex)
{
    return simulated_pthread_mutex_trylock(mutex) == 0 ? thrd_success : thrd_busy;
}

void simulated_call_once(pthread_once_t *flag, void (*function)(void))
{
    pthread_once(flag, function);
}

int simulated_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (current_system->locks.threads_running || context.mutexes_held == 0)
        return count_if_taken(pthread_mutex_lock(mutex));
    /* With one thread, a mutex that is busy stays so. */
    if (pthread_mutex_trylock(mutex) != 0)
        fail_at(current_system->verdict, AT(CALLER), RULE_LOCK_TWICE, NO_BYTES,
                "pthread_mutex_lock would never return");
    return count_if_taken(0);
}

int simulated_pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (context.mutexes_held == 0)
        fail_at(current_system->verdict, AT(CALLER), RULE_LOCK_NOT_HELD, NO_BYTES,
                "pthread_mutex_unlock with none locked");
    context.mutexes_held--;
    int error = pthread_mutex_unlock(mutex);
    invite_other_threads();
    return error;
}
