/* The real clock, and what a process has used. A signal handler may ask for this process's. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct process_memory {
    size_t mapped, resident;
};

double seconds_now(void);
double processor_seconds(void);
double seconds_with_children(void); /* of processor time, with those that have ended */
struct process_memory process_memory(void);

struct activity {
    double seconds; /* of processor time */
    bool is_runnable;
};

/* Of another process. */
struct activity activity_of(pid_t process);

/* Zeroed memory that children share with this process. */
void *shared_memory(size_t size);

#endif
