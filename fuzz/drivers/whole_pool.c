/* Finds the loss of a few bytes, in a heap that otherwise always gets its whole pool back. */
#include "drivers/recovery.h"

enum {
    CONTROLS = 48,
    MOST_FAILED_CONTROLS = 3,
    CONTROL_BLOCKS = 12,
    MOST_SIZES = 256,
    SMALLEST_WHOLE = 4096
};

struct pool_check {
    struct run *run;
    const struct trace *trace;
    size_t whole; /* the largest block of a fresh heap */
};

static bool try_whole(const struct pool_check *check)
{
    struct model *model = &check->run->model;
    uint32_t variable = new_variable(model);
    run_step(check->run, (struct call){.op = OP_MALLOC, .block = variable, .size = check->whole},
             NULL);
    return block_in(model, variable)->state == BLOCK_LIVE;
}

static bool start_again(struct run *run, uint32_t variables)
{
    struct environment environment = run->system.environment;
    reset_target(run, &environment, run->system.pieces.pool_size);
    return start_target(run, variables, true) && stop_growth(run);
}

/* Makes the blocks, and frees them in this order. With a generator, it frees some on the way. */
static bool restores(const struct pool_check *check, const uint64_t *sizes, size_t count,
                     struct random *random, uint64_t order)
{
    struct run *run = check->run;
    if (!start_again(run, MOST_SIZES))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        run_step(run, (struct call){.op = OP_MALLOC, .block = i, .size = sizes[i]}, NULL);
        if (random != NULL && one_in(random, 2))
            run_step(run, (struct call){.op = OP_FREE, .block = below(random, i + 1)}, NULL);
    }
    run_step(run, (struct call){.op = OP_FREE_ALL, .extra = order}, NULL);
    return try_whole(check);
}

/* A cache, or a table that grows, would keep some of the pool for these sizes in any order. */
static bool plain_orders_restore(const struct pool_check *check)
{
    uint64_t sizes[MOST_SIZES];
    size_t count = 0;
    FOR_EACH_CALL(call, check->trace) {
        if (!has_trait(call->op, REQUESTS) || is_huge(call))
            continue;
        if (count == MOST_SIZES)
            return false; /* a part of the sizes would prove nothing */
        sizes[count++] = bytes_asked(call);
    }
    for (uint64_t order = 0; order < 3; order++)
        if (!restores(check, sizes, count, NULL, order))
            return false;
    return true;
}

static bool almost_any_sequence_restores(const struct pool_check *check)
{
    struct random random = {0};
    size_t failed = 0;
    for (size_t control = 0; control < CONTROLS && failed <= MOST_FAILED_CONTROLS; control++) {
        uint64_t sizes[CONTROL_BLOCKS];
        for (size_t i = 0; i < CONTROL_BLOCKS; i++)
            sizes[i] = 1 + random_next(&random) % (check->whole / CONTROL_BLOCKS) / 64 * 64;
        failed += !restores(check, sizes, CONTROL_BLOCKS, &random, control % 3);
    }
    return failed <= MOST_FAILED_CONTROLS;
}

static bool is_kept_in(const struct call *call)
{
    bool may_keep_block = uses_block(call) && has_trait(call->op, REQUESTS) && call->size == 0;
    return has_trait(call->op, REPEATED) && !is_huge(call) && !may_keep_block;
}

/* 0 if no block has most of the pool. The heap is fresh again afterwards. */
static size_t measure_fresh_heap(struct run *run, size_t pool, uint32_t variables)
{
    struct journal *kept = run->verdict.journal;
    struct environment environment = run->system.environment;
    run->verdict.journal = NULL;
    run->verdict.is_probing = true;
    size_t whole = largest_to_be_had(run, pool);
    run->verdict.journal = kept;
    run->verdict.is_probing = false;
    run->outcome->calls = 0;
    reset_target(run, &environment, run->system.pieces.pool_size);
    return start_target(run, variables, true) && whole > pool / 3 && whole >= SMALLEST_WHOLE ? whole
                                                                                             : 0;
}

void run_to_whole_pool(struct run *run, const struct trace *trace)
{
    struct verdict *verdict = &run->verdict;
    struct journal *kept = verdict->journal;
    size_t pool = run->system.pieces.first_pool.size;
    pool = pool != 0 ? pool : run->system.statics.heap.size;
    struct pool_check check = {run, trace, 0};
    if (target.free != NULL && !has_threads() && pool <= HUGE_SIZE)
        check.whole = measure_fresh_heap(run, pool, trace->blocks);
    size_t grants = run->system.grants.counts.grants;
    for (size_t i = 0; i < trace->length; i++)
        if (is_kept_in(&trace->calls[i]))
            run_line(run, trace->calls[i], name_at(trace, i));
    free_leftovers_of(run, trace);
    if (check.whole == 0 || run->model.blocks_were_dropped ||
        run->system.grants.counts.grants != grants)
        return;

    verdict->journal = NULL;
    verdict->is_probing = true;
    if (!stop_growth(run) || try_whole(&check))
        return;
    run_step(run, (struct call){.op = OP_TRIM}, NULL);
    size_t left = largest_to_be_had(run, check.whole);
    if (left == check.whole || !plain_orders_restore(&check) ||
        !almost_any_sequence_restores(&check))
        return;
    verdict->journal = kept;
    verdict->is_probing = false;
    context.phase = REPEATING;
    fail(verdict, RULE_LOST_POOL, NO_BYTES,
         "with nothing live, the largest block has %zu bytes, and a fresh heap's has %zu", left,
         check.whole);
}
