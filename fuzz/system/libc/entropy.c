#include "system/system.h"

void entropy_reset(struct system *system)
{
    system->entropy.random.state = system->environment.choice;
    system->entropy.is_seeded = system->entropy.has_start_bytes = false;
}

const uint8_t *start_bytes(struct entropy *entropy)
{
    if (!entropy->has_start_bytes)
        simulated_getrandom(entropy->start_bytes, sizeof entropy->start_bytes);
    entropy->has_start_bytes = true;
    return entropy->start_bytes;
}

uint32_t simulated_arc4random(void)
{
    return (uint32_t)random_next(&current_system->entropy.random);
}

uint32_t simulated_arc4random_uniform(uint32_t bound)
{
    return bound == 0 ? 0 : simulated_arc4random() % bound;
}

void simulated_srandom(unsigned seed)
{
    struct entropy *entropy = &current_system->entropy;
    entropy->is_seeded = true;
    entropy->seeded = (struct random_data){0};
    initstate_r(seed, (char *)entropy->seeded_state, sizeof entropy->seeded_state,
                &entropy->seeded);
}

long simulated_random(void)
{
    int32_t number;
    if (!current_system->entropy.is_seeded)
        return (long)(simulated_arc4random() % ((uint32_t)RAND_MAX + 1));
    random_r(&current_system->entropy.seeded, &number);
    return number;
}

/* Also stands for arc4random_buf. */
int simulated_getentropy(uint8_t *buffer, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buffer[i] = (uint8_t)simulated_arc4random();
    return 0;
}

ssize_t simulated_getrandom(uint8_t *buffer, size_t size)
{
    simulated_getentropy(buffer, size);
    return (ssize_t)size;
}
