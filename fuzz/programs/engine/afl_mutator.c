/* The mutator as AFL++ loads it, through AFL_CUSTOM_MUTATOR_LIBRARY. It sends new inputs to the
   exchange, and offers what it receives from there as its next mutants. */
#include "base/random.h"
#include "mutator/mutate.h"
#include "programs/engine/exchange.h"

#include <time.h>

struct state {
    struct random random;
    int exchange; /* negative if there is none */
    off_t read_up_to;
    bool last_was_received;
    uint64_t last_mutated; /* in nanoseconds */
    struct message sent, received;
    uint8_t output[RAW_MAX_SIZE];
};

void *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    struct state *state = calloc(1, sizeof *state);
    if (state == NULL)
        return NULL;
    state->random.state = seed;
    state->exchange = open_exchange();
    return state;
}

/* `mother` is the input that this one was mutated from, or NULL for a seed. Returns whether the
   file was changed. */
uint8_t afl_custom_queue_new_entry(void *data, const char *path, const char *mother)
{
    struct state *state = data;
    if (state->exchange < 0 || mother == NULL || state->last_was_received)
        return false;
    int file = open(path, O_RDONLY);
    if (file < 0)
        return false;
    ssize_t size = read(file, state->sent.bytes, sizeof state->sent.bytes);
    close(file);
    if (size > 0)
        send_message(state->exchange, &state->sent, (size_t)size);
    return false;
}

/* The input has run in another process, whose count of work is out of reach. */
static void charge_time(struct state *state)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t now = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    charge_work(state->last_mutated == 0 ? 0 : now - state->last_mutated);
    state->last_mutated = now;
}

size_t afl_custom_fuzz(void *data, uint8_t *bytes, size_t size, uint8_t **out, uint8_t *other,
                       size_t other_size, size_t capacity)
{
    struct state *state = data;
    capacity = capacity < RAW_MAX_SIZE ? capacity : RAW_MAX_SIZE;
    state->last_was_received =
        state->exchange >= 0 &&
        receive_message(state->exchange, &state->read_up_to, &state->received);
    if (state->last_was_received) {
        *out = state->received.bytes;
        return state->received.header.size < capacity ? state->received.header.size : capacity;
    }
    struct input donor = {other, other != NULL && one_in(&state->random, 8) ? other_size : 0};
    *out = state->output;
    charge_time(state);
    return mutate((struct input){bytes, size}, donor, state->output, capacity,
                  random_next(&state->random));
}

void afl_custom_deinit(void *data)
{
    struct state *state = data;
    if (state->exchange >= 0)
        close(state->exchange);
    free(state);
}
