/* The simulated libc, less memory and threads: its state, and what the rest of the harness calls. */
#ifndef SYSTEM_LIBC_LIBC_H
#define SYSTEM_LIBC_LIBC_H

#include "base/random.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>
#include <time.h>

struct system;

/* clock.c. Time passes only when the trace says so, when the target sleeps, and a little at each
   look. */

#define NANOSECONDS UINT64_C(1000000000)
#define UPTIME_AT_START (1000 * NANOSECONDS)
#define NEVER UINT64_MAX

void clock_reset(struct system *system);

/* For a target that uses rdtsc, the kernel makes that instruction fault. This answers it from the
   simulated clock. False if the signal has another cause. */
bool serve_time_stamp(struct system *system, const siginfo_t *info, void *machine);

/* The moment, on any of the simulated clocks, as a time since the machine started. NULL is NEVER. */
uint64_t deadline_at(const struct timespec *moment);
uint64_t deadline_after(struct system *system, const struct timespec *duration);

int simulated_clock_gettime(clockid_t clock, struct timespec *now);
int simulated_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time);

/* descriptors.c. Closes what a sequence has opened, by whichever function, and stands in for
   /dev/urandom and for the files that tell of the machine. */

enum { KNOWN_DESCRIPTORS = 256, MOST_STREAMS = 1024 };

struct descriptors {
    bool was_open[KNOWN_DESCRIPTORS];
    bool is_random[KNOWN_DESCRIPTORS];
    int known;
    FILE *streams[MOST_STREAMS];
    size_t stream_count;
};

/* Before the sequence. */
void note_descriptors(struct descriptors *open);

void close_new_descriptors(struct descriptors *open);

int simulated_openat(int folder, const char *path, int flags, mode_t mode);
ssize_t simulated_read(int descriptor, void *buffer, size_t size);
int simulated_close(int descriptor);
int simulated_access(const char *path, int mode);
ssize_t simulated_write(int descriptor, const void *buffer, size_t size);

/* entropy.c. Random numbers follow from the input, so that findings replay. */

struct entropy {
    struct random random;
    bool is_seeded, has_start_bytes;
    struct random_data seeded; /* glibc's own generator, once the target has called srand */
    int32_t seeded_state[32];
    uint8_t start_bytes[16];
};

void entropy_reset(struct system *system);

/* Those behind AT_RANDOM. */
const uint8_t *start_bytes(struct entropy *entropy);

ssize_t simulated_getrandom(uint8_t *buffer, size_t size);

/* processors.c. The machine's processors, and which of them each thread is on. */

enum { PROCESSORS = 4 }; /* descriptors.c has the files that tell of them */

int simulated_sched_getcpu(void);
int simulated_getcpu(unsigned *processor, unsigned *node);
int simulated_sched_getaffinity(int id, size_t size, cpu_set_t *set);
int simulated_sched_setaffinity(int id, size_t size, const cpu_set_t *set);

/* signals.c. The target's own signal mask and handlers. They are kept apart from the process's, so
   that the target can neither blind the watchdog nor leave a handler for the next sequence. */

struct signals {
    struct sigaction actions[NSIG];
    bool has_actions;
};

void signals_reset(struct signals *signals);

/* Passes a fault to the target's handler, as the kernel would. False if it has none. */
bool deliver_fault(struct signals *signals, int number, siginfo_t *info, void *machine);

/* A target may open its pages only when they are first touched. */
bool handles_faults(const struct signals *signals);

#endif
