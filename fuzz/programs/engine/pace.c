#include "programs/engine/pace.h"

#include "base/random.h"
#include "target/target.h"

#define COSTLY_SIZE ((uint64_t)1 << 20)
#define HEAD_START 4.0 /* seconds, so that no seed is passed over */
#define NEVER_GRANTED ((uint64_t)1 << 48)

static const double shares[SLOW_WORKS] = {
    [COSTLY_INPUTS] = 0.05, [DEEP_RUNS] = 0.03,    [HANGS] = 0.12,
    [BRIEF_REPEATS] = 0.1,  [LONG_REPEATS] = 0.15, [WHOLE_POOLS] = 0.02,
};

static double started, spent[SLOW_WORKS];

void pace_start(double now)
{
    started = now;
}

void pace_skip(double seconds)
{
    started += seconds;
}

bool has_time_for(enum slow_work work, double now)
{
    /* On threads, a loss may need one schedule in thousands. */
    double share = shares[work] * (has_threads() && work == BRIEF_REPEATS ? 3 : 1);
    return spent[work] <= share * (now - started + HEAD_START);
}

void spend(enum slow_work work, double seconds)
{
    spent[work] += seconds;
}

/* An input is slow once a call of it takes this many times the usual. Its cost in a reset counts as
   so many calls. */
enum { SLOW_FACTOR = 4, RESET_CALLS = 128, RAREST = 16, REMEMBERED = 1 << 14 };

static struct {
    uint32_t key;
    uint8_t rarity;
} slow_inputs[REMEMBERED];

/* A few words of it, since reading all would take as long as decoding it. */
static uint32_t key_of(struct input input)
{
    uint64_t key = input.size, word;
    for (size_t at = 0; at + sizeof word <= input.size;
         at += sizeof word * (1 + input.size / 256)) {
        __builtin_memcpy(&word, input.bytes + at, sizeof word);
        key = key * 31 + word;
    }
    return (uint32_t)mix(key);
}

void note_duration(struct input input, double seconds, size_t calls)
{
    static double usual = 1e-6; /* it drifts to the median */
    double each = seconds / (double)(calls + RESET_CALLS), excess = each / usual / SLOW_FACTOR;
    usual *= each > usual ? 1.02 : 0.98;
    if (excess < 1)
        return;
    uint32_t key = key_of(input);
    slow_inputs[key % REMEMBERED].key = key;
    slow_inputs[key % REMEMBERED].rarity = (uint8_t)(excess < RAREST ? 1 + excess : RAREST);
}

bool is_worth_mutating(struct input input, uint64_t seed)
{
    uint32_t key = key_of(input);
    return slow_inputs[key % REMEMBERED].key != key ||
           one_in(&(struct random){seed}, slow_inputs[key % REMEMBERED].rarity);
}

bool is_costly_input(const struct trace *trace)
{
    const struct environment *environment = &trace->environment;
    if (has_memory(MEMORY_POOL) && environment->pool_size > COSTLY_SIZE &&
        profile.pool_min <= COSTLY_SIZE)
        return true;
    bool is_limited = may_use(STIMULUS_REFUSAL) && environment->limit != 0 &&
                      environment->limit <= 2 * COSTLY_SIZE;
    if (is_limited || !has_memory(MEMORY_SOURCE))
        return false;
    for (const struct call *call = trace->calls; call < trace->calls + trace->length; call++) {
        uint64_t largest = call->size | call->extra;
        if (has_trait(call->op, REQUESTS) && largest > COSTLY_SIZE && largest < NEVER_GRANTED)
            return true;
    }
    return false;
}
