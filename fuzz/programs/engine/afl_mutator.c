/* The mutator as AFL++ loads it, through AFL_CUSTOM_MUTATOR_LIBRARY.

   AFL++ itself looks at other workers' queues once a minute at most. So each worker also appends
   its new inputs to the file in HEAPPROOF_EXCHANGE, and offers the others' as its next mutants. */
#include "programs/engine/excerpt.h"

#include <fcntl.h>
#include <unistd.h>

struct parcel {
    struct {
        pid_t sender;
        uint32_t size;
    } label;
    uint8_t bytes[RAW_MAX_SIZE];
};

struct state {
    struct random random;
    int exchange; /* negative if there is none */
    off_t read_up_to;
    bool last_was_received;
    struct parcel sent, received;
    uint8_t output[RAW_MAX_SIZE];
};

void *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    const char *path = getenv("HEAPPROOF_EXCHANGE");
    struct state *state = calloc(1, sizeof *state);
    if (state == NULL)
        return NULL;
    state->random.state = seed;
    state->exchange = path == NULL ? -1 : open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return state;
}

/* False also for a parcel that is still being written. */
static bool receive(struct state *state)
{
    struct parcel *parcel = &state->received;
    do {
        ssize_t length = pread(state->exchange, parcel, sizeof *parcel, state->read_up_to);
        if (length < 0 || (uint64_t)length < sizeof parcel->label + (uint64_t)parcel->label.size)
            return false;
        state->read_up_to += (off_t)(sizeof parcel->label + parcel->label.size);
    } while (parcel->label.sender == getpid());
    return true;
}

/* A seed has no mother. The result says whether the file was changed. */
uint8_t afl_custom_queue_new_entry(void *data, const char *path, const char *mother)
{
    struct state *state = data;
    struct parcel *parcel = &state->sent;
    if (state->exchange < 0 || mother == NULL || state->last_was_received)
        return false;
    int file = open(path, O_RDONLY);
    if (file < 0)
        return false;
    ssize_t size = read(file, parcel->bytes, sizeof parcel->bytes);
    close(file);
    parcel->label.sender = getpid();
    parcel->label.size = (uint32_t)size;
    if (size > 0) /* one write, so that parcels do not mix */
        write(state->exchange, parcel, sizeof parcel->label + (size_t)size);
    return false;
}

size_t afl_custom_fuzz(void *data, uint8_t *bytes, size_t size, uint8_t **out, uint8_t *other,
                       size_t other_size, size_t capacity)
{
    struct state *state = data;
    capacity = capacity < RAW_MAX_SIZE ? capacity : RAW_MAX_SIZE;
    state->last_was_received = state->exchange >= 0 && receive(state);
    if (state->last_was_received) {
        *out = state->received.bytes;
        return state->received.label.size < capacity ? state->received.label.size : capacity;
    }
    struct input donor = {other, other != NULL && one_in(&state->random, 8) ? other_size : 0};
    *out = state->output;
    return mutant_or_excerpt((struct input){bytes, size}, donor, state->output, capacity,
                             random_next(&state->random));
}

void afl_custom_deinit(void *data)
{
    struct state *state = data;
    if (state->exchange >= 0)
        close(state->exchange);
    free(state);
}
