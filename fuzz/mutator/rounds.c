#include "mutator/rounds.h"

#include "target/target.h"

enum { FEW_CALLS = 6, LARGE_BITS = 16, CALLS_GROUP = 1 };

static void append_repeated(struct trace *round, uint64_t passes, struct call line)
{
    trace_append(round, (struct call){.op = OP_LOOP, .size = passes});
    trace_append(round, line);
    trace_append(round, (struct call){.op = OP_END});
}

/* Each of the threads ends, perhaps with a call that comes after its destructors. */
static void append_exits(struct random *random, struct trace *round, struct call request,
                         uint32_t threads)
{
    for (request.thread = 1; request.thread < threads; request.thread++) {
        request.block = round->blocks;
        if (one_in(random, 3)) {
            trace_append(round, (struct call){.op = OP_DESTRUCTORS, .thread = request.thread});
            trace_append(round, request);
            if (one_in(random, 2))
                trace_append(
                    round,
                    (struct call){.op = OP_FREE, .thread = request.thread, .block = request.block});
        }
        trace_append(round, (struct call){.op = OP_EXIT, .thread = request.thread});
    }
}

/* One thread or many make blocks, and others free them. That fills a page, or overflows a cache of
   blocks or of ended threads. */
static void make_crowd(struct random *random, struct trace *round, struct call request)
{
    uint8_t others = (uint8_t)(one_in(random, 2) ? profile.machine.threads - 1
                                                 : 1 + below(random, profile.machine.threads - 1));
    struct call crowd = {.thread = 1, .thread_spread = others - 1, .group = CALLS_GROUP};
    bool has_producer = one_in(random, 2);
    request.group = CALLS_GROUP;
    request.thread = has_producer ? 0 : crowd.thread;
    request.thread_spread = has_producer ? 0 : crowd.thread_spread;
    append_repeated(round, has_producer ? of_magnitude(random, 2, 8) : others, request);
    crowd.op = OP_FREE;
    crowd.pick = PICK_EVERY;
    if (has_producer || one_in(random, 2))
        trace_append(round, crowd);
    crowd.op = OP_EXIT;
    /* Threads need not end in the order in which they began. */
    if (!has_producer && one_in(random, 2)) {
        struct call later = crowd;
        later.thread += below(random, others);
        later.thread_spread = others - later.thread;
        append_repeated(round, later.thread_spread + 1U, later);
    }
    if (!has_producer || one_in(random, 2))
        append_repeated(round, others, crowd);
}

/* Threads lose memory where they pass blocks on, end, or meet in one call. A few lines of a long
   input seldom do that. */
static void make_handover(struct random *random, struct trace *round, struct call request)
{
    uint32_t threads = 2 + below(random, profile.machine.threads < 3 ? 1 : 2), freed = 0;
    bool has_pauses = profile.machine.may_pause && !one_in(random, 4);
    bool has_producer = one_in(random, 2);
    for (size_t lines = 2 + below(random, FEW_CALLS - 1); lines > 0; lines--) {
        struct call call = request;
        call.block = round->blocks;
        bool frees = freed < round->blocks &&
                     (has_producer ? lines <= round->blocks - freed : one_in(random, 2));
        if (frees)
            call = (struct call){.op = OP_FREE, .block = freed++};
        call.thread = (uint8_t)(!has_producer ? below(random, threads)
                                : frees       ? 1 + below(random, threads - 1)
                                              : 0);
        if (has_pauses && one_in(random, 2))
            call.pause = (uint16_t)of_magnitude(random, 0, one_in(random, 4) ? 6 : 3);
        trace_append(round, call);
    }
    if (one_in(random, has_pauses ? 8 : 2))
        append_exits(random, round, request, threads);
}

/* The larger of two, since a page holds fewer of it. */
static struct call any_request(struct random *random, const struct trace *trace)
{
    struct call chosen = {.op = OP_MALLOC, .size = 1};
    for (size_t tries = 0, found = 0; tries < 16 && found < 2 && trace->length > 0; tries++) {
        const struct call *call = &trace->calls[below(random, (uint32_t)trace->length)];
        if (has_trait(call->op, REQUESTS) && !uses_block(call) && !is_huge(call)) {
            found++;
            chosen = call->size > chosen.size ? *call : chosen;
        }
    }
    return (struct call){chosen.size, chosen.extra, .op = chosen.op, .third = chosen.third};
}

static void copy_some_lines(struct random *random, struct trace *round, const struct trace *source)
{
    size_t length = (size_t)of_magnitude(random, 0, one_in(random, 4) ? 8 : 3);
    length = length < source->length ? length : source->length;
    size_t first = below(random, (uint32_t)(source->length - length + 1));
    for (size_t i = first; i < first + length; i++)
        trace_append(round, source->calls[i]);
}

/* Every way to make a block, to resize it and to end it, at any size. */
static void make_lifetimes(struct random *random, struct trace *round)
{
    static struct live_list live;
    struct style style = wide_style(random);
    live.first = live.end = 0;
    style.extreme_share = 0;
    for (uint64_t lines = of_magnitude(random, 0, 5); lines > 0; lines--) {
        struct call call = any_call(random, &style, round, &live);
        if (has_trait(call.op, REQUESTS) && one_in(random, uses_block(&call) ? 4 : 16))
            call.size =
                uses_block(&call) || one_in(random, 4) ? 0 : of_magnitude(random, LARGE_BITS, 29);
        else if (has_trait(call.op, REQUESTS) && one_in(random, 2))
            call.size >>= 8;
        trace_append(round, call);
    }
}

/* The paths that handle a refusal, and the other ways to end a round. */
static void add_twists(struct random *random, struct trace *round)
{
    bool refuses = target_has(OP_REFUSE) && one_in(random, 4);
    for (size_t count = refuses ? 1 + round->length / 4 : 0; count > 0; count--) {
        size_t at = below(random, (uint32_t)round->length);
        trace_open_gap(round, at, 1);
        round->calls[at] =
            (struct call){.op = OP_REFUSE, .size = 1 + below(random, 2), .extra = below(random, 3)};
    }
    enum op ending = one_in(random, 2) ? OP_REWIND : OP_RESET;
    if (target_has(ending) && !one_in(random, 3))
        trace_append(round, (struct call){.op = ending});
}

void make_round(struct random *random, struct trace *round, const struct trace *source)
{
    struct environment *environment = &round->environment;
    *environment = source->environment;
    environment->repeat = true;
    /* Every round must make the same calls. */
    environment->any_thread = environment->seeks_aba = false;
    environment->map_align = 0; /* placing thousands of those is slow */
    environment->pool_size = one_in(random, 2) ? 0 : environment->pool_size;
    round->length = round->blocks = 0;
    uint32_t choice = below(random, 8);
    if (has_threads() && choice > 0)
        (choice < 3 ? make_crowd : make_handover)(random, round, any_request(random, source));
    else if (choice < 4)
        copy_some_lines(random, round, source);
    else if (choice < 7)
        make_lifetimes(random, round);
    else {
        struct call request = any_request(random, source);
        request.group = CALLS_GROUP;
        append_repeated(round, of_magnitude(random, 2, 9), request);
    }
    add_twists(random, round);
}
