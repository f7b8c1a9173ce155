#include "drivers/drivers.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PENDING, AWAITED, DONE };
enum { SPINS_BEFORE_SLEEP = 2000 };

/* Atomics here are invisible to the race detector, so waiting adds no order that would hide a race. */
struct turn {
    struct turn *after;    /* the call before on the same variable */
    struct turn *previous; /* the call before, if threads keep step */
    atomic_int state;
};

static const struct trace *shared;
static struct turn *turns, *last_turn;
static atomic_uint waiting;

/* Probes would use other threads' variables, and a jump between two threads' sbrk calls is unfair. */
static bool runs_concurrently(const struct call *call)
{
    return has_trait(call->op, IS_CALL) || call->op == OP_REFUSE;
}

static void order_turns(const struct trace *trace)
{
    struct turn **latest = calloc(trace->blocks + 1, sizeof(struct turn *));
    turns = calloc(trace->length + 1, sizeof *turns);
    if (latest == NULL || turns == NULL)
        err(2, "the order of %zu calls", trace->length);
    last_turn = NULL;
    for (size_t i = 0; i < trace->length; i++) {
        const struct call *call = &trace->calls[i];
        if (runs_concurrently(call) && current_run()->options.threads_keep_step) {
            turns[i].previous = last_turn;
            last_turn = &turns[i];
        }
        if (runs_concurrently(call) && (creates_block(call) || uses_block(call))) {
            turns[i].after = latest[call->block];
            latest[call->block] = &turns[i];
        }
    }
    free(latest);
}

static void await(struct turn *turn)
{
    for (int spins = 0; turn != NULL && turn->state != DONE; spins++) {
        if (spins < SPINS_BEFORE_SLEEP)
            continue;
        atomic_compare_exchange_strong(&turn->state, &(int){PENDING}, AWAITED);
        syscall(SYS_futex, &turn->state, FUTEX_WAIT_PRIVATE, AWAITED, NULL);
    }
}

static void take_turn(struct turn *turn, struct call call, const char *name)
{
    await(turn->previous);
    await(turn->after);
    if (turn->after != NULL)
        take_over(turn->after);
    struct system *system = enter_system();
    run_step(current_run(), call, name);
    leave_system(system);
    hand_over(turn);
    if (atomic_exchange(&turn->state, DONE) == AWAITED)
        syscall(SYS_futex, &turn->state, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void *run_thread(void *argument)
{
    uintptr_t thread = (uintptr_t)argument;
    atomic_fetch_sub(&waiting, 1);
    while (atomic_load(&waiting) > 0)
        sched_yield();
    for (size_t i = 0; i < shared->length; i++) {
        struct call call = shared->calls[i];
        call.thread %= profile.machine.threads;
        if (call.thread == thread && runs_concurrently(&call))
            take_turn(&turns[i], call, name_at(shared, i));
    }
    await(last_turn);
    context.phase = AT_THREAD_EXIT;
    context.in_target = true; /* its destructors for thread-local state run now */
    return NULL;
}

void run_threads(struct run *run, const struct trace *trace)
{
    pthread_t threads[MAX_THREADS];
    unsigned count = profile.machine.threads;
    shared = trace;
    order_turns(trace);
    waiting = count;
    run->system.locks.threads_running = true;
    context.phase = IDLE;
    for (uintptr_t i = 0; i < count; i++)
        if ((errno = pthread_create(&threads[i], NULL, run_thread, (void *)i)) != 0)
            err(2, "starting a thread");
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    run->system.locks.threads_running = false;
    context.number = run->outcome->calls;
    free(turns);
}
