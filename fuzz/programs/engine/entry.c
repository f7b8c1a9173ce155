#include "programs/engine/entry.h"

#include "base/process.h"
#include "drivers/drivers.h"
#include "programs/engine/cuts.h"
#include "programs/engine/excerpt.h"
#include "programs/engine/observe.h"
#include "programs/engine/pace.h"
#include "programs/engine/unconfirmed.h"
#include "run/guard.h"

#include <signal.h>
#include <sys/prctl.h>

#define SUSPICIOUS_TIMEOUT 0.25 /* triage decides whether it really is a hang */
#define BRIEF_TIMEOUT 0.01
#define BRIEF_REPEAT_SECONDS 0.1
#define REPEATED_BYTES (256 * MIB) /* that a brief search may ask for, unless the heap grows */
#define LONG_REPEAT_SECONDS 2.0

enum { WHOLE_BLOCKS_ONE_IN = 32, BRIEF_REPEAT_CALLS = 512 };

static struct run *run;
static struct run_options options;
static struct status *status;
static struct random random_state;

static void set_up(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* AFL++ leaves this process stopped between inputs */
    status = open_status();
    pace_start(seconds_now());
    options = full_options();
    options.budget.further_calls = 0;
    options.heartbeat = &status->heartbeat;
    keep_crash_handler();
    run = run_create();
    guard_process();
}

static void run_counted(const struct run_options *chosen, const struct trace *trace)
{
    run_guarded(run, chosen, drive_trace, trace);
    status->calls += run->outcome->calls;
    status->skipped_calls += run->outcome->skipped;
    status->blocks += run->outcome->blocks;
    status->succeeded |= run->outcome->succeeded;
}

/* A hasty run only suspects a hang or a loss. Without triage, this run decides, as a replay does. */
static void run_in_full(const struct trace *trace)
{
    struct run_options full = full_options();
    run_counted(&full, trace);
}

static bool was_broken(enum kind kind)
{
    FOR_EACH_FINDING(finding, run->outcome)
        if (rules[finding->rule].kind == kind && rule_has(finding->rule, SLOW))
            return true;
    return false;
}

/* Returns the seconds that it took. */
static double run_and_report(const struct trace *trace, enum depth depth, double start)
{
    bool has_time = has_time_for(HANGS, start);
    options.timeout = has_time ? SUSPICIOUS_TIMEOUT : BRIEF_TIMEOUT;
    options.depth = depth;
    run_counted(&options, trace);
    bool may_hang = was_broken(KIND_HANG);
    if (stands_alone() && ((has_time && may_hang) || was_broken(KIND_LOST_MEMORY)))
        run_in_full(trace);
    else if (may_hang)
        run->outcome->cut = CUT_SLOW_CALL;
    if (has_time && may_hang)
        spend(HANGS, stands_alone() ? seconds_now() - start : SUSPICIOUS_TIMEOUT);
    FOR_EACH_FINDING(finding, run->outcome) {
        if (rules[finding->rule].kind != KIND_HANG || has_time)
            save_unconfirmed(&options.muted, trace, finding);
    }
    return seconds_now() - start;
}

/* A run that is not an input, so the engine learns nothing from it. Returns its seconds. */
static double search(const struct trace *trace, double now)
{
    options.observe = NULL;
    options.observe_pause = NULL;
    options.edges = NULL;
    double seconds = run_and_report(trace, QUICK, now);
    status->searches++;
    status->searches_cut_short += run->outcome->cut != NOT_CUT;
    count_edges(status);
    clear_edges();
    return seconds;
}

static bool has_fixed_heap(void)
{
    return !has_threads() && (has_memory(MEMORY_POOL) || profile.memory == 0);
}

static size_t mean_request(const struct trace *trace)
{
    uint64_t bytes = 0;
    FOR_EACH_CALL(call, trace)
        bytes += is_huge(call) ? 0 : bytes_asked(call);
    return (size_t)(bytes / (trace->length + 1));
}

/* Returns whether the search had time to reach a verdict. */
static bool repeat_briefly(const struct trace *excerpt, double now)
{
    options.budget.seconds = BRIEF_REPEAT_SECONDS;
    /* For a loss that comes only once in many calls. Each length gets about the same time,
       except on threads, where there are far more excerpts to try. */
    size_t affordable = REPEATED_BYTES / (1 + mean_request(excerpt)), calls = BRIEF_REPEAT_CALLS;
    while (calls < FULL_BUDGET.calls && one_in(&random_state, has_threads() ? 12 : 3))
        calls *= 4;
    options.budget.calls = calls < affordable ? calls : affordable;
    spend(BRIEF_REPEATS, search(excerpt, now));
    return run->outcome->cut != CUT_OUT_OF_TIME;
}

