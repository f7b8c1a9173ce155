#include "drivers/drivers.h"

#include "base/process.h"
#include "drivers/recovery.h"

#include <string.h>

#define GROWTH_BUDGET ((size_t)64 << 20)
#define LARGEST_REPEATED HUGE_SIZE
#define FURTHER_SECONDS 1.0

enum {
    FEWEST_ROUNDS = 16,
    FEWEST_ROUNDS_ON_THREADS = 512,
    JOURNALLED_ENTRIES = 4096, /* so that a finding in an early round can be shown unrolled */
    TINY_ROUND_BYTES = 128,
    SMALL_ROUND_BYTES = 2048,
    TREND_ROUNDS = 24,
    TREND_CALLS = 16,
    LEAST_LOSS = 3, /* bytes a round */
    SEEN_BITS = 1 << 22,
};

struct history {
    size_t rounds;
    size_t last_drift, last_growth; /* rounds with a new address, and with more memory held */
    size_t first_held, most_held;
    size_t round_bytes, round_blocks; /* asked for in one round */
    size_t first_failures;
    bool exhausted;
    bool outgrew;        /* in the further rounds too, it ran out of memory or of its budget */
    bool has_one_thread; /* which makes every thread's calls */
    bool awaits_samples; /* instead of taking them */
    struct samples samples;
};

/* A bit for each 8 bytes, modulo 32 MiB. */
static uint8_t seen[SEEN_BITS / 8];

static bool first_time_at(uintptr_t address)
{
    size_t bit = address / 8 % SEEN_BITS;
    bool before = seen[bit / 8] >> bit % 8 & 1;
    seen[bit / 8] |= (uint8_t)(1 << bit % 8);
    return !before;
}

/* Refusals and jumps may rightly cost memory, and realloc(p, 0) need not free. */
static bool is_repeated(const struct call *call)
{
    if (!has_trait(call->op, REQUESTS))
        return has_trait(call->op, REPEATED);
    bool small = call->size <= LARGEST_REPEATED && call->extra <= LARGEST_REPEATED &&
                 bytes_asked(call) <= LARGEST_REPEATED;
    return has_trait(call->op, REPEATED) && small && (call->size != 0 || !uses_block(call));
}

static void note_block(void *listener, const struct block *block)
{
    struct history *history = listener;
    history->round_blocks++;
    history->round_bytes += block->size + block->alignment;
    if (history->awaits_samples) {
        note_returned_samples(&history->samples, block);
    } else if (first_time_at(block->address)) {
        history->last_drift = history->rounds;
        offer_sample(&history->samples, block);
    }
}

/* What ends the blocks of a round: a trace that has a rewind tests that, and any other the rest. */
static enum op ending_of(const struct trace *trace)
{
    bool has_other_way = target_has(OP_FREE) || target_has(OP_RESET);
    FOR_EACH_CALL(call, trace)
        has_other_way &= call->op != OP_REWIND;
    if (!has_other_way && target_has(OP_MARK) && target_has(OP_REWIND))
        return OP_REWIND;
    return target_has(OP_FREE) || !target_has(OP_RESET) ? OP_FREE_ALL : OP_RESET;
}

/* Returns how many calls failed. */
static size_t run_round(struct run *run, const struct trace *trace, struct history *history)
{
    size_t failed = run->outcome->failed;
    history->rounds++;
    history->round_bytes = history->round_blocks = 0;
    run->model.on_block = note_block;
    run->model.listener = history;
    enum op ending = ending_of(trace);
    if (ending == OP_REWIND && run->model.mark_count == 0)
        run_line(run, (struct call){.op = OP_MARK}, NULL);
    for (size_t i = 0; i < trace->length; i++) {
        struct call call = trace->calls[i];
        call.thread = history->has_one_thread ? 0 : call.thread;
        if (is_repeated(&call))
            run_line(run, call, name_at(trace, i));
    }
    if (ending != OP_FREE_ALL)
        run_line(run, (struct call){.op = ending}, NULL);
    free_leftovers_of(run, trace);
    run_own_threads(&run->system, 0);
    run->model.on_block = NULL;
    return run->outcome->failed - failed;
}

static bool is_recent(size_t round, const struct history *history)
{
    return 2 * round > history->rounds;
}

static void note_growth(const struct run *run, struct history *history)
{
    if (run->system.grants.counts.held > history->most_held) {
        history->most_held = run->system.grants.counts.held;
        history->last_growth = history->rounds;
    }
}

