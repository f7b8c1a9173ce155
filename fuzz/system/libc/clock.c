#include "system/system.h"

#include <sys/prctl.h>
#include <sys/time.h>

#define BOOTED_AT (1700000000 * NANOSECONDS) /* on the calendar */
#define LONGEST_SECONDS (100 * 365 * 24 * 3600LL)
enum { LOOK_NANOSECONDS = 100 }; /* so that a loop which waits for the clock ends */

enum { TICKS_IN_A_NANOSECOND = 3, VDSO_BYTES = 4 * PAGE_BYTES };

void clock_reset(struct system *system)
{
    system->nanoseconds = UPTIME_AT_START;
    if (profile.reads_time_stamps)
        prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
}

bool serve_time_stamp(struct system *system, const siginfo_t *info, void *machine)
{
    if (!profile.reads_time_stamps || info->si_code != SI_KERNEL || !reads_time_stamp(machine))
        return false;
    if (!system->verdict->is_running)
        return prctl(PR_SET_TSC, PR_TSC_ENABLE) == 0;
    /* The harness's own clock reads the counter too. */
    if (registers_at_fault(machine).instruction - getauxval(AT_SYSINFO_EHDR) < VDSO_BYTES) {
        prctl(PR_SET_TSC, PR_TSC_ENABLE);
        answer_time_stamp(machine, real_time_stamp(), NULL);
        prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    } else {
        system->nanoseconds += LOOK_NANOSECONDS;
        answer_time_stamp(machine, system->nanoseconds * TICKS_IN_A_NANOSECOND,
                          simulated_sched_getcpu);
    }
    return true;
}

static uint64_t nanoseconds_of(const struct timespec *time)
{
    return time->tv_sec < 0 ? 0
           : (long long)time->tv_sec > LONGEST_SECONDS
               ? NEVER
               : (uint64_t)time->tv_sec * NANOSECONDS + (uint64_t)time->tv_nsec;
}

/* A deadline may be by the calendar or by the uptime. Only the calendar's are above BOOTED_AT. */
uint64_t deadline_at(const struct timespec *moment)
{
    uint64_t time = moment == NULL ? NEVER : nanoseconds_of(moment);
    return time != NEVER && time >= BOOTED_AT ? time - BOOTED_AT : time;
}

uint64_t deadline_after(struct system *system, const struct timespec *duration)
{
    uint64_t time = duration == NULL ? NEVER : nanoseconds_of(duration);
    return time == NEVER ? NEVER : system->nanoseconds + time;
}

int simulated_clock_gettime(clockid_t clock, struct timespec *now)
{
    uint64_t time = current_system->nanoseconds += LOOK_NANOSECONDS;
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI)
        time += BOOTED_AT;
    else if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
        time -= UPTIME_AT_START;
    *now = (struct timespec){(time_t)(time / NANOSECONDS), (long)(time % NANOSECONDS)};
    return 0;
}

static struct timespec now_on(clockid_t clock)
{
    struct timespec now;
    simulated_clock_gettime(clock, &now);
    return now;
}

int simulated_gettimeofday(struct timeval *now)
{
    struct timespec time = now_on(CLOCK_REALTIME);
    if (now != NULL)
        *now = (struct timeval){time.tv_sec, time.tv_nsec / 1000};
    return 0;
}

time_t simulated_time(time_t *now)
{
    time_t time = now_on(CLOCK_REALTIME).tv_sec;
    return now == NULL ? time : (*now = time);
}

int simulated_timespec_get(struct timespec *now, int base)
{
    *now = now_on(CLOCK_REALTIME);
    return base;
}

clock_t simulated_clock(void)
{
    struct timespec time = now_on(CLOCK_PROCESS_CPUTIME_ID);
    return time.tv_sec * CLOCKS_PER_SEC + time.tv_nsec / 1000;
}

/* The clocks of std::chrono. */
int64_t simulated_steady_now(void)
{
    return (int64_t)(current_system->nanoseconds += LOOK_NANOSECONDS);
}

int64_t simulated_system_now(void)
{
    return simulated_steady_now() + (int64_t)BOOTED_AT;
}

int simulated_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time)
{
    (void)clock;
    if (time->tv_nsec < 0 || time->tv_nsec >= (long)NANOSECONDS || time->tv_sec < 0)
        return EINVAL;
    await_wake(current_system, NULL,
               flags & TIMER_ABSTIME ? deadline_at(time) : deadline_after(current_system, time),
               CALLER, "sleeps");
    return 0;
}

int simulated_nanosleep(const struct timespec *duration)
{
    return or_errno(simulated_clock_nanosleep(CLOCK_MONOTONIC, 0, duration));
}

int simulated_usleep(unsigned microseconds)
{
    return simulated_nanosleep(
        &(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000L});
}

unsigned simulated_sleep(unsigned seconds)
{
    return (unsigned)simulated_nanosleep(&(struct timespec){seconds, 0});
}
