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
    for (unsigned from = 1; from < MAX_THREADS; from++)
        for (uint8_t into = 0; into < from && !merge_threads(s, from, into);)
            into++;
    for (size_t at = 0; at < s->best->length && s->best->length <= MOST_MOVED_ALONE; at++)
        for (uint8_t thread = 0; thread < s->best->calls[at].thread; thread++) {
            draft(s)->calls[at].thread = thread;
            keep_draft(s);
        }
}
