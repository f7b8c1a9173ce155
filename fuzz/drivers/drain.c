#include "drivers/drain.h"

enum {
    HOUR_MILLISECONDS = 3600 * 1000,
    MOST_DRAINED = 1 << 20,
    FINE_STEPS = 16, /* each takes off this part of the size, so a block nearly fills its class */
    LEAST_STEP = 8,
};

bool stop_growth(struct run *run)
{
    bool may_refuse = may_use(STIMULUS_REFUSAL) && !profile.stops_when_full;
    run->verdict.is_probing = true;
    add_line(run, (struct call){.op = OP_WAIT, .size = HOUR_MILLISECONDS});
    if (may_refuse)
        add_line(run, (struct call){.op = OP_REFUSE, .size = UINT64_MAX});
    return may_refuse || !has_memory(MEMORY_SOURCE);
}

/* The most that one line of the trace asks for, with its alignment. */
static uint64_t largest_request(const struct trace *trace, uint64_t served)
{
    uint64_t largest = 0;
    FOR_EACH_CALL(call, trace) {
        uint64_t size = (call->size + call->size_spread) * count_of(call) +
                        (has_trait(call->op, ALIGNS) ? call->extra : 0);
        largest = size > largest && size <= served ? size : largest;
    }
    return largest;
}

/* Until the call fails, or the heap grows where nothing may be refused. `held` is left as it was
   before that growth, so that the last one does not count as lost. */
static void drain_on_thread(struct run *run, struct drained *drained, struct call call)
{
    for (bool has_grown = false; !has_grown && drained->blocks < MOST_DRAINED;) {
        size_t before = memory_held(&run->model);
        call.block = new_variable(&run->model);
        bool is_served = add_line(run, call);
        has_grown = memory_held(&run->model) > before;
        drained->held = (int64_t)(has_grown ? before : memory_held(&run->model));
        if (!is_served)
            return;
        drained->blocks++;
        drained->bytes += (int64_t)block_in(&run->model, call.block)->usable;
    }
}

static void drain_call(struct run *run, struct drained *drained, struct call call, uint64_t threads)
{
    for (; threads != 0; threads &= threads - 1) {
        call.thread = (uint8_t)__builtin_ctzll(threads);
        drain_on_thread(run, drained, call);
    }
}

static uint64_t threads_of(const struct trace *trace)
{
    uint64_t threads = 1;
    FOR_EACH_CALL(call, trace)
        for (unsigned i = 0; i <= call->thread_spread; i++)
            threads |= UINT64_C(1) << (call->thread + i) % profile.machine.threads;
    return threads;
}

struct drained drain_heap(struct run *run, const struct trace *trace)
{
    struct drained drained = {0};
    uint64_t threads = threads_of(trace), held = memory_held(&run->model);
    uint64_t largest = largest_request(trace, held);
    int64_t in_large = 0;
    bool is_refused = stop_growth(run);
    sample_blocks(run, true);
    run->model.patterned_whole = 0; /* writing to these blocks would cost a page fault each */
    /* A target that may grow is asked for few sizes, since each brings it more to drain. */
    for (uint64_t size = is_refused ? held : largest; size > LEAST_STEP;) {
        drain_call(run, &drained, (struct call){.op = OP_MALLOC, .size = size}, threads);
        in_large = size > 2 * largest ? drained.bytes : in_large;
        size = is_refused ? (size - 1 - size / FINE_STEPS) / LEAST_STEP * LEAST_STEP : size / 4;
    }
    /* A cache may give its blocks to nothing but the calls that they came from. */
    FOR_EACH_CALL(line, trace) {
        struct call call = {line->size, line->extra, .op = line->op, .third = line->third};
        if (has_trait(call.op, TAKES_BLOCK))
            call = (struct call){.op = OP_MALLOC, .size = bytes_asked(line)};
        if (has_trait(line->op, REQUESTS) && bytes_asked(line) <= held)
            drain_call(run, &drained, call, threads);
    }
    drain_call(run, &drained, (struct call){.op = OP_MALLOC, .size = 1}, threads);
    sample_blocks(run, false);
    drained.in_pieces = drained.bytes - in_large;
    drained.is_complete = !run->unroller.has_stopped && drained.blocks < MOST_DRAINED;
    return drained;
}
