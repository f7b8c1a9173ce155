/* Time passes only when the trace says so, when the target sleeps, and a little at each look. */
#ifndef SYSTEM_LIBC_CLOCK_H
#define SYSTEM_LIBC_CLOCK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define NANOSECONDS UINT64_C(1000000000)
#define UPTIME_AT_START (1000 * NANOSECONDS)
#define NEVER UINT64_MAX

struct system;

void clock_reset(struct system *system);

/* For a target that uses rdtsc, the kernel makes that instruction fault. This answers it from the
   simulated clock. False if the signal has another cause. */
bool serve_time_stamp(struct system *system, const siginfo_t *info, void *machine);

/* The moment, on any of the simulated clocks, as a time since the machine started. NULL is NEVER. */
uint64_t deadline_at(const struct timespec *moment);
uint64_t deadline_after(struct system *system, const struct timespec *duration);

int simulated_clock_gettime(clockid_t clock, struct timespec *now);
int simulated_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time);

#endif