/* False if the heap settles. */
static bool keeps_growing(struct run *run, const struct trace *trace, struct history *h,
                          double deadline)
{
    double patience = run->options.budget.seconds / 4;
    unsigned long ticks = run->outcome->ticks;
    double now = processor_seconds(),
           impatient_from = now + (patience < FURTHER_SECONDS ? patience : FURTHER_SECONDS);
    h->first_failures = run_round(run, trace, h);
    if (run->outcome->calls == 0)
        return false;
    if (run->verdict.journal != NULL)
        run->verdict.journal->round_entries = run->verdict.journal->count;
    h->first_held = h->most_held = run->system.grants.counts.held;
    while (!run->model.blocks_were_dropped) {
        /* Reading that clock takes longer than a small round. */
        now = run->outcome->ticks != ticks ? processor_seconds() : now;
        ticks = run->outcome->ticks;
        bool is_late = now > deadline;
        if (run->verdict.journal != NULL && run->verdict.journal->count > JOURNALLED_ENTRIES)
            run->verdict.journal = NULL;
        h->exhausted = run_round(run, trace, h) > h->first_failures;
        note_growth(run, h);
        bool drifts = is_recent(h->last_drift, h), grows = is_recent(h->last_growth, h);
        if (h->exhausted)
            return true;
        if (is_late && is_hasty(run) && !drifts && !grows)
            return false;
        if (is_late)
            cut_short(&run->verdict, CUT_OUT_OF_TIME);
        if (h->rounds < FEWEST_ROUNDS)
            continue;
        if (grows && h->most_held - h->first_held > GROWTH_BUDGET + 16 * h->round_bytes)
            return true;
        /* A loss makes a heap that walks its lists ever slower. */
        size_t enough = run->options.budget.rounds / (now > impatient_from ? 8 : 1);
        if (h->rounds >= enough && 8 * h->last_drift > 7 * h->rounds)
            return true;
        if (!drifts && !grows && run->outcome->calls >= run->options.budget.calls)
            return false;
    }
    return false;
}

/* So few and small rounds cannot fill the heap, by fragments or in a quarantine. */
static bool rounds_are_negligible(struct run *run, const struct history *history)
{
    size_t capacity = run->system.pieces.first_pool.size + run->system.statics.heap.size;
    return history->round_bytes <= SMALL_ROUND_BYTES &&
           history->rounds * (history->round_bytes + TINY_ROUND_BYTES) < capacity / 16;
}

/* A cache may hold blocks that no call takes from it, and give them all up when it is full. */
static void await_samples(struct run *run, const struct trace *trace, struct history *history)
{
    struct history later = *history;
    later.awaits_samples = true;
    size_t last_call = run->outcome->calls + run->options.budget.further_calls;
    double deadline = processor_seconds() + FURTHER_SECONDS;
    while (run->outcome->calls < last_call && !history->outgrew) {
        history->outgrew = run_round(run, trace, &later) > history->first_failures ||
                           run->system.grants.counts.held >
                               history->first_held + 2 * GROWTH_BUDGET + 16 * history->round_bytes;
        if (later.rounds % FEWEST_ROUNDS == 0 &&
            (!many_are_missing(run, &later.samples) || processor_seconds() > deadline))
            break;
    }
    history->samples = later.samples;
}

/* A quarantine also moves on to new addresses, and can fill a pool that is too small for it. */
static bool drift_is_loss(struct run *run, const struct trace *trace, struct history *history,
                          double deadline)
{
    if (history->exhausted && run->system.pieces.first_pool.size != 0 &&
        run->system.environment.pool_size != 0)
        return false;
    bool flushed = flush_caches(run, &history->samples, deadline);
    if (history->exhausted && !flushed && history->round_bytes > TINY_ROUND_BYTES)
        return false;
    await_samples(run, trace, history);
    return samples_are_lost(run, &history->samples, trace, deadline);
}

/* One round that fails may be a deferred merge that had not yet come due. */
static bool stays_exhausted(struct run *run, const struct trace *trace,
                            const struct history *history, double deadline)
{
    struct history later = *history;
    flush_caches(run, &later.samples, deadline);
    for (size_t i = 0; i < FEWEST_ROUNDS; i++)
        if (run_round(run, trace, &later) <= history->first_failures)
            return false;
    return true;
}

/* The largest block to be had after this many rounds on a fresh heap, without growing it. 0 if the
   later rounds moved or failed, since fragments would then explain a change. */
static size_t capacity_after(struct run *run, const struct trace *trace, size_t rounds)
{
    struct history history = {0};
    if (!restart_target(run, trace->blocks))
        return 0;
    memset(seen, 0, sizeof seen);
    size_t failures = run_round(run, trace, &history);
    while (history.rounds < rounds)
        if (run_round(run, trace, &history) != failures || history.last_drift > FEWEST_ROUNDS / 2)
            return 0;
    return largest_to_be_had(run, HUGE_SIZE);
}

/* A merge that miscounts takes a few bytes from the same free block each round. That would take
   too many rounds to fill the heap, but twice the rounds lose twice as much. */
