#include "mutator/balance.h"

#include "target/target.h"

#define NO_LIMIT (UINT64_C(1) << 35)
#define FILLED_WHOLE (UINT64_C(1) << 20)
#define ORDINARY_SIZE (UINT64_C(16) << 10)

enum {
    WEIGHT_PER_INPUT = 32 << 10,
    WEIGHT_PER_CALL = 128,
    FILLING_IS_FASTER_BY = 8,
    RAREST = 128,
    LONG_TRACE = 64,
    BLOCK_OVERHEAD = 16,
};

/* The operations come in random order, so a branch on them costs more than this. */
static uint64_t only_if(bool condition, uint64_t value)
{
    return value & -(uint64_t)condition;
}

/* Of the allocator or of the system, since a region is filled too. */
static uint64_t bytes_moved(const struct call *call)
{
    return bytes_asked(call) +
           only_if((call->op == OP_REGION) | (call->op == OP_EXHAUST), call->size);
}

/* A long trace in a tiny heap is NULL after NULL. The heap should run out, but late. */
static void make_room(struct random *random, struct trace *trace)
{
    struct environment *environment = &trace->environment;
    uint64_t asked = 0;
    size_t blocks = 0, live = 0, most_live = 0;
    for (const struct call *call = trace->calls; call < trace->calls + trace->length; call++) {
        bool counts = (int)creates_block(call) & (bytes_asked(call) <= ORDINARY_SIZE);
        asked += only_if(counts, bytes_asked(call) + BLOCK_OVERHEAD);
        blocks += counts;
        live += counts - ((int)has_trait(call->op, ENDS_BLOCK) & (live > 0));
        most_live = live > most_live ? live : most_live;
    }
    uint64_t room = asked / (blocks + 1) * most_live / 8 * (5 + below(random, 8));
    if (environment->pool_size != 0 && environment->pool_size < room / 2)
        environment->pool_size += room;
    if (environment->limit != 0 && environment->limit < room / 2)
        environment->limit += room;
}

/* Only the ends of a larger grant are filled, but its pages must be mapped afresh. */
static uint64_t filled(uint64_t size)
{
    return size < FILLED_WHOLE ? size : 8 * FILLED_WHOLE;
}

/* Roughly the bytes that the target will clear, copy or be granted. */
static uint64_t weight(const struct trace *trace)
{
    const struct environment *environment = &trace->environment;
    uint64_t pool = has_memory(MEMORY_POOL) ? environment->pool_size : 0;
    uint64_t source =
        environment->limit != 0 && may_use(STIMULUS_REFUSAL) ? environment->limit : NO_LIMIT;
    uint64_t capacity =
        has_memory(MEMORY_POOL) && !has_memory(MEMORY_SOURCE) ? pool : pool + source;
    uint64_t worked = 0, asked = 0;
    for (const struct call *call = trace->calls; call < trace->calls + trace->length; call++) {
        uint64_t size = only_if(bytes_moved(call) <= capacity, bytes_moved(call));
        worked += only_if((call->op == OP_CALLOC) | (int)has_trait(call->op, TAKES_BLOCK), size);
        asked += call->op == OP_EXHAUST   ? size * 256
                 : call->op == OP_LARGEST ? HUGE_SIZE
                                          : filled(size);
    }
    return worked + (filled(pool) + (asked < capacity ? asked : capacity)) / FILLING_IS_FASTER_BY;
}

/* A heavy input takes as long as many light ones, so it runs that much more rarely. */
bool balance(struct random *random, struct trace *trace)
{
    if (trace->length > LONG_TRACE && !one_in(random, 8))
        make_room(random, trace);
    uint64_t excess =
        weight(trace) / (WEIGHT_PER_INPUT + WEIGHT_PER_CALL * (uint64_t)trace->length);
    return one_in(random, 1 + (uint32_t)(excess < RAREST ? excess : RAREST));
}
