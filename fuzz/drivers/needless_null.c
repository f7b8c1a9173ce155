/* A size that fails on a fresh heap, where a smaller and a larger one succeed, or where
   realloc cannot give what malloc can. */
#include "drivers/drivers.h"

enum { LEAST_REMAINDER = 256, ROOMY_FACTOR = 8 };

static bool succeeds_on_fresh_heap(struct run *run, struct call call)
{
    call.block = 0;
    return restart_target(run, 1, run->system.pieces.pool_size) && add_line(run, call);
}

static bool fits_fresh_heap(struct run *run, size_t size)
{
    return succeeds_on_fresh_heap(run, (struct call){.op = OP_MALLOC, .size = size});
}

/* calloc, for one, may serve less than malloc does. */
static bool has_own_limit(struct run *run, struct call call, size_t larger)
{
    call.extra = call.op == OP_CALLOC ? 1 : call.extra;
    call.third = call.op == OP_REALLOCARRAY ? 1 : call.third;
    call.size = larger;
    if (call.op == OP_MALLOC || succeeds_on_fresh_heap(run, call))
        return false;
    call.size = profile.size_min > 1 ? profile.size_min : 1;
    return succeeds_on_fresh_heap(run, call);
}

static void try_on_fresh_heap(struct run *run, struct call call, size_t larger)
{
    size_t size = (size_t)bytes_asked(&call);
    const size_t smaller[] = {size / 2, size - 1, 1};
    if (succeeds_on_fresh_heap(run, call) || run->system.grants.counts.refusals > 0 ||
        !fits_fresh_heap(run, larger) || has_own_limit(run, call, larger))
        return;
    for (size_t i = 0; i < LENGTH_OF(smaller); i++)
        if (smaller[i] > 0 && smaller[i] >= profile.size_min && fits_fresh_heap(run, smaller[i])) {
            context.phase = REPEATING;
            note(&run->verdict, RULE_NEEDLESS_NULL, NO_BYTES,
                 "on a fresh heap %s fails for %zu bytes, while malloc gives %zu and %zu",
                 operations[call.op].word, size, smaller[i], larger);
            return;
        }
}

/* One that fails whatever the size is reported as untested. */
static void try_growing(struct run *run, size_t size)
{
    struct call call = {.op = OP_REALLOC, .size = profile.size_min > 1 ? profile.size_min : 1};
    size_t least = (size_t)call.size;
    if (!fits_fresh_heap(run, least) || !add_line(run, call))
        return;
    call.size = size;
    if (add_line(run, call) || run->system.grants.counts.refusals > 0)
        return;
    call = (struct call){.op = OP_MALLOC, .size = size, .block = new_variable(&run->model)};
    if (!add_line(run, call))
        return;
    context.phase = REPEATING;
    note(&run->verdict, RULE_NEEDLESS_NULL, NO_BYTES,
         "on a fresh heap realloc fails from %zu to %zu bytes, which malloc then gives", least,
         size);
}

void look_for_needless_null(struct run *run)
{
    struct outcome *outcome = run->outcome;
    struct call call = run->model.needless_null;
    size_t size = (size_t)bytes_asked(&call), larger = run->model.largest_served;
    size_t calls = outcome->calls, blocks = outcome->blocks, failed = outcome->failed;
    size_t findings = outcome->finding_count;
    bool was_partial = run->options.journal != NULL && run->options.journal->is_partial;
    /* A heap may be unable to split off so little of all that it has. */
    size_t pool = run->system.pieces.first_pool.size;
    size_t heap = pool != 0 ? pool : memory_held(&run->model);
    bool is_at_the_end = larger - size < LEAST_REMAINDER && larger + LEAST_REMAINDER > heap / 2;
    if (size <= 1 || size >= larger || is_at_the_end ||
        (run->verdict.muted & rule_bit(RULE_NEEDLESS_NULL)))
        return;
    run->model.observe = NULL;
    outcome->finished = false;
    if (creates_block(&call))
        try_on_fresh_heap(run, call, larger);
    else if (has_memory(MEMORY_SOURCE) || size < heap / ROOMY_FACTOR)
        try_growing(run, size);
    outcome->finished = true;
    if (outcome->finding_count > findings)
        return;
    /* The user is told only of the trace's own calls. */
    outcome->calls = calls;
    outcome->blocks = blocks;
    outcome->failed = failed;
    if (run->options.journal != NULL)
        run->options.journal->is_partial = was_partial;
}
