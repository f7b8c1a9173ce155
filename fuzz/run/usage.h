/* What this process has used. These functions may be called from a signal handler. */
#ifndef RUN_USAGE_H
#define RUN_USAGE_H

#include <stddef.h>

struct process_memory {
    size_t mapped, resident;
};

double seconds_now(void);
double processor_seconds(void);
struct process_memory process_memory(void);

#endif
