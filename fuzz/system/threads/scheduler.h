/* The target's threads are coroutines in one real thread, so the harness decides which of them runs.
   Whatever is not a coroutine, such as init, runs on the process's own stack. */
#ifndef SYSTEM_THREADS_SCHEDULER_H
#define SYSTEM_THREADS_SCHEDULER_H

#include "base/bytes.h"
#include "verdict/context.h"

#include <time.h>

#include <pthread.h>

struct system;

/* The trace's threads come first, then those that the allocator starts. */
enum { OWN_THREADS = 4, ALL_THREADS = MAX_THREADS + OWN_THREADS, MOST_KEYS = 128 };
enum { HASHED_EDGES = 4096 };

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

    const void *awaited;
    uint64_t deadline;
    bool was_woken;

    /* Where it has stopped, and while it is paused, the word that it was about to use. */
    uintptr_t paused_at, watched;
    uint64_t watched_value;
    unsigned watched_writes;

    void *key_values[MOST_KEYS];
    struct exit_handler *exit_handlers; /* the destructors of C++'s thread-local objects */
    size_t exit_handler_count, exit_handler_capacity;
};

struct scheduler {
    struct thread threads[ALL_THREADS];
    struct thread outside;  /* the process's own stack. It shares thread 0's identity */
    struct thread *running; /* NULL for that one */
    uint32_t present;       /* a bit for each thread that is not absent */
    uint32_t paused;
    int last_id;

    /* The running thread is looked at again when one of these runs out. */
    uint32_t points_left, steps_left;
    uint32_t points_to_pause; /* 0 if it is not to pause */

    void (*key_destructors[MOST_KEYS])(void *value);
    size_t key_count;

    /* If set, told of each pause when it ends, by a hash of its place and of what happened meanwhile. */
    void (*observe)(uint32_t hash);
    uint8_t *edges; /* if set, HASHED_EDGES counters of the edges that the threads take */
};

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

bool is_on_a_stack(const struct scheduler *scheduler, uintptr_t address);

/* Makes the job the thread's next, and the thread itself if it is absent. */
void assign_job(struct system *system, struct thread *thread, void *(*job)(void *), void *argument);

/* Runs it until its job is done, it blocks or yields, or it reaches that scheduling point. */
void run_thread(struct system *system, struct thread *thread, uint32_t pause);

/* Runs the threads in turn until this one's job is done. A deadlock is a finding. */
void finish_thread(struct system *system, struct thread *thread);

/* Gives a turn to each paused thread whose word has changed and changed back, as in an ABA bug. */
void resume_after_aba(struct system *system);

/* Gives each of the allocator's own threads a turn, and pauses the first as run_thread does. */
void run_own_threads(struct system *system, uint32_t pause);
bool has_own_threads(const struct scheduler *scheduler);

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
    if (scheduler->running != NULL && --scheduler->points_left == 0)
        take_scheduling_point(site, where, address);
}

static inline void scheduling_point(struct scheduler *scheduler, uintptr_t site, const char *where)
{
    scheduling_point_at(scheduler, site, where, 0);
}

/* lives.c: runs the running thread's destructors, as its exit does. */
void run_thread_destructors(struct system *system);
int simulated_gettid(void);
int simulated_sched_yield(void);

/* waits.c */
long simulated_futex(uint32_t *word, int operation, uint32_t value, const struct timespec *time,
                     uintptr_t site);

#endif
