/* The parts of libc that would end the process, or carry state from one sequence to the next. */
#ifndef RUN_LIBC_H
#define RUN_LIBC_H

#include <stdint.h>

void libc_reset(uint64_t seed);

#endif
