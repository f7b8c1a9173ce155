/* The parts of libc that would end the process, or carry state from one sequence to the next. */
#ifndef SYSTEM_LIBC_H
#define SYSTEM_LIBC_H

#include "base/random.h"

#include <limits.h>
#include <pthread.h>

struct libc {
    pthread_key_t keys[PTHREAD_KEYS_MAX];
    _Atomic size_t key_count;
    struct random generator;
};

void libc_reset(struct libc *libc, uint64_t seed);

#endif
