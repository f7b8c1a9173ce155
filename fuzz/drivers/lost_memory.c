/* Runs the trace n, 2n and 4n times, each on a fresh heap, and then allocates all that can be had.
   What the target holds beyond that is lost if it grows in step with n. */
#include "drivers/drain.h"

#include "model/checker.h"
#include "run/admit.h"
#include "run/budget.h"

#include <stdio.h>

#define CHURNED_BYTES (64 * MIB)

enum {
    FEWEST_ROUNDS = 8,
    ROUNDS_OF_LARGE_BLOCKS = 512, /* in a verdict, as far as the address space allows */
    BLOCKS_IN_ROOMY_POOL = 1 << 18,
    BRIEF_BUDGET = 1 << 16,
    MEASURED_ONE_IN = 8, /* of those with that budget, even if they settle */
    BUDGETS_IN_ALL = 64, /* times that of the first rounds */
    BLOCK_OVERHEAD = 64,
    LEAST_LOSS = 32,
    METADATA_ONE_IN = 8, /* of a heap that has grown, at most */
    CHURN_BUDGETS = 4,
    LEAST_CHURN = 1 << 18, /* work */
    LARGE_CHURNED = 64 << 10,
};

struct experiment {
    struct run *run;
    const struct trace *trace;
    uint64_t budget; /* for the rounds of the first measurement */
    size_t pool_size;
    enum op ending; /* of the blocks that a round leaves */
    bool resets;    /* after the last round */
    bool is_full;   /* more rounds would exhaust the heap */
};

/* How many blocks of each kind, and the most work for each kind. */
struct churn {
    size_t small, large, last;
    uint64_t work;
};

struct measurement {
    size_t rounds;
    struct drained drained;
    int64_t reach;   /* the most that was held, plus the span of the addresses used */
    int64_t counted; /* the allocator's own count of the bytes in use */
    bool has_survived_churn;
};

/* A trace that has a reset or a rewind tests that, and any other tests free. */
static enum op ending_of(const struct trace *trace)
{
    bool can_rewind = target_has(OP_MARK) && target_has(OP_REWIND);
    FOR_EACH_CALL(call, trace)
        if (call->op == OP_RESET ? target_has(OP_RESET) : call->op == OP_REWIND && can_rewind)
            return call->op;
    return target_has(OP_FREE)    ? OP_FREE_ALL
           : target_has(OP_RESET) ? OP_RESET
           : can_rewind           ? OP_REWIND
                                  : OP_FREE_ALL;
}

/* Returns how many requests failed that no `refuse` line explains. */
static int64_t run_round(const struct experiment *e)
{
    struct run *run = e->run;
    const struct grant_counts *granted = &run->system.grants.counts;
    size_t failed = run->outcome->failed, refused = granted->injected_refusals;
    if (e->ending == OP_REWIND && run->model.mark_count == 0)
        add_line(run, (struct call){.op = OP_MARK});
    run_statements(run, e->trace);
    if (e->ending != OP_FREE_ALL)
        add_line(run, (struct call){.op = e->ending});
    add_line(run, (struct call){.op = OP_FREE_ALL});
    run_own_threads(&run->system, 0);
    run->system.grants.refusals_due = 0;
    run->model.block_count = e->trace->blocks;
    unroller_reset(&run->unroller, run->system.environment.choice);
    return (int64_t)(run->outcome->failed - failed) -
           (int64_t)(granted->injected_refusals - refused);
}

/* A heap that maps more than it keeps while it sets up would hide a small loss under that peak. */
static void forget_peak(struct run *run)
{
    run->system.grants.counts.later_peak = run->system.grants.counts.held;
}

/* How far the heap may grow before a lab's limit or the real machine's memory is in danger. */
static uint64_t room_to_grow(const struct experiment *e, size_t rounds)
{
    if (is_lab())
        return simulated_lab_heap() / 2;
    if (!may_use(STIMULUS_REFUSAL) || sizeof(void *) < 8)
        return 128 * MIB;
    return (uint64_t)MIB *
           (e->budget >= FULL_BUDGET && rounds < ROUNDS_OF_LARGE_BLOCKS ? 8192 : 512);
}

