/* What this process has used. These functions may be called from a signal handler. */
#ifndef RUN_USAGE_H
#define RUN_USAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct process_memory {
    size_t mapped, resident;
};

double seconds_now(void);
double processor_seconds(void);
struct process_memory process_memory(void);

struct activity {
    double seconds; /* of processor time */
    bool is_runnable;
};

/* Of another process. Not for a signal handler. */
struct activity activity_of(pid_t process);

#endif
