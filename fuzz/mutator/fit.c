#include "mutator/fit.h"

#include "base/bytes.h"
#include "base/work.h"
#include "target/target.h"
#include "trace/raw.h"

#define MOST_TOUCHED 0x1.4p27 /* bytes, which must be resident */
#define NEVER_GRANTED (UINT64_C(1) << 35)

enum {
    MOST_LIVE = 1 << 19,
    TOUCHED_OF_A_BLOCK = 8 << 10, /* at most, unless the allocator clears or copies it */
    BLOCK_OVERHEAD = 16,
    WORK_IN_TARGET = 32,
    LARGE_BLOCK = 128 << 10, /* it likely has a mapping of its own */
    LARGEST_COPIED = 64 << 20,
    PROBE_CALLS = 256,
};

static double at_most(double value, double most)
{
    return value < most ? value : most;
}

/* To fill or clear it. Of a very large range, only the start is kept resident. */
static double cost_of_memory(double size)
{
    return at_most(size, LARGEST_COPIED) / BYTES_PER_WORK;
}

double cost_of_call(const struct call *call, double bytes)
{
    bool is_copied = (call->op == OP_CALLOC) | (int)has_trait(call->op, TAKES_BLOCK);
    bool is_quick =
        call->group != 0 && !has_threads() && (call->op == OP_MALLOC || call->op == OP_FREE);
    double cost = (is_quick ? WORK_PER_QUICK_LINE : WORK_PER_LINE) + WORK_IN_TARGET;
    cost += has_threads() ? WORK_PER_THREAD_SWITCH : 0;
    cost += at_most(bytes, is_copied ? LARGEST_COPIED : 2048) * (is_quick ? 1 : 2) / BYTES_PER_WORK;
    cost += bytes > LARGE_BLOCK ? 6 * WORK_PER_SYSTEM_CALL : 0;
    if (call->op == OP_REGION)
        return cost + cost_of_memory((double)call->size);
    return has_trait(call->op, FILLS_HEAP) ? PROBE_CALLS * cost : cost;
}

/* Where nothing may be refused, a trace must not run out. */
static double most_live_bytes(void)
{
    if (!may_use(STIMULUS_REFUSAL) && has_memory(MEMORY_SOURCE))
        return is_lab() ? (double)profile.lab_heap_limit / 4 : 0x1p27;
    return sizeof(void *) == 8 ? 0x1.8p34 : 0x1p28;
}

double most_blocks_of(double size)
{
    double touched = MOST_TOUCHED / (at_most(size, TOUCHED_OF_A_BLOCK) + BLOCK_OVERHEAD);
    return at_most(at_most(MOST_LIVE, touched), most_live_bytes() / (size + BLOCK_OVERHEAD));
}

static uint64_t largest_served(const struct environment *environment)
{
    uint64_t pool = has_memory(MEMORY_POOL) ? environment->pool_size : 0;
    bool is_limited = environment->limit != 0 && may_use(STIMULUS_REFUSAL);
    if (!has_memory(MEMORY_SOURCE))
        return pool != 0 ? pool : HUGE_SIZE;
    return pool + (is_limited ? environment->limit : NEVER_GRANTED);
}

/* The part that it plans to take of the memory that a trace may have. */
static double fullness_of(struct forecast planned)
{
    return planned.most_live / most_blocks_of(planned.most_bytes / (planned.most_live + 1));
}

/* Those that take the most work, or else the most memory. False if there are none. */
static bool halve_loops(struct trace *trace, uint64_t largest, bool by_work)
{
    static double weights[RAW_MAX_CALLS];
    double most = 0;
    size_t length = trace->length < RAW_MAX_CALLS ? trace->length : RAW_MAX_CALLS;
    for (size_t i = 0; i < length; i++) {
        weights[i] = 0;
        if (trace->calls[i].op != OP_LOOP || trace->calls[i].size <= 1)
            continue;
        struct trace loop = {.calls = trace->calls + i, .length = end_of_statement(trace, i) - i};
        struct forecast planned = forecast_of(&loop, largest, cost_of_call);
        weights[i] = by_work ? planned.cost : fullness_of(planned);
        most = weights[i] > most ? weights[i] : most;
    }
    for (size_t i = 0; i < length; i++)
        if (weights[i] > most / 4)
            trace->calls[i].size -= trace->calls[i].size / 2;
    return most > 0;
}

bool fit_to_aim(struct trace *trace, double aim)
{
    const struct environment *environment = &trace->environment;
    uint64_t largest = largest_served(environment);
    for (;;) {
        struct forecast planned = forecast_of(trace, largest, cost_of_call);
        double grown = has_memory(MEMORY_SOURCE) ? at_most(planned.most_bytes, (double)largest) : 0;
        double pool = has_memory(MEMORY_POOL) ? (double)environment->pool_size : 0;
        double memory = environment->repeat ? cost_of_memory(pool) : cost_of_memory(grown + pool);
        if (planned.cost <= aim && fullness_of(planned) <= 1)
            return planned.cost + memory <= aim || (!is_plain_trace(trace) && memory <= aim);
        if (!halve_loops(trace, largest, fullness_of(planned) <= 1))
            return planned.cost + memory <= aim;
    }
}

void make_room(struct random *random, struct trace *trace)
{
    struct environment *environment = &trace->environment;
    struct forecast planned =
        forecast_of(trace, is_plain_trace(trace) ? 16 << 10 : NEVER_GRANTED, NULL);
    double needed = planned.most_bytes + planned.most_live * BLOCK_OVERHEAD;
    uint64_t room = (uint64_t)at_most(needed / 8 * (5 + below(random, 12)), NEVER_GRANTED);
    if ((environment->pool_size != 0 ? environment->pool_size : MIB) < room / 2)
        environment->pool_size += room;
    if (environment->limit != 0 && environment->limit < room / 2)
        environment->limit += room;
}
