#include "model/excuses.h"

#include "model/shadow.h"

/* Headers, size classes and fragments may waste most of a heap, but hardly more than this. */
enum { LEAST_USED_SHARE = 16 };

static bool may_be_full(const struct model *model)
{
    const struct system *system = model->system;
    return system->grants.counts.refusals > 0 || is_huge(&context.call) ||
           model->bytes_requested >= memory_held(model) / LEAST_USED_SHARE;
}

bool is_excused(void *subject, enum rule rule)
{
    const struct model *model = subject;
    bool is_in_call = context.in_target && context.phase == IN_CALL;
    bool stops = rule_has(rule, STOPS) || rule == RULE_EXCEPTION;
    /* A trap, or a guard page, stops a program as well as abort does. */
    if (is_in_call && has_trait(context.call.op, MISUSES))
        return stops || rule == RULE_CRASH || rule == RULE_READ_OUTSIDE;
    if (model->was_misused && stops) /* a quarantine may notice only later */
        return true;
    return profile.stops_when_full && stops && is_in_call && has_trait(context.call.op, REQUESTS) &&
           may_be_full(model);
}
