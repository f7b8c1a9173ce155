#include "run/watchdog.h"

#include "memory/grants.h"
#include "run/guard.h"
#include "run/usage.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define TICK_SECONDS 0.005
#define ASLEEP_SECONDS 0.0002    /* of processor time between two ticks */
#define WATCHDOG_SIGNAL SIGRTMIN /* libFuzzer has SIGALRM */
#define RESIDENT_LIMIT ((size_t)512 << 20)
#define HASTY_GROWTH_LIMIT ((size_t)32 << 20)
#define FILLED_BYTES_A_SECOND 0x1p30
#define MOST_GIB_PASSED 32 /* more is only reserved */

volatile double patience_seconds = HANG_SECONDS;
bool limits_memory_per_call;

static unsigned long own_ticks;
volatile unsigned long *ticks = &own_ticks;

static struct {
    unsigned long progress;
    double seconds, clock;
    size_t first_resident, most_resident; /* 0 until a second tick finds the same call */
} stall;

/* A correct pass over a large heap is slow too. */
static double patience_for(size_t resident)
{
    size_t held = granted.held >> 30 < MOST_GIB_PASSED ? granted.held >> 30 : MOST_GIB_PASSED;
    size_t extra = patience_seconds < HANG_SECONDS ? 0 : held + (resident >> 27);
    return patience_seconds * (double)(1 + extra);
}

static void end_hang(void)
{
    report(RULE_HANG, NO_BYTES, "it was still running when the watchdog ended it");
}

static void end_runaway(void)
{
    report(RULE_RUNAWAY, NO_BYTES, "it had filled %zu MiB when the watchdog ended it",
           RESIDENT_LIMIT >> 20);
}

static void end_at_memory_limit(void)
{
    cut_short(CUT_MEMORY_LIMIT);
}

/* A jump out of the harness's own code would leave its tables, or libc's heap, half changed. */
static void end_call(void (*ending)(void))
{
    if (context.harness_depth > 0 && context.in_target)
        context.on_return = ending;
    else
        ending();
}

/* Less patience gives a suspicion at less memory too. */
static size_t growth_limit(void)
{
    double limit = patience_seconds * FILLED_BYTES_A_SECOND;
    return limit > RESIDENT_LIMIT       ? RESIDENT_LIMIT
           : limit > HASTY_GROWTH_LIMIT ? (size_t)limit
                                        : HASTY_GROWTH_LIMIT;
}

/* After a huge request, a call may have good reason to touch that much. */
static void watch_memory(size_t resident)
{
    size_t growth = resident > stall.first_resident ? resident - stall.first_resident : 0;
    bool is_hasty = patience_seconds < HANG_SECONDS;
    size_t total = outcome->has_huge_request ? resident : stall.first_resident;
    if (!outcome->has_huge_request && growth > growth_limit())
        end_call(end_runaway);
    else if ((limits_memory_per_call ? growth : total) > RESIDENT_LIMIT ||
             (outcome->has_huge_request && is_hasty && growth > HASTY_GROWTH_LIMIT))
        end_call(end_at_memory_limit);
}

static void watch_stall(void)
{
    size_t resident = process_memory().resident;
    double clock = processor_seconds(), ran = clock - stall.clock;
    stall.clock = clock;
    if (stall.first_resident == 0)
        stall.first_resident = resident;
    watch_memory(resident);

    /* A call that still touches new pages is getting somewhere, as a large calloc does. */
    if (resident > stall.most_resident) {
        stall.most_resident = resident;
        return;
    }
    stall.seconds += ran < ASLEEP_SECONDS ? TICK_SECONDS : ran;
    if (stall.seconds >= patience_for(resident))
        end_call(end_hang);
}

static void on_tick(int number)
{
    (void)number;
    int error = errno;
    ++*ticks;
    if (sequence_running && (context.in_target || threads_running) && *progress == stall.progress) {
        watch_stall();
        errno = error;
        return;
    }
    stall.progress = *progress;
    stall.seconds = 0;
    stall.first_resident = stall.most_resident = 0;
}

void start_watchdog(void)
{
    /* The handler leaves by a jump, so it must not block its own signal. */
    struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART | SA_NODEFER};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = WATCHDOG_SIGNAL};
    struct timespec tick = {.tv_nsec = (long)(TICK_SECONDS * 1e9)};
    timer_t timer;
    event._sigev_un._tid = gettid();
    if (sigaction(WATCHDOG_SIGNAL, &action, NULL) != 0 ||
        timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){tick, tick}, NULL) != 0)
        err(2, "starting the watchdog");
}
