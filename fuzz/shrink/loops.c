/* The passes of shrinking for loops, groups and ranges. */
#include "shrink/draft.h"

void erase_statements(struct shrinker *s)
{
    for (size_t at = 0; at < s->best->length;) {
        size_t end = end_of_statement(s->best, at);
        while (is_plain_line(&s->best->calls[at]) && end < s->best->length &&
               is_plain_line(&s->best->calls[end]))
            end++;
        trace_erase(draft(s), at, end - at);
        at = keep_draft(s) ? at : end;
    }
}

static bool try_count(struct shrinker *s, size_t at, uint64_t count)
{
    draft(s)->calls[at].size = count;
    return keep_draft(s);
}

/* Small counts come first, since they are quick to try. A count that only just suffices is common,
   and takes one further run. */
static void lower_count(struct shrinker *s, size_t at, uint64_t precision)
{
    uint64_t fails = 0, holds = s->best->calls[at].size;
    for (uint64_t count = 1; count < holds / 2; count *= 8) {
        bool is_kept = try_count(s, at, count);
        *(is_kept ? &holds : &fails) = count;
    }
    if (holds - fails > 1 && !try_count(s, at, holds - 1 - holds / precision))
        return;
    for (holds = s->best->calls[at].size;
         holds - fails > 1 + holds / precision && has_time_to_shrink(s);) {
        uint64_t count = fails + (holds - fails) / 2;
        *(try_count(s, at, count) ? &holds : &fails) = count;
    }
}

void lower_counts(struct shrinker *s, uint64_t precision)
{
    for (size_t at = s->best->length; at-- > 0;)
        if (at < s->best->length && s->best->calls[at].op == OP_LOOP)
            lower_count(s, at, precision);
}

static void unwrap_loop(struct shrinker *s, size_t at)
{
    struct trace *trace = draft(s);
    trace_erase(trace, end_of_statement(trace, at) - 1, 1);
    trace_erase(trace, at, 1);
    keep_draft(s);
}

static void narrow_ranges(struct shrinker *s, size_t at)
{
    for (int end = 0; end < 2 && s->best->calls[at].size_spread != 0; end++) {
        struct call *call = &draft(s)->calls[at];
        call->size += end == 0 ? 0 : call->size_spread;
        call->size_spread = 0;
        keep_draft(s);
    }
    for (uint8_t spread = 0; spread < s->best->calls[at].thread_spread; spread += 1 + spread / 4) {
        draft(s)->calls[at].thread_spread = spread;
        keep_draft(s);
    }
}

static void simplify_pick(struct shrinker *s, size_t at)
{
    const struct call *call = &s->best->calls[at];
    if (call->group != 0 && uses_block(call) &&
        (call->pick == PICK_ANY || call->pick == PICK_NEWEST)) {
        draft(s)->calls[at].pick = PICK_OLDEST;
        keep_draft(s);
    }
}

/* Calls that only bring a count up to its threshold can be further passes of a loop. */
static bool absorb_others(struct shrinker *s, size_t at)
{
    struct trace loop = {.calls = s->best->calls + at,
                         .length = end_of_statement(s->best, at) - at};
    double calls = planned_calls(s->best),
           of_a_pass = planned_calls(&loop) / (double)loop.calls->size;
    for (int is_after = 0; is_after < 2 && of_a_pass > 0; is_after++) {
        size_t erased = is_after ? s->best->length - at - loop.length : at;
        struct trace *trace = draft(s);
        trace_erase(trace, is_after ? at + loop.length : 0, erased);
        double lacking = calls - planned_calls(trace);
        trace->calls[is_after ? at : 0].size += lacking > 0 ? (uint64_t)(lacking / of_a_pass) : 0;
        if (erased > 0 && keep_draft(s))
            return true;
    }
    return false;
}

void cut_down_long_life(struct shrinker *s)
{
    struct trace *trace = draft(s);
    size_t length = 0, longest = 0;
    for (size_t at = 0, end; at < trace->length; at = end) {
        end = end_of_statement(trace, at);
        bool is_kept = !is_plain_line(&trace->calls[at]) || end == trace->length;
        for (size_t i = at; is_kept && i < end; i++)
            trace->calls[length++] = trace->calls[i];
    }
    trace->length = length;
    if (keep_draft(s) && is_plain_trace(s->best))
        return;
    for (size_t at = 0; at < s->best->length; at = end_of_statement(s->best, at))
        if (s->best->calls[at].op == OP_LOOP &&
            (s->best->calls[longest].op != OP_LOOP ||
             s->best->calls[at].size > s->best->calls[longest].size))
            longest = at;
    if (s->best->calls[longest].op == OP_LOOP && absorb_others(s, longest) &&
        s->best->calls[0].op == OP_LOOP)
        absorb_others(s, 0);
}

/* Further passes can make up for a line of the loop that another line is like. */
static void trade_lines_for_passes(struct shrinker *s, size_t at)
{
    for (size_t line = end_of_statement(s->best, at) - 2; line > at; line--) {
        if (at >= s->best->length || s->best->calls[at].op != OP_LOOP ||
            end_of_statement(s->best, at) - at <= 3 || line >= s->best->length)
            return;
        if (has_trait(s->best->calls[line].op, BRACKETS))
            continue;
        struct trace *trace = draft(s);
        uint64_t lines = end_of_statement(trace, at) - at - 2;
        trace->calls[at].size += (trace->calls[at].size + 1) / (lines - 1);
        trace_erase(trace, line, 1);
        if (keep_draft(s) && at < s->best->length && s->best->calls[at].op == OP_LOOP)
            lower_count(s, at, 4);
    }
}

void simplify_loops(struct shrinker *s)
{
    if (is_plain_trace(s->best))
        return;
    for (size_t at = 0; at < s->best->length; at++) {
        narrow_ranges(s, at);
        simplify_pick(s, at);
        if (s->best->calls[at].op == OP_LOOP)
            trade_lines_for_passes(s, at);
        if (at < s->best->length && s->best->calls[at].op == OP_LOOP)
            unwrap_loop(s, at);
    }
    for (size_t at = 0; at < s->best->length; at = end_of_statement(s->best, at))
        if (s->best->calls[at].op == OP_LOOP && absorb_others(s, at))
            break;
    struct trace *trace = draft(s);
    FOR_EACH_CALL(call, trace)
        call->group = call->group != 0;
    keep_draft(s);
}