/* A target that walks all its blocks needs long. Only a heap that was still growing earns that. */
static void repeat_at_length(const struct trace *excerpt, double now)
{
    options.budget.seconds = LONG_REPEAT_SECONDS;
    options.budget.calls = BRIEF_REPEAT_CALLS;
    spend(LONG_REPEATS, search(excerpt, now));
}

/* Returns the time afterwards. */
static double look_for_lost_memory(struct trace *input, double now)
{
    static struct trace excerpt, undecided;
    if (has_time_for(BRIEF_REPEATS, now)) {
        take_excerpt(&random_state, &excerpt, input);
        if (!repeat_briefly(&excerpt, now) &&
            (undecided.length == 0 || excerpt.length <= undecided.length))
            trace_copy(&undecided, &excerpt);
    } else if (undecided.length > 0 && has_time_for(LONG_REPEATS, now)) {
        repeat_at_length(&undecided, now);
        undecided.length = 0;
    } else if (has_fixed_heap() && has_time_for(WHOLE_POOLS, now)) {
        input->environment.whole_pool = true;
        spend(WHOLE_POOLS, search(input, now));
    } else {
        return now;
    }
    return seconds_now();
}

static void run_input(struct input input, struct trace *trace, double now)
{
    bool is_costly = is_costly_input(trace);
    observe_next_run();
    options.observe = observe_allocation;
    options.observe_pause = observe_pause;
    options.edges = hashed_edges();
    options.budget.seconds = BRIEF_REPEAT_SECONDS;
    outcome_clear(run->outcome);
    if (!is_costly || has_time_for(COSTLY_INPUTS, now)) {
        status->inputs++;
        bool is_deep = one_in(&random_state, WHOLE_BLOCKS_ONE_IN) && has_time_for(DEEP_RUNS, now);
        enum depth depth = is_deep ? WHOLE_BLOCKS : QUICK;
        double seconds = run_and_report(trace, depth, now);
        /* Init has had its say on this environment, but the calls are still untried. */
        if (run->outcome->cut == CUT_DECLINED && !stands_alone()) {
            trace->environment.pool_size = trace->environment.limit = 0;
            trace->environment.pool_offset = trace->environment.break_offset = 0;
            seconds = run_and_report(trace, depth, now);
        }
        spend(COSTLY_INPUTS, is_costly ? seconds : 0);
        spend(DEEP_RUNS, is_deep ? seconds : 0);
        note_duration(input, seconds, run->outcome->calls);
        count_cut(run->outcome, status);
    }
    give_feedback(run->outcome, status);
}

static void run_in_campaign(const uint8_t *bytes, size_t size)
{
    static struct trace trace;
    static bool may_repeat;
    if (status->is_paused)
        pace_skip(wait_for_turn(status));
    /* On the input before, and first, so that its edges do not count for this one. */
    double now = may_repeat ? look_for_lost_memory(&trace, seconds_now()) : seconds_now();

    announce_input(bytes, size);
    raw_decode(&trace, bytes, size);
    avoid_cuts(&trace, status);
    run_input((struct input){bytes, size}, &trace, now);
    may_repeat = run->outcome->finished && run->outcome->blocks > 0 && wants_excerpts();
}

static uint64_t digest(const uint8_t *bytes, size_t size)
{
    uint64_t sum = size, word;
    for (size_t i = 0; i + sizeof word <= size; i += sizeof word) {
        __builtin_memcpy(&word, bytes + i, sizeof word);
        sum = sum * 31 + word;
    }
    return sum;
}

/* Every choice follows from the input, so that its crash file crashes again. */
static void run_alone(const uint8_t *bytes, size_t size)
{
    static struct trace trace;
    double now = seconds_now();
    random_state.state = digest(bytes, size);
    raw_decode(&trace, bytes, size);
    if (!trace.environment.repeat)
        run_input((struct input){bytes, size}, &trace, now);
    else if (has_time_for(BRIEF_REPEATS, now) && !repeat_briefly(&trace, now) &&
             has_time_for(LONG_REPEATS, now))
        repeat_at_length(&trace, now);
}

void run_engine_input(const uint8_t *bytes, size_t size)
{
    /* AFL++'s driver makes a dummy call before it forks, and a timer would not survive that. */
    if (!raw_has_signature(bytes, size)) {
        observe_next_run();
        show_features();
        return;
    }
    if (status == NULL)
        set_up();
    (stands_alone() ? run_alone : run_in_campaign)(bytes, size);
}
