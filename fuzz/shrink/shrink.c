#include "shrink/shrink.h"

#include "base/array.h"
#include "base/process.h"
#include "shrink/draft.h"
#include "target/target.h"

enum {
    TINY_TRACE = 5,    /* not worth the slow passes */
    SHORT_TRACE = 16,  /* every pair of calls can be tried */
    MEDIUM_TRACE = 48, /* many sizes can be tried for each call */
};

/* Of half the trace, then a quarter, and so on while they are at least this part of it. */
static void erase_parts(struct shrinker *s, size_t parts)
{
    for (size_t count = (s->best->length + 1) / 2; count > s->best->length / parts;
         count = count == 1 ? 0 : (count + 1) / 2)
        for (size_t end = s->best->length; end > 0 && has_time_to_shrink(s);) {
            size_t at = end > count ? end - count : 0;
            trace_erase(draft(s), at, end - at);
            keep_draft(s);
            end = at < s->best->length ? at : s->best->length;
        }
}

static void erase_stretches(struct shrinker *s)
{
    erase_parts(s, SIZE_MAX);
}

/* Blocks that only fill space can become one block, or a smaller pool. */
static void fold_fillers(struct shrinker *s)
{
    static const uint8_t overheads[] = {8, 16, 0, 32};
    for (size_t at = s->best->length; at-- > 0;) {
        for (size_t i = 0; at < s->best->length && i < sizeof overheads; i++) {
            struct call filler = s->best->calls[at];
            if (filler.op != OP_MALLOC || filler.size > HUGE_SIZE)
                break;
            uint64_t room = (filler.size + 7) / 8 * 8 + overheads[i];
            size_t host = at;
            while (host > 0 && s->best->calls[--host].op != OP_MALLOC)
                continue;
            struct trace *trace = draft(s);
            if (host < at && trace->calls[host].op == OP_MALLOC)
                trace->calls[host].size += room;
            else if (trace->environment.pool_size > room)
                trace->environment.pool_size -= room;
            else
                break;
            trace_erase(trace, at, 1);
            if (keep_draft(s))
                break;
        }
    }
}

/* The room that the blocks of a stretch take, if each has this overhead. 0 if one is huge. */
static uint64_t room_taken(struct shrinker *s, size_t at, size_t count, uint64_t overhead)
{
    uint64_t room = 0;
    for (const struct call *call = s->best->calls + at; call < s->best->calls + at + count;
         call++) {
        uint64_t size = bytes_asked(call);
        if (creates_block(call) && size > HUGE_SIZE)
            return 0;
        room += creates_block(call) ? (size + 7) / 8 * 8 + overhead : 0;
    }
    return room;
}

/* Many calls that only use up a chunk can be one. */
static void fold_stretches(struct shrinker *s)
{
    for (size_t count = s->best->length - 1; count > 1 + s->best->length / MEDIUM_TRACE; count /= 2)
        for (size_t at = 0; at + count < s->best->length && has_time_to_shrink(s); at += count)
            for (uint64_t overhead = 0; overhead <= 16 && at + count < s->best->length;
                 overhead += 8) {
                uint64_t room = room_taken(s, at, count, overhead);
                if (room <= overhead || !creates_block(&s->best->calls[at]))
                    break;
                struct trace *trace = draft(s);
                trace->calls[at] = (struct call){
                    .op = OP_MALLOC, .size = room - overhead, .block = s->best->calls[at].block};
                trace_erase(trace, at + 1, count - 1);
                keep_draft(s);
            }
}

static void erase_pairs(struct shrinker *s)
{
    for (size_t second = s->best->length; second-- > 1;)
        for (size_t first = second; first-- > 0 && second < s->best->length;) {
            struct trace *trace = draft(s);
            trace_erase(trace, second, 1);
            trace_erase(trace, first, 1);
            keep_draft(s);
        }
}

/* A block's pattern depends on its call's number. Where stale bytes matter, that pins every call. */
static void erase_with_plain_contents(struct shrinker *s)
{
    static const uint8_t fills[] = {0xFF, 0x00, 0x01, 0x02, 0x55};
    for (size_t i = 0; i < sizeof fills && !s->best->environment.plain_contents; i++) {
        struct environment *environment = &draft(s)->environment;
        environment->plain_contents = true;
        environment->contents = fills[i];
        if (keep_draft(s))
            erase_parts(s, MEDIUM_TRACE);
    }
}

/* Where the heap must be full, no call can go, until one block takes whatever room is left. */
static void erase_with_one_filler(struct shrinker *s)
{
    struct trace before = {0};
    trace_copy(&before, s->best);
    for (size_t at = before.length - 1, tries = 0;
         at-- > 0 && tries < TINY_TRACE && at + MEDIUM_TRACE > before.length;) {
        if (before.calls[at].op != OP_MALLOC)
            continue;
        draft(s)->calls[at].op = OP_LARGEST;
        if (!keep_draft(s))
            continue;
        tries++;
        erase_parts(s, MEDIUM_TRACE);
        s->predicate.expand_probes(s->predicate.subject, s->best);
        erase_parts(s, MEDIUM_TRACE);
        if (s->best->length < before.length)
            break;
        trace_copy(s->best, &before);
    }
    trace_destroy(&before);
}

static void descend(struct shrinker *s)
{
    size_t before;
    do {
        before = s->improvements;
        erase_stretches(s);
        simplify_environment(s);
        simplify_schedule(s);
        simplify_calls(s);
        simplify_loops(s);
        lower_counts(s, UINT64_MAX);
        if (s->improvements == before || s->best->length <= MEDIUM_TRACE)
            simplify_numbers(s);
        if (s->improvements == before && s->best->length <= MEDIUM_TRACE && is_plain_trace(s->best))
            fold_fillers(s);
        if (s->improvements == before && s->best->length <= SHORT_TRACE)
            erase_pairs(s);
    } while (s->improvements != before);
}

/* These first make the trace less plain, so they are not part of the descent, which must end. */
static void take_detours(struct shrinker *s)
{
    if (!is_plain_trace(s->best))
        return;
    if (s->best->length > TINY_TRACE)
        fold_stretches(s);
    if (s->best->length > TINY_TRACE)
        erase_with_plain_contents(s);
    if (s->best->length > TINY_TRACE && !s->best->environment.repeat &&
        s->predicate.expand_probes != NULL)
        erase_with_one_filler(s);
}

void shrink(struct trace *trace, struct predicate predicate, double seconds)
{
    struct shrinker *s = grow_array(NULL, 0, 1, sizeof *s);
    trace_forget_names(trace);
    s->best = trace;
    s->predicate = predicate;
    s->deadline = seconds_now() + seconds;
    /* First, or later rounds would stand in for the calls that are erased. */
    draft(s)->environment.repeat = false;
    if (s->best->environment.repeat)
        keep_draft(s);
    /* These make each further run cheaper. */
    if (!is_plain_trace(s->best)) {
        cut_down_long_life(s);
        erase_statements(s);
        lower_counts(s, 4);
        erase_statements(s);
    }
    /* Where every call of a long trace is needed, trying each would take all the time. */
    simplify_schedule(s);
    erase_parts(s, MEDIUM_TRACE);
    simplify_environment(s);
    if (s->best->length > SHORT_TRACE)
        take_detours(s);
    descend(s);
    size_t before = s->improvements;
    take_detours(s);
    if (s->improvements != before)
        descend(s);
    trace_repair(trace);
    trace_destroy(&s->draft);
    free(s);
}
