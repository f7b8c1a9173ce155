/* A few calls of an input, to be repeated in the search for lost memory. */
#ifndef PROGRAMS_ENGINE_EXCERPT_H
#define PROGRAMS_ENGINE_EXCERPT_H

#include "base/random.h"
#include "mutator/mutate.h"
#include "programs/engine/unconfirmed.h"
#include "target/target.h"
#include "trace/raw.h"

enum { SHORT_EXCERPT = 6, EXCERPT_ONE_IN = 8, LARGE_BITS = 16 };

static inline bool wants_excerpts(void)
{
    return !(profile.allowed_kinds >> KIND_LOST_MEMORY & 1);
}

/* Each thread of the excerpt ends, perhaps with a call that comes after its destructors. */
static inline void append_exits(struct random *random, struct trace *excerpt, struct call request,
                                uint32_t threads)
{
    for (uint32_t rest = threads & ~1U; rest != 0; rest &= rest - 1) {
        request.thread = (uint8_t)__builtin_ctz(rest);
        request.block = excerpt->blocks;
        if (one_in(random, 3)) {
            trace_append(excerpt, (struct call){.op = OP_DESTRUCTORS, .thread = request.thread});
            trace_append(excerpt, request);
            if (one_in(random, 2))
                trace_append(
                    excerpt,
                    (struct call){.op = OP_FREE, .thread = request.thread, .block = request.block});
        }
        trace_append(excerpt, (struct call){.op = OP_EXIT, .thread = request.thread});
    }
}

/* Threads lose memory where they pass blocks on, end, or meet in one call. A few lines of a long
   input seldom do that, so these are made up, around one of its requests. */
static inline void make_handover(struct random *random, struct trace *excerpt, struct call request)
{
    uint32_t count = 2 + below(random, profile.machine.threads < 3 ? 1 : 2), freed = 0, threads = 0;
    bool has_pauses = profile.machine.may_pause && !one_in(random, 3);
    bool has_producer = one_in(random, 2);
    /* A burst fills more than one page, or overflows a cache. */
    bool is_burst = has_producer && !has_pauses && one_in(random, 2);
    request.pause = 0;
    for (size_t lines = is_burst ? of_magnitude(random, 3, 9)
                                 : 2 + below(random, SHORT_EXCERPT - 1);
         lines > 0; lines--) {
        struct call call = request;
        call.block = excerpt->blocks;
        bool frees = freed < excerpt->blocks &&
                     (has_producer ? lines <= excerpt->blocks - freed : one_in(random, 2));
        if (frees)
            call = (struct call){.op = OP_FREE, .block = freed++};
        call.thread = (uint8_t)(!has_producer ? below(random, count)
                                : frees       ? 1 + below(random, count - 1)
                                              : 0);
        if (has_pauses && one_in(random, 2))
            call.pause = (uint16_t)of_magnitude(random, 0, one_in(random, 4) ? 6 : 3);
        threads |= 1U << call.thread;
        trace_append(excerpt, call);
    }
    if (one_in(random, has_pauses ? 8 : 2))
        append_exits(random, excerpt, request, threads);
}

/* The larger of two requests, since a page holds fewer of it. NULL if there is none. */
static inline const struct call *any_request(struct random *random, const struct trace *trace)
{
    const struct call *chosen = NULL;
    for (size_t tries = 0, found = 0; tries < 16 && found < 2 && trace->length > 0; tries++) {
        const struct call *call = &trace->calls[below(random, (uint32_t)trace->length)];
        if (has_trait(call->op, ALLOCATES) && !uses_block(call) && !is_huge(call)) {
            found++;
            chosen = chosen == NULL || call->size > chosen->size ? call : chosen;
        }
    }
    return chosen;
}

/* Mostly a few calls, which make rounds quick. Or one call many times, which overflows a cache. */
static inline void take_excerpt(struct random *random, struct trace *excerpt,
                                const struct trace *trace)
{
    size_t length = (size_t)of_magnitude(random, 0, one_in(random, 4) ? 8 : 3);
    bool one_call = length > SHORT_EXCERPT && one_in(random, 2) && trace->length > 0;
    length = length < trace->length || one_call ? length : trace->length;
    size_t first = below(random, (uint32_t)(one_call ? trace->length : trace->length - length + 1));
    excerpt->environment = trace->environment;
    excerpt->environment.repeat = true;
    /* Every round must make the same calls. */
    excerpt->environment.stand_ins = excerpt->environment.seeks_aba = false;
    excerpt->environment.map_align = 0; /* placing thousands of those is slow */
    if (!one_in(random, 8))
        excerpt->environment.pool_size = 0;
    excerpt->length = excerpt->blocks = 0;
    const struct call *request =
        has_threads() && !one_call && !one_in(random, 8) ? any_request(random, trace) : NULL;
    if (request != NULL) {
        make_handover(random, excerpt, *request);
        return;
    }
    for (size_t i = 0; i < length; i++)
        trace_append(excerpt, trace->calls[one_call ? first : first + i]);
    /* Large blocks often have a path of their own, and few inputs have any. */
    if (length > 0 && length <= SHORT_EXCERPT && has_trait(excerpt->calls->op, REQUESTS) &&
        one_in(random, 8))
        excerpt->calls->size = of_magnitude(random, LARGE_BITS, 24);
}

/* A campaign repeats excerpts between its inputs. An engine on its own saves only the input at
   hand, so there an excerpt must be an input. */
static inline size_t mutant_or_excerpt(struct input input, struct input donor, uint8_t *out,
                                       size_t capacity, uint64_t seed)
{
    static struct trace mutant, excerpt;
    struct random random = {seed};
    size_t size = mutate(input, donor, out, capacity, seed);
    if (!stands_alone() || !wants_excerpts() || !one_in(&random, EXCERPT_ONE_IN))
        return size;
    raw_decode(&mutant, out, size);
    mutant.environment.whole_pool = true;
    if (one_in(&random, 4))
        return raw_encode(&mutant, out, capacity);
    mutant.environment.whole_pool = false;
    take_excerpt(&random, &excerpt, &mutant);
    return raw_encode(&excerpt, out, capacity);
}

#endif
