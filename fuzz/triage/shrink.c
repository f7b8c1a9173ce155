#include "triage/shrink.h"

#include "target/target.h"
#include "triage/draft.h"

#include <err.h>
#include <stdlib.h>

enum {
    TINY_TRACE = 5,    /* not worth the slow passes */
    SHORT_TRACE = 16,  /* every pair of calls can be tried */
    MEDIUM_TRACE = 48, /* many sizes can be tried for each call */
};

/* Of half the trace, then a quarter, and so on while they are at least this part of it. */
static void erase_parts(size_t parts)
{
    for (size_t count = (best->length + 1) / 2; count > best->length / parts;
         count = count == 1 ? 0 : (count + 1) / 2)
        for (size_t end = best->length; end > 0 && has_time_to_shrink();) {
            size_t at = end > count ? end - count : 0;
            erase(draft(), at, end - at);
            keep_draft();
            end = at < best->length ? at : best->length;
        }
}

static void erase_stretches(void)
{
    erase_parts(SIZE_MAX);
}

/* Blocks that only fill space can become one block, or a smaller pool. */
static void fold_fillers(void)
{
    static const uint8_t overheads[] = {8, 16, 0, 32};
    for (size_t at = best->length; at-- > 0;) {
        for (size_t i = 0; at < best->length && i < sizeof overheads; i++) {
            struct call filler = best->calls[at];
            if (filler.op != OP_MALLOC || filler.size > HUGE_SIZE)
                break;
            uint64_t room = (filler.size + 7) / 8 * 8 + overheads[i];
            size_t host = at;
            while (host > 0 && best->calls[--host].op != OP_MALLOC)
                continue;
            struct trace *trace = draft();
            if (host < at && trace->calls[host].op == OP_MALLOC)
                trace->calls[host].size += room;
            else if (trace->environment.pool_size > room)
                trace->environment.pool_size -= room;
            else
                break;
            erase(trace, at, 1);
            if (keep_draft())
                break;
        }
    }
}

/* The room that the blocks of a stretch take, if each has this overhead. 0 if one is huge. */
static uint64_t room_taken(size_t at, size_t count, uint64_t overhead)
{
    uint64_t room = 0;
    for (const struct call *call = best->calls + at; call < best->calls + at + count; call++) {
        uint64_t size = call->op == OP_CALLOC ? call->size * call->extra : call->size;
        if (creates_block(call) && size > HUGE_SIZE)
            return 0;
        room += creates_block(call) ? (size + 7) / 8 * 8 + overhead : 0;
    }
    return room;
}

/* Many calls that only use up a chunk can be one. */
static void fold_stretches(void)
{
    for (size_t count = best->length - 1; count > 1 + best->length / MEDIUM_TRACE; count /= 2)
        for (size_t at = 0; at + count < best->length && has_time_to_shrink(); at += count)
            for (uint64_t overhead = 0; overhead <= 16 && at + count < best->length;
                 overhead += 8) {
                uint64_t room = room_taken(at, count, overhead);
                if (room <= overhead || !creates_block(&best->calls[at]))
                    break;
                struct trace *trace = draft();
                trace->calls[at] = (struct call){
                    .op = OP_MALLOC, .size = room - overhead, .block = best->calls[at].block};
                erase(trace, at + 1, count - 1);
                keep_draft();
            }
}

static void erase_pairs(void)
{
    for (size_t second = best->length; second-- > 1;)
        for (size_t first = second; first-- > 0 && second < best->length;) {
            struct trace *trace = draft();
            erase(trace, second, 1);
            erase(trace, first, 1);
            keep_draft();
        }
}

/* A block's pattern depends on its call's number. Where stale bytes matter, that pins every call. */
static void erase_with_plain_contents(void)
{
    static const uint8_t fills[] = {0xFF, 0x00, 0x01, 0x02, 0x55};
    for (size_t i = 0; i < sizeof fills && !best->environment.plain_contents; i++) {
        struct environment *environment = &draft()->environment;
        environment->plain_contents = true;
        environment->contents = fills[i];
        if (keep_draft())
            erase_parts(MEDIUM_TRACE);
    }
}

/* Where the heap must be full, no call can go, until one block takes whatever room is left. */
static void erase_with_one_filler(void)
{
    struct trace before = {0};
    trace_copy(&before, best);
    for (size_t at = before.length - 1, tries = 0;
         at-- > 0 && tries < TINY_TRACE && at + MEDIUM_TRACE > before.length;) {
        if (before.calls[at].op != OP_MALLOC)
            continue;
        draft()->calls[at].op = OP_LARGEST;
        if (!keep_draft())
            continue;
        tries++;
        erase_parts(MEDIUM_TRACE);
        expand_probes();
        erase_parts(MEDIUM_TRACE);
        if (best->length < before.length)
            break;
        trace_copy(best, &before);
    }
    trace_destroy(&before);
}

static void descend(void)
{
    size_t before;
    do {
        before = improvements;
        erase_stretches();
        simplify_environment();
        simplify_calls();
        if (improvements == before || best->length <= MEDIUM_TRACE)
            simplify_numbers();
        if (improvements == before && best->length <= MEDIUM_TRACE)
            fold_fillers();
        if (improvements == before && best->length <= SHORT_TRACE)
            erase_pairs();
    } while (improvements != before);
}

/* These first make the trace less plain, so they are not part of the descent, which must end. */
static void take_detours(void)
{
    if (best->length > TINY_TRACE)
        fold_stretches();
    if (best->length > TINY_TRACE)
        erase_with_plain_contents();
    if (best->length > TINY_TRACE && !best->environment.repeat)
        erase_with_one_filler();
}

void shrink(struct trace *trace, const struct cause *cause, double seconds)
{
    begin_drafting(trace, cause, seconds);
    /* First, or later rounds would stand in for the calls that are erased. */
    draft()->environment.repeat = false;
    if (best->environment.repeat)
        keep_draft();
    /* Where every call of a long trace is needed, trying each would take all the time. */
    erase_parts(MEDIUM_TRACE);
    simplify_environment();
    if (best->length > SHORT_TRACE)
        take_detours();
    descend();
    size_t before = improvements;
    take_detours();
    if (improvements != before)
        descend();
}

void renumber(struct trace *trace)
{
    uint32_t *numbers = calloc(trace->blocks + 1, sizeof *numbers);
    if (numbers == NULL)
        err(2, "shrinking");
    drop_orphans(trace);
    trace->blocks = 0;
    for (struct call *call = trace->calls; call < trace->calls + trace->length; call++) {
        if (creates_block(call))
            numbers[call->block] = trace->blocks++;
        call->block = creates_block(call) || uses_block(call) ? numbers[call->block] : 0;
    }
    trace->blocks += trace->blocks == 0;
    free(numbers);
}