/* Whether the heap is in the same state as at the last look. A short search then stops early. */
static bool has_settled(const struct experiment *e, uint64_t *earlier)
{
    struct model *model = &e->run->model;
    uint64_t state = model->address_sum + memory_held(model) + (uint64_t)counted_bytes(model);
    bool is_as_before = state == *earlier;
    *earlier = state;
    model->address_sum = 0;
    return is_as_before && e->trace->environment.choice % MEASURED_ONE_IN != 0;
}

/* Runs rounds for the budget, or until the heap is full. Returns how many went well, or 0. */
static size_t count_rounds(struct experiment *e)
{
    struct run *run = e->run;
    uint64_t last_work = run->budget.work + e->budget, state = 0;
    /* budget.work is updated only now and then, so a short search also watches counted_work.
       Otherwise a few costly rounds would use up the work that the later measurements need. */
    uint64_t last_counted = e->budget < FULL_BUDGET ? counted_work + e->budget : UINT64_MAX;
    int64_t failures = run_round(e);
    forget_peak(run);
    size_t rounds = 1, at_first = is_lab() ? 0 : memory_held(&run->model);
    run->is_summarised = true;
    while (run->outcome->calls > 0 && !run->unroller.has_stopped &&
           !run->model.blocks_were_dropped &&
           (rounds < FEWEST_ROUNDS ||
            (run->budget.work < last_work && counted_work < last_counted &&
             run->system.grants.counts.held < at_first + room_to_grow(e, rounds)))) {
        e->is_full = run_round(e) > (failures > 0 ? failures : 0);
        if (e->is_full)
            return rounds - rounds / 4;
        if (e->budget <= BRIEF_BUDGET && is_screening(run) && has_settled(e, &state))
            return 0;
        rounds++;
    }
    return rounds;
}

/* Frees each block at once. Lowers the count to what the work has allowed. */
static bool churn_blocks(struct run *run, size_t size, size_t *count, uint64_t work)
{
    uint32_t variable = new_variable(&run->model);
    uint64_t last_work = run->budget.work + work;
    /* Once the trace is stopped, no line runs and no work is counted. */
    for (size_t i = 0; i < *count && !run->unroller.has_stopped; i++) {
        if ((is_lab() && run->system.grants.counts.held > simulated_lab_heap() / 4 * 3) ||
            !add_line(run, (struct call){.op = OP_MALLOC, .block = variable, .size = size}))
            return false;
        add_line(run, (struct call){.op = OP_FREE, .block = variable});
        *count = run->budget.work < last_work ? *count : i + 1;
    }
    return true;
}

/* Fills any quarantine with the same blocks, whatever came before. False if the heap ran out. */
static bool churn_heap(struct run *run, struct churn *churn)
{
    bool has_survived = churn_blocks(run, 1, &churn->small, churn->work);
    for (size_t size = LARGE_CHURNED; size >= LARGE_CHURNED / 64 && has_survived; size /= 8)
        if (churn_blocks(run, size, &churn->large, churn->work))
            break;
    return has_survived && churn_blocks(run, 1, &churn->last, churn->work / CHURN_BUDGETS);
}

static struct measurement take_stock(const struct experiment *e, size_t rounds, struct churn *churn)
{
    e->run->verdict.is_probing = true;
    sample_blocks(e->run, true);
    const struct model *model = &e->run->model;
    size_t span = model->highest > model->lowest ? model->highest - model->lowest : 0;
    struct measurement m = {rounds,
                            .reach = (int64_t)(span + model->system->grants.counts.later_peak)};
    m.has_survived_churn = churn != NULL && churn_heap(e->run, churn);
    if (e->resets)
        add_line(e->run, (struct call){.op = OP_RESET});
    m.drained = drain_heap(e->run, e->trace);
    if (!m.drained.is_complete)
        cut_short(&e->run->verdict, CUT_OUT_OF_TIME);
    m.counted = counted_bytes(&e->run->model);
    return m;
}

static struct measurement measure(const struct experiment *e, size_t rounds, struct churn *churn)
{
    if (!restart_target(e->run, e->trace->blocks, e->pool_size))
        cut_short(&e->run->verdict, CUT_OUT_OF_TIME);
    for (size_t i = 0; i < rounds && !e->run->unroller.has_stopped; i++) {
        run_round(e);
        if (i == 0)
            forget_peak(e->run);
    }
    return take_stock(e, rounds, churn);
}