static size_t capacity_lost_each_round(struct run *run, const struct trace *trace)
{
    size_t first = capacity_after(run, trace, TREND_ROUNDS),
           second = capacity_after(run, trace, 2 * TREND_ROUNDS);
    if (second == 0 || first < second + TREND_ROUNDS * LEAST_LOSS)
        return 0;
    size_t third = capacity_after(run, trace, 4 * TREND_ROUNDS), early = first - second,
           late = second - third;
    bool doubles = third != 0 && third < second && 2 * late >= 3 * early && 2 * late <= 5 * early;
    return doubles ? late / (2 * TREND_ROUNDS) : 0;
}

static bool growth_is_loss(struct run *run, const struct trace *trace, struct history *history,
                           double deadline)
{
    if (history->rounds < FEWEST_ROUNDS)
        return history->exhausted && rounds_are_negligible(run, history) &&
               stays_exhausted(run, trace, history, deadline);
    if (is_recent(history->last_drift, history))
        return drift_is_loss(run, trace, history, deadline);
    return !history->exhausted || stays_exhausted(run, trace, history, deadline);
}

/* A thread may collect what others have freed only once in a hundred calls, however large it is. */
static bool goes_on_growing(struct run *run, const struct trace *trace, struct history history)
{
    while (!history.exhausted && history.rounds < FEWEST_ROUNDS_ON_THREADS) {
        history.exhausted = run_round(run, trace, &history) > history.first_failures;
        note_growth(run, &history);
    }
    return history.exhausted || is_recent(history.last_growth, &history);
}

/* Memory that waits for a thread which never looks for it is as good as lost. A quarantine would
   grow on one thread too. */
static bool is_lost_on_threads(struct run *run, const struct trace *trace, struct history *history,
                               double deadline)
{
    struct history later = *history, alone = {.has_one_thread = true};
    /* A round that needs much of the heap may run out only because the threads cache a little. */
    if (history->exhausted && (history->rounds < FEWEST_ROUNDS ||
                               history->samples.offered < FEWEST_ROUNDS * history->round_blocks))
        return false;
    if (history->rounds < FEWEST_ROUNDS_ON_THREADS && !goes_on_growing(run, trace, *history))
        return false;
    if (!history->exhausted)
        await_samples(run, trace, &later);
    bool has_outgrown = history->exhausted || later.outgrew ||
                        history->most_held - history->first_held > GROWTH_BUDGET;
    if (!has_outgrown || count_missing(run, &later.samples) < FEWEST_MISSING ||
        (history->exhausted && run->system.environment.pool_size != 0))
        return growth_is_loss(run, trace, &later, deadline);
    memset(seen, 0, sizeof seen);
    if (!restart_target(run, trace->blocks))
        return false;
    run->options.budget.calls = 0;
    return !keeps_growing(run, trace, &alone, deadline) ||
           growth_is_loss(run, trace, &alone, deadline);
}

static void fail_for_loss(struct run *run, const struct history *history, size_t each_round)
{
    size_t growth = history->most_held - history->first_held;
    run->verdict.is_probing = false;
    context.phase = REPEATING;
    if (each_round != 0)
        fail(&run->verdict, RULE_LOST_MEMORY, NO_BYTES,
             "each round makes the largest block about %zu bytes smaller", each_round);
    if (history->exhausted)
        fail(&run->verdict, RULE_LOST_MEMORY, NO_BYTES,
             "with nothing live, round %zu runs out of memory", history->rounds);
    if (growth == 0)
        fail(&run->verdict, RULE_LOST_MEMORY, NO_BYTES,
             "the memory that %zu rounds went through cannot be had again", history->rounds);
    fail(&run->verdict, RULE_LOST_MEMORY, NO_BYTES,
         "%zu rounds grew the heap by %zu bytes that it cannot use again", history->rounds, growth);
}

void run_repeatedly(struct run *run, const struct trace *trace)
{
    struct journal *kept = run->verdict.journal;
    struct history history = {0};
    double deadline = processor_seconds() + run->options.budget.seconds;
    memset(seen, 0, sizeof seen);
    if (target.free == NULL && ending_of(trace) == OP_FREE_ALL) {
        run_round(run, trace, &history);
        return;
    }
    bool grows = keeps_growing(run, trace, &history, deadline);

    /* The calls from here on are not the trace's, so a fault that they meet could not be shown. */
    run->verdict.journal = NULL;
    run->verdict.is_probing = true;
    bool lost = grows && (has_threads() ? is_lost_on_threads : growth_is_loss)(run, trace, &history,
                                                                               deadline);
    bool may_restart = !has_threads() && !run->model.blocks_were_dropped && history.rounds > 1;
    size_t each_round = !lost && may_restart && trace->length <= TREND_CALLS
                            ? capacity_lost_each_round(run, trace)
                            : 0;
    run->verdict.journal = kept;
    if (lost || each_round != 0)
        fail_for_loss(run, &history, each_round);
}
