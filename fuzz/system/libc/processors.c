#include "system/system.h"

enum { EVERY_PROCESSOR = (1 << PROCESSORS) - 1 };

int simulated_get_nprocs(void)
{
    return PROCESSORS;
}

int simulated_sched_getcpu(void)
{
    const struct environment *environment = &current_system->environment;
    unsigned number = running_thread(&current_system->scheduler);
    struct thread *self = &current_system->scheduler.threads[number];
    unsigned queries = self->processor_queries++;
    uint64_t place = environment->same_cpu ? 0 : number;
    place += environment->migrate == 0 ? 0 : queries / environment->migrate;
    place %= current_system->processors;
    while (self->barred_processors >> place % PROCESSORS & 1)
        place++;
    return (int)(place % PROCESSORS);
}

int simulated_getcpu(unsigned *processor, unsigned *node)
{
    if (processor != NULL)
        *processor = (unsigned)simulated_sched_getcpu();
    if (node != NULL)
        *node = 0;
    return 0;
}

/* By its id or its pthread_t. Any other number means the running thread. */
static struct thread *thread_known_as(uintptr_t name)
{
    struct scheduler *scheduler = &current_system->scheduler;
    FOR_EACH_THREAD(thread, scheduler)
        if (name != 0 && thread->state != THREAD_ABSENT &&
            (name == (uintptr_t)thread->id || name == thread->self))
            return thread;
    return &scheduler->threads[running_thread(scheduler)];
}

int simulated_pthread_getaffinity(uintptr_t name, size_t size, cpu_set_t *set)
{
    if (size < sizeof(long))
        return EINVAL;
    memset(set, 0, size);
    *(long *)set = EVERY_PROCESSOR & ~thread_known_as(name)->barred_processors;
    return 0;
}

int simulated_pthread_setaffinity(uintptr_t name, size_t size, const cpu_set_t *set)
{
    if (size == 0 || (*(const uint8_t *)set & EVERY_PROCESSOR) == 0)
        return EINVAL;
    thread_known_as(name)->barred_processors = EVERY_PROCESSOR & ~*(const uint8_t *)set;
    return 0;
}

int simulated_sched_getaffinity(int id, size_t size, cpu_set_t *set)
{
    return or_errno(simulated_pthread_getaffinity((uintptr_t)id, size, set));
}

int simulated_sched_setaffinity(int id, size_t size, const cpu_set_t *set)
{
    return or_errno(simulated_pthread_setaffinity((uintptr_t)id, size, set));
}