/* Measures after as many rounds as room and budget allow, or gives 0 rounds if they are too few. */
static struct measurement measure_most(struct experiment *e)
{
    size_t rounds = count_rounds(e);
    if (rounds < FEWEST_ROUNDS || e->run->model.blocks_were_dropped)
        return (struct measurement){0};
    struct measurement m = e->is_full ? measure(e, rounds, NULL) : take_stock(e, rounds, NULL);
    e->is_full |=
        m.drained.bytes < (int64_t)e->run->system.pieces.first_pool.size / METADATA_ONE_IN;
    return m;
}

/* What two measurements are compared by: lost bytes, or a count that drifts up or down. */
typedef int64_t quantity(const struct measurement *m);

static int64_t unavailable(const struct measurement *m)
{
    return m->drained.held - m->drained.bytes;
}

static int64_t all_held(const struct measurement *m)
{
    return m->drained.held;
}

static int64_t counted_too_many(const struct measurement *m)
{
    return m->counted - m->drained.bytes;
}

static int64_t counted_too_few(const struct measurement *m)
{
    return -counted_too_many(m);
}

/* 0 if the headers and the rounding of further pieces, or a larger heap, could explain it. */
static int64_t growth(quantity *of, const struct measurement *from, const struct measurement *to)
{
    int64_t bytes = of(to) - of(from), blocks = to->drained.blocks - from->drained.blocks;
    if (of == all_held)
        return bytes > (int64_t)CHURNED_BYTES ? bytes : 0;
    int64_t in_pieces = to->drained.in_pieces - from->drained.in_pieces;
    int64_t overhead = blocks > 0 ? blocks * BLOCK_OVERHEAD + (in_pieces > 0 ? in_pieces : 0) : 0;
    bool is_explained = bytes < LEAST_LOSS + overhead ||
                        bytes < (to->drained.held - from->drained.held) / METADATA_ONE_IN;
    return is_explained ? 0 : bytes;
}

/* A quarantine that ignores refusals grows in step too, until other blocks push its own out. */
static bool is_only_held_back(const struct experiment *e, quantity *of, size_t rounds,
                              int64_t bytes)
{
    struct churn churn = {SIZE_MAX, CHURNED_BYTES / LARGE_CHURNED, SIZE_MAX,
                          CHURN_BUDGETS * (e->budget + LEAST_CHURN)};
    struct measurement many = measure(e, rounds, &churn);
    if (!many.has_survived_churn)
        return false;
    churn.work *= BUDGETS_IN_ALL; /* so that it has the same counts */
    struct measurement few = measure(e, rounds / 4, &churn);
    return 2 * (of(&many) - of(&few)) < bytes;
}

/* A cache that is emptied now and then can grow with the rounds by chance. But it reuses the same
   addresses, while a real loss pushes blocks further out or exceeds all that they have used. */
static bool stays_in_place(const struct experiment *e, const struct measurement *middle,
                           const struct measurement *last)
{
    int64_t bytes = unavailable(last) - unavailable(middle);
    return e->budget >= FULL_BUDGET && !e->is_full && bytes > 2 * (last->reach - middle->reach) &&
           bytes < last->reach - (int64_t)e->run->system.pieces.first_pool.size;
}

/* The bytes by which the quantity grew from n to 4n rounds, or 0 if it did not grow in step. */
static int64_t growth_in_step(const struct experiment *e, quantity *of,
                              const struct measurement *first, const struct measurement *last)
{
    int64_t bytes = growth(of, first, last);
    if (bytes == 0)
        return 0;
    struct measurement middle = measure(e, last->rounds / 2, NULL);
    double early = (double)growth(of, first, &middle) / (double)(middle.rounds - first->rounds);
    double late = (double)growth(of, &middle, last) / (double)(last->rounds - middle.rounds);
    bool is_in_step = early > 0 && late >= 0.75 * early &&
                      !(of == unavailable && stays_in_place(e, &middle, last));
    return is_in_step && !is_only_held_back(e, of, last->rounds, bytes) ? bytes : 0;
}

