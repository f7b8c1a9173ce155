#include "run/watchdog.h"

#include "base/process.h"
#include "run/run.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define TICK_SECONDS 0.005
#define ASLEEP_SECONDS 0.0002    /* of processor time between two ticks */
#define WATCHDOG_SIGNAL SIGRTMIN /* libFuzzer has SIGALRM */
#define RESIDENT_LIMIT ((size_t)512 << 20)
#define SCREENING_GROWTH_LIMIT ((size_t)32 << 20)
#define FILLED_BYTES_A_SECOND 0x1p30
#define MOST_GIB_PASSED 32 /* more is only reserved */

#define SECONDS_PER_PAIR 2e-9 /* of blocks, for a call that sorts them into a list */
#define LONGEST_SORT 8.0

static double seconds_to_sort(const struct run *run)
{
    double blocks = (double)run->outcome->most_live;
    return blocks * blocks * SECONDS_PER_PAIR;
}

/* A correct pass over a large heap is slow too. */
static double timeout_for(struct run *run, size_t resident)
{
    size_t held = run->system.grants.counts.held >> 30 < MOST_GIB_PASSED
                      ? run->system.grants.counts.held >> 30
                      : MOST_GIB_PASSED;
    size_t extra = is_screening(run) ? 0 : held + (resident >> 27);
    double sorting = is_screening(run) ? 0 : seconds_to_sort(run);
    return run->options.timeout * (double)(1 + extra) +
           (sorting < LONGEST_SORT ? sorting : LONGEST_SORT);
}

static void end_hang(void)
{
    cut_if_a_thread_was_due(current_system, current_run()->stall.is_asleep);
    if (!is_screening(current_run()) && seconds_to_sort(current_run()) > LONGEST_SORT)
        cut_short(current_system->verdict, CUT_SLOW_CALL);
    fail(current_system->verdict, RULE_HANG, NO_BYTES,
         "it was still running when the watchdog ended it");
}

static void end_runaway(void)
{
    fail(current_system->verdict, RULE_RUNAWAY, NO_BYTES,
         "it had filled %zu MiB when the watchdog ended it", RESIDENT_LIMIT >> 20);
}

static void end_at_memory_limit(void)
{
    cut_short(current_system->verdict, CUT_MEMORY_LIMIT);
}

/* A jump out of the harness's own code would leave its tables, or libc's heap, half changed. */
static void interrupt_call(void (*ending)(void))
{
    if (context.harness_depth == 0 && context.in_target)
        ending();
    else if (context.in_target)
        context.on_return = ending;
}

/* A screening run, with its shorter timeout, also suspects a runaway at less memory. */
static size_t growth_limit(struct run *run)
{
    double limit = run->options.timeout * FILLED_BYTES_A_SECOND;
    return limit > RESIDENT_LIMIT           ? RESIDENT_LIMIT
           : limit > SCREENING_GROWTH_LIMIT ? (size_t)limit
                                            : SCREENING_GROWTH_LIMIT;
}

/* After a huge request, a call may have good reason to touch that much. Many quick calls can fill
   the machine too. */
static void watch_memory(struct run *run, size_t resident)
{
    size_t first = run->stall.first_resident != 0 ? run->stall.first_resident : resident;
    size_t growth = resident > first ? resident - first : 0;
    /* A call that asks for no more, and only touches what it has, will come to an end. */
    bool is_bounded = run->stall.first_grants == run->system.grants.counts.grants;
    size_t total = run->outcome->has_huge_request || is_bounded ? resident : first;
    if (!run->outcome->has_huge_request && !is_bounded && growth > growth_limit(run))
        interrupt_call(end_runaway);
    else if ((run->options.limits_memory_per_call ? growth : total) > RESIDENT_LIMIT ||
             (run->outcome->has_huge_request && is_screening(run) &&
              growth > SCREENING_GROWTH_LIMIT))
        interrupt_call(end_at_memory_limit);
}

static void watch_stall(struct run *run, size_t resident)
{
    double clock = processor_seconds(), ran = clock - run->stall.clock;
    run->stall.clock = clock;
    if (run->stall.first_resident == 0) {
        run->stall.first_resident = resident;
        run->stall.first_grants = run->system.grants.counts.grants;
    }
    /* A call that still touches new pages is getting somewhere, as a large calloc does. */
    if (resident > run->stall.most_resident) {
        run->stall.most_resident = resident;
        return;
    }
    run->stall.is_asleep = ran < ASLEEP_SECONDS;
    run->stall.seconds += run->stall.is_asleep ? TICK_SECONDS : ran;
    if (run->stall.seconds >= timeout_for(run, resident))
        interrupt_call(end_hang);
}

static void note_progress(struct run *run)
{
    if (run->options.heartbeat != NULL && run->outcome->progress != run->stall.progress)
        ++*run->options.heartbeat;
    run->stall = (struct stall){.progress = run->outcome->progress, .clock = run->stall.clock};
}

static void on_tick(int number)
{
    (void)number;
    int error = errno;
    struct run *run = current_run();
    size_t resident = process_memory().resident;
    bool is_in_target =
        run->verdict.is_running && (context.in_target || run->system.scheduler.present != 0);
    run->outcome->ticks++;
    note_resident(resident);
    if (is_in_target && run->outcome->progress == run->stall.progress)
        watch_stall(run, resident);
    else
        note_progress(run);
    if (is_in_target)
        watch_memory(run, resident);
    errno = error;
}

void start_watchdog(void)
{
    /* The handler leaves by a jump, so it must not block its own signal. */
    struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART | SA_NODEFER};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = WATCHDOG_SIGNAL};
    struct timespec tick = {.tv_nsec = (long)(TICK_SECONDS * 1e9)};
    static timer_t timer;
    static pid_t watched;
    if (watched == getpid())
        timer_delete(timer);
    watched = getpid();
    event._sigev_un._tid = gettid();
    if (sigaction(WATCHDOG_SIGNAL, &action, NULL) != 0 ||
        timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){tick, tick}, NULL) != 0)
        err(2, "starting the watchdog");
}
