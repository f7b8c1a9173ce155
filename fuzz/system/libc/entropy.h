/* Random numbers follow from the input, so that findings replay. */
#ifndef SYSTEM_LIBC_ENTROPY_H
#define SYSTEM_LIBC_ENTROPY_H

#include "base/random.h"

#include <stdlib.h>
#include <sys/types.h>

struct system;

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

#endif