/* What fills a small pool may level off in a large one. That must still be quick to drain. */
static bool move_to_roomy_pool(struct experiment *e)
{
    size_t pool = e->run->system.pieces.first_pool.size;
    if (!e->is_full || pool == 0 || e->budget < FULL_BUDGET)
        return false;
    uint64_t blocks = (uint64_t)measure(e, 0, NULL).drained.blocks + 1;
    uint64_t drainable = (uint64_t)pool * BLOCKS_IN_ROOMY_POOL / blocks;
    size_t roomy = admit_pool_size(drainable < HUGE_SIZE ? (size_t)drainable : HUGE_SIZE);
    if (roomy <= e->pool_size || !restart_target(e->run, e->trace->blocks, roomy))
        return false;
    e->pool_size = roomy;
    return true;
}

/* A realloc that always fails has not freed a block by returning NULL. */
static bool realloc_ever_works(const struct experiment *e)
{
    struct call call = {.op = OP_MALLOC, .size = 1};
    if (!restart_target(e->run, 1, e->pool_size) || !add_line(e->run, call))
        return true;
    call.op = OP_REALLOC;
    return add_line(e->run, call);
}

/* With less than the run's own budget, it is only a suspicion. */
static void report(const struct experiment *e, enum rule rule, const char *what, int64_t bytes,
                   size_t rounds)
{
    if (bytes == 0 || (e->budget < e->run->options.budget && !is_screening(e->run)))
        return;
    context.phase = REPEATING;
    char text[REMARK_SIZE];
    int64_t hundredths = 100 * bytes / (int64_t)(rounds - rounds / 4);
    snprintf(text, sizeof text, "%s by %.6g bytes a round, over %zu rounds", what,
             (double)hundredths / 100, rounds);
    if (rules[rule].severity == FATAL)
        fail(&e->run->verdict, rule, NO_BYTES, "%s", text);
    note(&e->run->verdict, rule, NO_BYTES, "%s", text);
}

static void run_experiment(struct experiment e)
{
    struct run *run = e.run;
    bool may_reset = e.ending == OP_FREE_ALL && target_has(OP_RESET);
    e.resets = may_reset && (run->verdict.muted & rule_bit(RULE_KEPT_UNTIL_RESET));
    start_budget(run, BUDGETS_IN_ALL * (e.budget + LEAST_CHURN) * (is_screening(run) ? 1 : 8), 0);
    struct measurement last = measure_most(&e);
    if (move_to_roomy_pool(&e))
        last = measure_most(&e);
    size_t rounds = last.rounds;
    if (rounds == 0)
        return;
    struct measurement first = measure(&e, rounds / 4, NULL);
    if (run->model.was_freed_by_realloc && !realloc_ever_works(&e))
        return;

    int64_t lost = growth_in_step(&e, unavailable, &first, &last), kept = lost;
    if (lost > 0 && may_reset && !e.resets) {
        e.resets = true;
        last = measure(&e, rounds, NULL);
        first = measure(&e, rounds / 4, NULL);
        lost = growth_in_step(&e, unavailable, &first, &last);
    }
    report(&e, RULE_LOST_MEMORY, "the memory that cannot be had again grows", lost, rounds);
    report(&e, RULE_KEPT_UNTIL_RESET, "the memory that free keeps grows", kept, rounds);
    if (kept == 0 && e.budget >= FULL_BUDGET)
        report(&e, RULE_ENDLESS_GROWTH, "the heap grows",
               growth_in_step(&e, all_held, &first, &last), rounds);
    if (target.bytes_in_use != NULL || target.bytes_free != NULL)
        report(&e, RULE_COUNT_DRIFTS, "with the same blocks live, the bytes in use change",
               growth_in_step(&e, counted_too_many, &first, &last) -
                   growth_in_step(&e, counted_too_few, &first, &last),
               rounds);
}

/* An engine's input runs with its own budget first, so that a replay makes the same calls. */
void run_repeatedly(struct run *run, const struct trace *trace)
{
    struct experiment e = {run, trace, run->options.budget, run->system.pieces.pool_size,
                           ending_of(trace)};
    uint64_t own = UINT64_C(1) << trace->environment.budget;
    run->needed_traits = REPEATED;
    if (!target_has(OP_FREE) && e.ending == OP_FREE_ALL) {
        run_round(&e);
        return;
    }
    if (own > 1 && own < e.budget) {
        struct experiment brief = e;
        brief.budget = own;
        run_experiment(brief);
        if (is_screening(run) || !restart_target(run, trace->blocks, e.pool_size))
            return;
    }
    run_experiment(e);
}
