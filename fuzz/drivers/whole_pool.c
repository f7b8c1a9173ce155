/* A heap of fixed size shows even a single loss, beside a control run on a fresh one. */
#include "drivers/drain.h"

#include "run/budget.h"
#include "run/probes.h"

enum { SMALLEST_WHOLE = 4096, MOST_PIECES = 64, LARGEST_HEADER = 256, FILLERS = 8, ORDERS = 3 };
enum { FEW_ONE_IN = 8 }; /* of the pool, with a page for each block */

struct pool_check {
    struct run *run;
    const struct trace *trace;
    size_t whole; /* the largest block of a fresh heap */
};

static bool start_again(struct run *run)
{
    return restart_target(run, 0, run->system.pieces.pool_size) && stop_growth(run);
}

static bool allocate(struct run *run, size_t size)
{
    return add_line(
        run, (struct call){.op = OP_MALLOC, .block = new_variable(&run->model), .size = size});
}

static size_t largest_block(struct run *run, size_t most)
{
    return search_largest(run, new_variable(&run->model), NULL, most);
}

/* What each further block costs. It is asked for in a size that leaves no padding. */
static size_t header_size(const struct pool_check *check)
{
    size_t size = LARGEST_HEADER + check->whole % LARGEST_HEADER;
    if (!start_again(check->run) || !allocate(check->run, size))
        return LARGEST_HEADER;
    size_t rest = size + largest_block(check->run, check->whole);
    return rest >= check->whole                   ? 0
           : check->whole - rest < LARGEST_HEADER ? check->whole - rest
                                                  : LARGEST_HEADER;
}

/* The control run: whether the whole pool comes back when these sizes are freed in plain orders. It
   does not if the heap never merges, or keeps a cache or table for them. */
static bool plain_orders_restore(const struct pool_check *check)
{
    struct run *run = check->run;
    for (uint64_t order = 0; order < ORDERS; order++) {
        if (!start_again(run))
            return false;
        FOR_EACH_CALL(call, check->trace)
            if (has_trait(call->op, REQUESTS) && !is_huge(call))
                allocate(run, (size_t)bytes_asked(call));
        for (size_t i = 0; i <= FILLERS; i++)
            allocate(run, check->whole / FILLERS);
        add_line(run, (struct call){.op = OP_FREE_ALL, .extra = order});
        if (!allocate(run, check->whole))
            return false;
    }
    return true;
}

/* A few small blocks have cost most of the pool, even for the sizes that they had. No cache, no
   quarantine and no lack of merging explains that, so it needs no control. */
static bool loses_most(const struct pool_check *check)
{
    struct run *run = check->run;
    uint64_t asked = 0;
    FOR_EACH_CALL(call, check->trace) {
        if (is_huge(call) || has_trait(call->op, FILLS_HEAP))
            return false;
        if (has_trait(call->op, REQUESTS))
            asked +=
                bytes_asked(call) + (has_trait(call->op, ALIGNS) ? call->extra : 0) + PAGE_BYTES;
    }
    if (asked > check->whole / FEW_ONE_IN ||
        !restart_target(run, check->trace->blocks, run->system.pieces.pool_size))
        return false;
    run_statements(run, check->trace);
    add_line(run, (struct call){.op = OP_FREE_ALL});
    add_line(run, (struct call){.op = OP_TRIM});
    struct drained drained = drain_heap(run, check->trace);
    return drained.is_complete &&
           drained.bytes + drained.blocks * LARGEST_HEADER < (int64_t)check->whole / 2;
}

/* Tells how much of a fresh pool can be filled, and notes a large part that no block reaches. */
static void fill_fresh_pool(struct run *run, const struct trace *trace, struct bytes pool)
{
    struct drained drained = drain_heap(run, trace);
    uintptr_t end = pool.start;
    struct bytes unused = NO_BYTES;
    for (const struct block *b = block_after(&run->model, NULL); b != NULL;
         b = block_after(&run->model, b)) {
        if (b->address - pool.start >= pool.size)
            return;
        unused = b->address - end > unused.size ? (struct bytes){end, b->address - end} : unused;
        end = b->address + b->usable;
    }
    if (!drained.is_complete || drained.blocks == 0)
        return;
    size_t tail = pool.start + pool.size - end;
    unused = tail > unused.size ? (struct bytes){end, tail} : unused;
    run->outcome->pool_filled = (unsigned)(1000 * drained.bytes / (int64_t)pool.size);
    context.phase = REPEATING;
    if (unused.size >= SMALLEST_WHOLE && unused.size > pool.size / 8 * 3)
        note(&run->verdict, RULE_UNUSED_POOL, unused,
             "when every size fails, no block lies in the %zu bytes at %s, of %zu", unused.size,
             describe_address(&run->system, unused.start), pool.size);
}

void run_to_whole_pool(struct run *run, const struct trace *trace)
{
    struct bytes pool = run->system.pieces.first_pool;
    size_t grants = run->system.grants.counts.grants, pieces = 0, bytes = 0;
    pool = pool.size != 0 ? pool : run->system.statics.heap;
    run->needed_traits = REPEATED;
    start_budget(run, FULL_BUDGET * (is_screening(run) ? 2 : 256), 0);
    run_statements(run, trace);
    add_line(run, (struct call){.op = OP_FREE_ALL});
    run->is_summarised = true;
    if (has_threads() || pool.size > HUGE_SIZE || run->system.grants.counts.grants != grants ||
        run->model.blocks_were_dropped || run->model.was_freed_by_realloc || !stop_growth(run))
        return;
    if (trace->length == 0)
        fill_fresh_pool(run, trace, pool);
    if (trace->length == 0 || !target_has(OP_FREE) || !is_plain_trace(trace))
        return;

    add_line(run, (struct call){.op = OP_TRIM});
    size_t first = largest_block(run, pool.size);
    for (size_t size = first; size > 0 && pieces < MOST_PIECES && allocate(run, size);
         size = largest_block(run, size)) {
        pieces++;
        bytes += size;
    }
    struct pool_check check = {run, trace, start_again(run) ? largest_block(run, pool.size) : 0};
    if (pieces == MOST_PIECES || first >= check.whole || check.whole < SMALLEST_WHOLE)
        return;
    bytes += pieces > 1 ? (pieces - 1) * header_size(&check) : 0;
    bool is_lost = bytes < check.whole && (plain_orders_restore(&check) ||
                                           (bytes < check.whole / 2 && loses_most(&check)));
    if (!is_lost || run->unroller.has_stopped)
        return;
    context.phase = REPEATING;
    fail(&run->verdict, RULE_LOST_POOL, NO_BYTES,
         "with nothing live, %zu bytes can be had, and %zu from a fresh heap", bytes, check.whole);
}
