/* The mutator as AFL++ loads it, through AFL_CUSTOM_MUTATOR_LIBRARY. */
#include "mutator/mutate.h"
#include "trace/random.h"
#include "trace/raw.h"

#include <stdlib.h>

struct state {
    struct random random;
    uint8_t output[RAW_MAX_SIZE];
};

void *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    struct state *state = malloc(sizeof *state);
    if (state != NULL)
        state->random.state = seed;
    return state;
}

size_t afl_custom_fuzz(void *data, uint8_t *bytes, size_t size, uint8_t **out, uint8_t *other,
                       size_t other_size, size_t capacity)
{
    struct state *state = data;
    struct input donor = {other, other != NULL && one_in(&state->random, 8) ? other_size : 0};
    *out = state->output;
    return mutate((struct input){bytes, size}, donor, state->output,
                  capacity < RAW_MAX_SIZE ? capacity : RAW_MAX_SIZE, random_next(&state->random));
}

void afl_custom_deinit(void *data)
{
    free(data);
}
