/* The pass of shrinking that removes pauses and threads. */
#include "shrink/draft.h"

enum { MOST_MOVED_ALONE = 64 };

/* Of all the calls, then of each half, and so on. */
static void remove_pauses(struct shrinker *s, size_t from, size_t to)
{
    bool has_pause = false;
    struct trace *trace = draft(s);
    for (size_t i = from; i < to && i < trace->length; i++) {
        has_pause |= trace->calls[i].pause != 0;
        trace->calls[i].pause = 0;
    }
    if (!has_pause || keep_draft(s) || to - from == 1)
        return;
    remove_pauses(s, from, from + (to - from) / 2);
    remove_pauses(s, from + (to - from) / 2, to);
}

/* Two parts of a call become one, at the place of either. */
static void join_parts(struct shrinker *s, size_t later)
{
    struct call second = s->best->calls[later];
    size_t first = later;
    while (first > 0 && s->best->calls[--first].thread != second.thread)
        continue;
    struct call whole = s->best->calls[first];
    if (first == later || whole.thread != second.thread || whole.pause == 0)
        return;
    whole.pause = second.pause == 0 ? 0 : whole.pause + second.pause;
    for (int is_early = 1; is_early >= 0; is_early--) {
        struct trace *trace = draft(s);
        trace->calls[is_early ? first : later] = whole;
        trace_erase(trace, is_early ? later : first, 1);
        if (keep_draft(s))
            return;
    }
}

/* Tries to replace a pause by starting the whole call later. */
static void start_later(struct shrinker *s, size_t at)
{
    struct call call = s->best->calls[at];
    call.pause = 0;
    for (size_t later = at + 1; later < s->best->length && s->best->calls[at].pause != 0; later++) {
        struct trace *trace = draft(s);
        trace_erase(trace, at, 1);
        trace_open_gap(trace, later, 1);
        trace->calls[later] = call;
        if (keep_draft(s))
            return;
    }
}

static bool merge_threads(struct shrinker *s, unsigned from, uint8_t into)
{
    bool has_calls = false;
    struct trace *trace = draft(s);
    FOR_EACH_CALL(call, trace) {
        has_calls |= call->thread == from;
        call->thread = call->thread == from ? into : call->thread;
    }
    return !has_calls || keep_draft(s);
}

void simplify_schedule(struct shrinker *s)
{
    remove_pauses(s, 0, s->best->length);
    for (size_t at = s->best->length; at-- > 0 && s->best->length <= MOST_MOVED_ALONE;)
        if (at < s->best->length && s->best->calls[at].op == OP_GOES_ON)
            join_parts(s, at);
    for (size_t at = 0; at < s->best->length && s->best->length <= MOST_MOVED_ALONE; at++)
        start_later(s, at);
    for (unsigned from = 1; from < MAX_THREADS; from++)
        for (uint8_t into = 0; into < from && !merge_threads(s, from, into);)
            into++;
    for (size_t at = 0; at < s->best->length && s->best->length <= MOST_MOVED_ALONE; at++)
        for (uint8_t thread = 0; thread < s->best->calls[at].thread; thread++) {
            draft(s)->calls[at].thread = thread;
            keep_draft(s);
        }
}
