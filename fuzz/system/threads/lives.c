/* Threads' keys and destructors, and the threads that an allocator starts itself. */
#include "system/system.h"

#include "base/array.h"

#include <limits.h>
#include <pthread.h>
#include <threads.h>

static struct thread *own_record(void)
{
    return &current_system->scheduler.threads[running_thread(&current_system->scheduler)];
}

int simulated_gettid(void)
{
    return own_record()->id;
}

int simulated_sched_yield(void)
{
    scheduling_point(&current_system->scheduler, CALLER, "before the yield");
    yield_thread(current_system, CALLER, "yields");
    return 0;
}

/* Keys count from 1, as they would in a program that has others. None is ever used again. */
int simulated_pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    struct scheduler *scheduler = &current_system->scheduler;
    if (scheduler->key_count == MOST_KEYS)
        return EAGAIN;
    scheduler->key_destructors[scheduler->key_count++] = destructor;
    *key = (pthread_key_t)scheduler->key_count;
    return 0;
}

static bool is_key(pthread_key_t key)
{
    return key - 1 < current_system->scheduler.key_count;
}

int simulated_pthread_key_delete(pthread_key_t key)
{
    if (is_key(key))
        current_system->scheduler.key_destructors[key - 1] = NULL;
    return is_key(key) ? 0 : EINVAL;
}

int simulated_pthread_setspecific(pthread_key_t key, void *value)
{
    if (is_key(key))
        own_record()->key_values[key - 1] = value;
    return is_key(key) ? 0 : EINVAL;
}

void *simulated_pthread_getspecific(pthread_key_t key)
{
    return is_key(key) ? own_record()->key_values[key - 1] : NULL;
}

int simulated_cxa_thread_atexit(void (*function)(void *), void *argument)
{
    struct thread *self = own_record();
    enter_system();
    RESERVE(self->exit_handlers, self->exit_handler_capacity, self->exit_handler_count + 1);
    self->exit_handlers[self->exit_handler_count++] = (struct exit_handler){function, argument};
    leave_system();
    return 0;
}

/* In glibc's order: C++'s objects, the newest first, and then rounds of the keys. */
void run_thread_destructors(struct system *system)
{
    struct scheduler *scheduler = &system->scheduler;
    struct thread *self = own_record();
    while (self->exit_handler_count > 0) {
        struct exit_handler handler = self->exit_handlers[--self->exit_handler_count];
        handler.function(handler.argument);
    }
    for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; round++)
        for (size_t key = 0; key < scheduler->key_count; key++) {
            void *value = self->key_values[key];
            self->key_values[key] = NULL;
            if (value != NULL && scheduler->key_destructors[key] != NULL)
                scheduler->key_destructors[key](value);
        }
}

void exit_own_thread(struct system *system, void *result)
{
    run_thread_destructors(system);
    leave_target();
    abandon_robust_locks(system);
    sync_release(system, own_record());
    wake(system, own_record(), INT_MAX);
    end_job(&system->scheduler, own_record(), result);
    abort();
}

static void *live_as_own_thread(void *argument)
{
    context.phase = IN_OWN_THREAD;
    context.in_target = true;
    context.harness_depth = 0;
    exit_own_thread(current_system, own_record()->start(argument));
}

int simulated_pthread_create(pthread_t *id, const pthread_attr_t *attributes,
                             void *(*start)(void *), void *argument)
{
    int state = PTHREAD_CREATE_JOINABLE;
    if (attributes != NULL)
        pthread_attr_getdetachstate(attributes, &state);
    struct system *system = enter_kernel(CALLER);
    struct thread *thread = system->scheduler.threads + profile.machine.threads;
    const struct thread *end = thread + OWN_THREADS;
    while (thread < end && thread->state != THREAD_ABSENT &&
           !(thread->state == THREAD_IDLE && thread->is_detached))
        thread++;
    if (thread == end || !HAS_COROUTINES)
        cut_short(system->verdict, CUT_OWN_THREAD);
    end_thread(&system->scheduler, thread);
    thread->start = start;
    thread->is_detached = state == PTHREAD_CREATE_DETACHED;
    assign_job(system, thread, live_as_own_thread, argument);
    *id = thread->self;
    return (int)leave_kernel(CALLER, 0);
}

int simulated_thrd_create(pthread_t *id, void *(*start)(void *), void *argument)
{
    return simulated_pthread_create(id, NULL, start, argument);
}

static struct thread *own_thread_called(pthread_t id)
{
    struct scheduler *scheduler = &current_system->scheduler;
    FOR_EACH_THREAD(thread, scheduler)
        if (is_own_thread(scheduler, thread) && thread->state != THREAD_ABSENT &&
            thread->self == id)
            return thread;
    return NULL;
}

int simulated_pthread_detach(pthread_t id)
{
    struct thread *thread = own_thread_called(id);
    if (thread != NULL)
        thread->is_detached = true;
    return thread != NULL ? 0 : ESRCH;
}

int simulated_pthread_join(pthread_t id, void **result)
{
    struct thread *thread = own_thread_called(id);
    if (thread == NULL)
        return ESRCH;
    while (is_in_a_call(thread))
        await_wake(current_system, thread, NEVER, CALLER, "waits for a thread");
    sync_acquire(current_system, thread);
    if (result != NULL)
        *result = thread->result;
    thread->is_detached = true;
    return 0;
}

int simulated_thrd_join(pthread_t id, int *result)
{
    void *value = NULL;
    int error = simulated_pthread_join(id, &value);
    if (result != NULL)
        *result = (int)(intptr_t)value;
    return error == 0 ? thrd_success : thrd_error;
}

/* libstdc++'s std::thread::_State has a virtual destructor, and then a virtual _M_run. */
static void *run_std_thread(void *state)
{
    enum { DELETING_DESTRUCTOR = 1, RUN };
    void (**functions)(void *) = *(void (***)(void *))state;
    functions[RUN](state);
    functions[DELETING_DESTRUCTOR](state);
    return NULL;
}

void simulated_std_thread_start(pthread_t *thread, void **state)
{
    void *taken = *state;
    *state = NULL;
    simulated_pthread_create(thread, NULL, run_std_thread, taken);
}

void simulated_std_thread_join(pthread_t *thread)
{
    simulated_pthread_join(*thread, NULL);
    *thread = 0;
}

void simulated_std_thread_detach(pthread_t *thread)
{
    simulated_pthread_detach(*thread);
    *thread = 0;
}
