/* The target's threads are coroutines in one real thread, so the harness decides which of them runs.
   Whatever is not a coroutine, such as init, runs on the process's own stack. */
#ifndef SYSTEM_THREADS_SCHEDULER_H
#define SYSTEM_THREADS_SCHEDULER_H

#include "base/bytes.h"
#include "target/target.h"
#include "verdict/context.h"

#include <pthread.h>
#include <time.h>

struct system;

/* The trace's threads come first, then those that the allocator starts. */
enum { OWN_THREADS = 4, ALL_THREADS = MAX_THREADS + OWN_THREADS, MOST_KEYS = 128 };
enum { HASHED_EDGES = 4096, TOP_PRIORITY = 1 << 16 };

enum thread_state {
    THREAD_ABSENT,
    THREAD_IDLE,     /* between two calls */
    THREAD_RUNNABLE, /* in a call: running, paused, or letting others run */
    THREAD_BLOCKED,
};

struct exit_handler {
    void (*function)(void *argument);
    void *argument;
};

struct thread {
    enum thread_state state;
    uint32_t priority; /* the top one when a call starts, and 0 once it has yielded */
    uint32_t last_turn;
    struct bytes stack;
    uintptr_t pointer; /* the thread pointer */
    pthread_t self;    /* what pthread_self makes of that */
    void *stack_pointer;
    struct context context; /* while another runs */

    void *(*job)(void *argument);
    void *argument, *result;
    void *(*start)(void *argument); /* of a thread of the allocator's own */
    bool is_new;                    /* it has made no call yet */
    bool is_detached;
    int id;
    unsigned processor_queries;
    uint8_t barred_processors; /* a bit for each that its affinity rules out */

    const void *awaited;
    uint64_t deadline;
    bool was_woken;

    /* Where it has stopped, and while it is paused, the word that it was about to use. */
    uintptr_t paused_at, watched;
    uint64_t watched_value;
    unsigned watched_writes;
    struct thread *next_paused;

    void *key_values[MOST_KEYS];
    struct exit_handler *exit_handlers; /* the destructors of C++'s thread-local objects */
    size_t exit_handler_count, exit_handler_capacity;
};

struct scheduler {
    struct thread threads[ALL_THREADS];
    struct thread outside;  /* the process's own stack. It shares thread 0's identity */
    struct thread *running; /* NULL for that one */
    struct thread *paused;  /* the first of a list */
    unsigned present;       /* above the number of every thread that has started */
    int last_id;
    uint32_t turns;

    /* Of the running thread's turn. The scheduler looks again at that point, or after those steps. */
    uint32_t points, next_look, steps_left;
    uint32_t pause; /* the point, or 0 */

    void (*key_destructors[MOST_KEYS])(void *value);
    size_t key_count;

    /* If set, told of each pause when it ends, by a hash of its place and of what happened meanwhile. */
    void (*observe)(uint32_t hash);
    uint8_t *edges; /* if set, HASHED_EDGES counters of the edges that the threads take */
};

#define FOR_EACH_THREAD(each, scheduler)                                                           \
    for (struct thread * (each) = (scheduler)->threads;                                            \
         (each) < (scheduler)->threads + (scheduler)->present; (each)++)

/* For the trace's threads, so that not every child process has to. */
void make_stacks(struct scheduler *scheduler);

void scheduler_reset(struct scheduler *scheduler);

/* After a jump out of a coroutine, and before anything uses a thread-local object. */
void leave_coroutines(struct scheduler *scheduler);

static inline unsigned running_thread(const struct scheduler *scheduler)
{
    return scheduler->running == NULL ? 0 : (unsigned)(scheduler->running - scheduler->threads);
}

static inline bool is_in_a_call(const struct thread *thread)
{
    return thread->state == THREAD_RUNNABLE || thread->state == THREAD_BLOCKED;
}

static inline bool is_own_thread(const struct scheduler *scheduler, const struct thread *thread)
{
    return thread >= scheduler->threads + profile.machine.threads;
}

bool can_run(struct system *system, const struct thread *thread);

/* Whether it is paused, and its word has changed and changed back, as in an ABA bug. */
bool has_changed_back(struct system *system, const struct thread *thread);

bool is_on_a_stack(const struct scheduler *scheduler, uintptr_t address);

/* Makes the job the thread's next, and the thread itself if it is absent. */
void assign_job(struct system *system, struct thread *thread, void *(*job)(void *), void *argument);

/* Runs it until its job is done, it blocks or yields, or it reaches that scheduling point. */
void run_thread(struct system *system, struct thread *thread, uint32_t pause);

/* Runs threads until this one may take another job. A deadlock is a finding. */
void finish_thread(struct system *system, struct thread *thread);

/* Gives each of the allocator's own threads a turn, and pauses the first as run_thread does. */
void run_own_threads(struct system *system, uint32_t pause);
bool has_own_threads(const struct scheduler *scheduler);

/* From the running thread, whose job then counts as done. */
void end_job(struct scheduler *scheduler, struct thread *self, void *result);

void end_thread(struct scheduler *scheduler, struct thread *thread);

/* Lets the others run, from the running thread. */
void yield_thread(struct system *system, uintptr_t site, const char *why);

/* False if the deadline came first. NULL is never woken. */
bool await_wake(struct system *system, const void *address, uint64_t deadline, uintptr_t site,
                const char *why);

/* Returns how many were woken. */
int wake(struct system *system, const void *address, int most);

void take_scheduling_point(uintptr_t site, const char *where, uintptr_t address);

/* A place at which the running thread may be paused. `address` is the word concerned, or 0. */
static inline void scheduling_point_at(struct scheduler *scheduler, uintptr_t site,
                                       const char *where, uintptr_t address)
{
    if (scheduler->running != NULL && ++scheduler->points == scheduler->next_look)
        take_scheduling_point(site, where, address);
}

static inline void scheduling_point(struct scheduler *scheduler, uintptr_t site, const char *where)
{
    scheduling_point_at(scheduler, site, where, 0);
}

/* lives.c: runs the running thread's destructors, as its exit does. */
void run_thread_destructors(struct system *system);
_Noreturn void exit_own_thread(struct system *system, void *result);
int simulated_gettid(void);
int simulated_sched_yield(void);

/* waits.c */
long simulated_futex(uint32_t *word, int operation, uint32_t value, const struct timespec *time,
                     uintptr_t site);

#endif
