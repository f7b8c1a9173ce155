#include "shrink/draft.h"

#include "base/process.h"
#include "base/random.h"

bool has_time_to_shrink(const struct shrinker *s)
{
    return seconds_now() < s->deadline;
}

struct trace *draft(struct shrinker *s)
{
    trace_copy(&s->draft, s->best);
    return &s->draft;
}

static uint64_t hash_of_trace(const struct trace *trace)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < SETTING_COUNT; i++)
        hash = mix(hash + trace->environment.values[i]);
    FOR_EACH_CALL(call, trace) {
        hash = mix(hash + ((uint64_t)call->block << 16 | call->op << 8 | call->thread));
        hash = mix(hash + ((uint64_t)call->size_spread << 16 | call->pause));
        hash = mix(hash + ((uint64_t)call->thread_spread << 24 | call->stride << 16 |
                           call->pick << 8 | call->group));
        FOR_EACH_OPERAND(operand, call->op)
            hash = mix(hash + operand_of(*call, *operand));
    }
    return hash;
}

bool keep_draft(struct shrinker *s)
{
    trace_repair(&s->draft);
    uint64_t hash = hash_of_trace(&s->draft), *failure = &s->failures[hash % REMEMBERED_FAILURES];
    if (*failure == hash || !has_time_to_shrink(s))
        return false;
    /* A loop that has lost its end takes in the lines after it. */
    if (!is_plain_trace(s->best) &&
        (hash == hash_of_trace(s->best) || planned_calls(&s->draft) > planned_calls(s->best) + 1))
        return false;
    if (!s->predicate.holds(s->predicate.subject, &s->draft)) {
        *failure = hash;
        return false;
    }
    trace_copy(s->best, &s->draft);
    s->improvements++;
    return true;
}
