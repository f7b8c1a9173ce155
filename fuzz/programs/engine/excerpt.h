/* A few calls of an input, to be repeated in the search for lost memory. */
#ifndef PROGRAMS_ENGINE_EXCERPT_H
#define PROGRAMS_ENGINE_EXCERPT_H

#include "base/random.h"
#include "mutator/mutate.h"
#include "programs/engine/unconfirmed.h"
#include "target/target.h"
#include "trace/raw.h"

enum { SHORT_EXCERPT = 6, EXCERPT_ONE_IN = 8 };

static inline bool wants_excerpts(void)
{
    return !(profile.allowed_kinds >> KIND_LOST_MEMORY & 1);
}

/* Threads lose memory where they pass blocks on, end, or meet in one call. A few lines of a long
   input seldom do that, so these are made up, around one of its requests. */
static inline void make_handover(struct random *random, struct trace *excerpt, struct call request)
{
    uint32_t threads = 2 + below(random, profile.machine.threads - 1), freed = 0;
    bool has_pauses = profile.machine.may_pause && !one_in(random, 3),
         threads_end = !has_pauses || one_in(random, 4);
    for (size_t lines = 3 + below(random, SHORT_EXCERPT - 2); lines > 0; lines--) {
        struct call call = request;
        call.block = excerpt->blocks;
        if (threads_end && one_in(random, 3))
            call = (struct call){.op = one_in(random, 3) ? OP_DESTRUCTORS : OP_EXIT};
        else if (freed < excerpt->blocks && one_in(random, 2))
            call = (struct call){.op = OP_FREE, .block = freed++};
        /* A thread's destructors matter only after it has made a call. */
        call.thread =
            excerpt->length > 0 && one_in(random, 3)
                ? excerpt->calls[below(random, (uint32_t)excerpt->length)].thread
                : (uint8_t)((threads_end + below(random, threads)) % profile.machine.threads);
        call.pause = has_pauses && one_in(random, 2)
                         ? (uint16_t)of_magnitude(random, 0, one_in(random, 4) ? 6 : 3)
                         : 0;
        trace_append(excerpt, call);
    }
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
    excerpt->environment.stand_ins = false; /* every round must make the same calls */
    if (!one_in(random, 8))
        excerpt->environment.pool_size = 0;
    excerpt->length = excerpt->blocks = 0;
    if (has_threads() && length > 0 && has_trait(trace->calls[first].op, ALLOCATES) &&
        !uses_block(&trace->calls[first]) && !one_in(random, 8)) {
        make_handover(random, excerpt, trace->calls[first]);
        return;
    }
    for (size_t i = 0; i < length; i++)
        trace_append(excerpt, trace->calls[one_call ? first : first + i]);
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
