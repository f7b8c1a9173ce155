#include "search/entry.h"

#include "drivers/drivers.h"
#include "mutator/schedule.h"
#include "run/admit.h"
#include "run/budget.h"
#include "run/guard.h"
#include "search/observe.h"
#include "search/prefix.h"
#include "search/steering.h"
#include "search/unconfirmed.h"
#include "trace/raw.h"

#include <signal.h>
#include <sys/prctl.h>

#define SUSPICIOUS_TIMEOUT 0.25 /* triage decides whether it really is a hang */
#define BRIEF_TIMEOUT 0.01      /* while hangs have had their share of the work */

enum {
    HANGS_SHARE_ONE_IN = 8,
    WHOLE_BLOCKS_ONE_IN = 32,
    UNSAMPLED_ONE_IN = 4,
    LARGEST_UNSAMPLED = 26,    /* budget */
    SMALLEST_POOL_ONE_IN = 16, /* of the inputs whose pool is declined */
    LARGEST_SMALL_POOL = 1 << 16,
    SEEDS_ROUNDS_BITS = 18,
    OFTEN_TRIED = 32,          /* inputs */
    WORK_PER_STORED_LINE = 32, /* to mutate and to decode it */
    WORK_OF_FILLING_THE_MACHINE = 1 << 28,
};

static struct run *run;
static struct run_options options;
static struct status *status;
static struct trace *running;
static uint64_t all_work, work_in_hangs;

/* So that what is saved of the input makes the same calls in a replay. */
static void shorten_loop(size_t index, uint64_t passes)
{
    running->calls[index].size = passes;
}

static void set_up(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* AFL++ leaves this process stopped between inputs */
    status = open_status();
    read_prefix();
    options = full_options();
    options.heartbeat = &status->heartbeat;
    options.observe = observe_call;
    options.observe_heap = observe_heap;
    options.observe_pause = observe_pause;
    options.edges = hashed_edges();
    keep_crash_handler();
    run = run_create();
    guard_process();
}

static void raise_to(uint64_t *most, uint64_t value)
{
    *most = value > *most ? value : *most;
}

static void run_counted(const struct run_options *chosen, const struct trace *trace)
{
    static uint32_t tries[OP_COUNT];
    const struct outcome *outcome = run->outcome;
    run_guarded(run, chosen, drive_trace, trace);
    status->calls += outcome->calls;
    status->skipped_calls += outcome->skipped;
    status->blocks += outcome->blocks;
    status->succeeded |= outcome->succeeded;
    for (uint64_t rest = outcome->tried & ~status->tried; rest != 0; rest &= rest - 1)
        status->tried |= ++tries[__builtin_ctzll(rest)] >= OFTEN_TRIED ? rest & -rest : 0;
    raise_to(&status->pool_filled, outcome->pool_filled);
    if (trace->environment.repeat || trace->environment.whole_pool)
        return;
    raise_to(&status->most_live, outcome->most_live);
    raise_to(&status->most_live_bytes, outcome->most_live_bytes);
    raise_to(&status->most_calls, outcome->calls);
}

/* The first that the engine can only suspect, or NULL. */
static const struct finding *slow_finding(void)
{
    FOR_EACH_FINDING(finding, run->outcome)
        if (rule_has(finding->rule, SLOW) && rule_counts(finding->rule))
            return finding;
    return NULL;
}

static void run_and_report(const struct trace *trace)
{
    bool may_wait = work_in_hangs <= all_work / HANGS_SHARE_ONE_IN;
    double of_budget = 1e-9 * (double)(UINT64_C(1) << trace->environment.budget);
    options.timeout =
        may_wait || of_budget > SUSPICIOUS_TIMEOUT ? SUSPICIOUS_TIMEOUT : BRIEF_TIMEOUT + of_budget;
    run_counted(&options, trace);
    const struct finding *suspicion = slow_finding();
    bool may_hang = suspicion != NULL && rules[suspicion->rule].kind == KIND_HANG;
    work_in_hangs += may_hang && may_wait ? (uint64_t)(1e9 * SUSPICIOUS_TIMEOUT) : 0;
    learn_from(run->outcome);
    /* A program from `heapproof build` has no triage, so it confirms the suspicion itself. */
    if (stands_alone() && suspicion != NULL && (may_wait || !may_hang)) {
        struct run_options full = full_options();
        run_counted(&full, trace);
    } else if (may_hang) {
        run->outcome->cut = CUT_SLOW_CALL;
    }
    uint64_t saved = 0;
    FOR_EACH_FINDING(finding, run->outcome)
        if (rules[finding->rule].kind != KIND_HANG || may_wait || !stands_alone())
            save_unconfirmed(&options.muted, &saved, trace, run->outcome, finding);
}

