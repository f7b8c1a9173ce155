#include "programs/engine/pace.h"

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
