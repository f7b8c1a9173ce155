#include "engine/pace.h"

#include "target/target.h"

#define SHARE 0.12
#define VAST_SIZE ((uint64_t)4 << 20)
#define NEVER_GRANTED ((uint64_t)1 << 48)

static double started, spent[SLOW_WORKS];

void pace_start(double now)
{
    started = now;
}

bool has_time_for(enum slow_work work, double now)
{
    return spent[work] <= SHARE * (now - started);
}

void spend(enum slow_work work, double seconds)
{
    spent[work] += seconds;
}

bool is_vast(const struct trace *trace)
{
    const struct environment *environment = &trace->environment;
    if (profile.takes_pool && environment->pool_size > VAST_SIZE && profile.pool_min <= VAST_SIZE)
        return true;
    if (!profile.is_library && (environment->limit != 0 || !target_has(OP_REFUSE)))
        return false;
    for (const struct call *call = trace->calls; call < trace->calls + trace->length; call++) {
        uint64_t largest = call->size | call->extra;
        if (call->op < OP_FREE && largest > VAST_SIZE && largest < NEVER_GRANTED)
            return true;
    }
    return false;
}
