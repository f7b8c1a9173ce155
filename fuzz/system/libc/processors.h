/* The machine's processors, and which of them each thread is on. */
#ifndef SYSTEM_LIBC_PROCESSORS_H
#define SYSTEM_LIBC_PROCESSORS_H

#include <sched.h>

enum { PROCESSORS = 4 }; /* descriptors.c has the files that tell of them */

int simulated_sched_getcpu(void);
int simulated_getcpu(unsigned *processor, unsigned *node);
int simulated_sched_getaffinity(int id, size_t size, cpu_set_t *set);
int simulated_sched_setaffinity(int id, size_t size, const cpu_set_t *set);

#endif
