/* Random numbers follow from the input, so that findings replay. */
#include "system/system.h"

#include <stdlib.h>

uint32_t simulated_arc4random(void)
{
    return (uint32_t)random_next(&current_system->entropy);
}

uint32_t simulated_arc4random_uniform(uint32_t bound)
{
    return bound == 0 ? 0 : simulated_arc4random() % bound;
}

long simulated_random(void)
{
    return (long)(simulated_arc4random() % ((uint32_t)RAND_MAX + 1));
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