/* In the smallest pool that init accepts, its own headers barely fit. */
static void seek_smallest_pool(struct trace *trace, uint64_t declined)
{
    for (uint64_t accepted = LARGEST_SMALL_POOL; accepted > declined + 1;) {
        uint64_t size = trace->environment.pool_size = (declined + accepted) / 2;
        run_and_report(trace);
        *(run->outcome->cut == CUT_DECLINED ? &declined : &accepted) = size;
    }
}

/* Init has declined the pool, so the calls run with a plainer one: first of the same size, which
   tells whether the size was the reason. */
static void run_with_other_pools(struct trace *trace)
{
    struct environment *environment = &trace->environment;
    uint64_t size = run->system.pieces.pool_size;
    status->declined_pools += has_memory(MEMORY_POOL);
    if (has_memory(MEMORY_POOL) && environment->pool_size != 0 &&
        environment->choice % SMALLEST_POOL_ONE_IN == 0) {
        seek_smallest_pool(trace, size);
        environment->pool_size = size;
    }
    environment->limit = environment->pool_offset = environment->break_offset = 0;
    if (environment->pool_size != 0 && size >= profile.pool_min && size <= profile.pool_promised) {
        run_and_report(trace);
        if (run->outcome->cut != CUT_DECLINED)
            return;
        status->declined_size = size;
    }
    environment->pool_size = 0;
    run_and_report(trace);
}

/* It follows from the input, so that an engine's crash file crashes again. */
static enum depth depth_for(const struct trace *trace)
{
    uint64_t hash = mix(trace->length + trace->environment.choice);
    return hash % WHOLE_BLOCKS_ONE_IN == 0 && is_plain_trace(trace) ? WHOLE_BLOCKS
           : hash % UNSAMPLED_ONE_IN == 0 && trace->environment.budget <= LARGEST_UNSAMPLED
               ? QUICK
               : SAMPLED;
}

static void run_input(struct trace *trace, enum cut avoided)
{
    struct environment *environment = &trace->environment;
    bool is_measurement = environment->repeat || environment->whole_pool;
    const struct outcome *outcome = run->outcome;
    /* A seed has no budget, and runs to its end. */
    if (environment->budget == 0 || environment->budget > LARGEST_BUDGET)
        environment->budget = is_measurement ? SEEDS_ROUNDS_BITS : LARGEST_BUDGET;
    if (!is_measurement)
        limit_lone_thread(trace);
    options.depth = depth_for(trace);
    /* A crash file cannot be rewritten. A seed keeps its counts, and so does a record of costs. */
    options.shorten_loop =
        stands_alone() || environment->costs || environment->budget == LARGEST_BUDGET
            ? NULL
            : shorten_loop;
    running = trace;
    status->inputs++;
    observe_next_run();
    run_and_report(trace);
    if (outcome->cut == CUT_DECLINED && !stands_alone())
        run_with_other_pools(trace);
    status->searches += is_measurement;
    status->searches_cut_short += is_measurement && outcome->cut != NOT_CUT;
    enum cut cut = outcome->cut != NOT_CUT ? outcome->cut : avoided;
    if (!is_measurement && cut != NOT_CUT)
        status->cut_short[cut - 1]++;
    /* An input that broke off earns nothing, so that the corpus grows around known bugs. */
    give_feedback(!is_measurement && (outcome->finished || outcome->cut == CUT_DECLINED), status);
}

uint64_t run_engine_input(const uint8_t *bytes, size_t size)
{
    static struct trace trace;
    /* AFL++'s driver makes a dummy call before it forks, and a timer would not survive that. */
    if (!raw_has_signature(bytes, size)) {
        observe_next_run();
        show_features();
        return 0;
    }
    if (status == NULL)
        set_up();
    wait_for_turn(status);
    uint64_t before = work_done();
    announce_input(bytes, size);
    raw_decode(&trace, bytes, size);
    counted_work += trace.length * WORK_PER_STORED_LINE;
    enum cut avoided = stands_alone() ? NOT_CUT : steer(&trace);
    run_input(with_prefix(&trace), avoided);
    counted_work += run->outcome->cut == CUT_MEMORY_LIMIT ? WORK_OF_FILLING_THE_MACHINE : 0;
    uint64_t work = work_done() - before;
    all_work += work;
    status->finished_inputs++;
    return work;
}
