#include "engine/entry.h"

#include "engine/cuts.h"
#include "engine/excerpt.h"
#include "engine/observe.h"
#include "engine/pace.h"
#include "engine/suspects.h"
#include "run/guard.h"
#include "run/isolate.h"
#include "run/repeat.h"
#include "run/usage.h"
#include "target/target.h"
#include "trace/random.h"
#include "trace/raw.h"

#include <signal.h>
#include <sys/prctl.h>

#define SUSPICIOUS_SECONDS 0.25 /* triage decides whether it really is a hang */
#define IMPATIENT_SECONDS 0.01
#define BRIEF_REPEAT_SECONDS 0.1
#define LONG_REPEAT_SECONDS 2.0

enum { WHOLE_BLOCKS_ONE_IN = 32, BRIEF_REPEAT_CALLS = 512 };

static struct status *status;
static struct random luck;

static void set_up(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* AFL++ leaves this process stopped between inputs */
    status = open_status();
    pace_start(seconds_now());
    repeat_budget.seconds = BRIEF_REPEAT_SECONDS;
    repeat_budget.further_calls = 0;
    mute_allowed_kinds();
    keep_crash_handler();
    if (is_isolated())
        isolation_prepare();
    else
        guard_process();
}

static void run_counted(const struct trace *trace, enum care care)
{
    if (is_isolated())
        run_isolated(trace, care);
    else
        run_guarded(trace, care);
    status->calls += outcome->calls;
    status->skipped_calls += outcome->skipped;
    status->blocks += outcome->blocks;
    status->succeeded |= outcome->succeeded;
}

/* A hasty run only suspects a hang or a loss. Without triage, this run decides, as a replay does. */
static void run_in_full(const struct trace *trace)
{
    struct repeat_budget hasty = repeat_budget;
    patience_seconds = HANG_SECONDS;
    repeat_budget = FULL_BUDGET;
    run_counted(trace, THOROUGH);
    repeat_budget = hasty;
}

static bool was_broken(enum kind kind)
{
    for (size_t i = 0; i < outcome->finding_count; i++)
        if (rules[outcome->findings[i].rule].kind == kind &&
            rules[outcome->findings[i].rule].severity == FATAL)
            return true;
    return false;
}

/* Returns the seconds that it took. */
static double run_and_report(const struct trace *trace, enum care care, double start)
{
    bool patient = has_time_for(HANGS, start);
    patience_seconds = patient ? SUSPICIOUS_SECONDS : IMPATIENT_SECONDS;
    run_counted(trace, care);
    bool may_hang = was_broken(KIND_HANG);
    if (stands_alone() && ((patient && may_hang) || was_broken(KIND_LOST_MEMORY)))
        run_in_full(trace);
    else if (may_hang)
        outcome->cut = CUT_SLOW_CALL;
    if (patient && may_hang)
        spend(HANGS, stands_alone() ? seconds_now() - start : SUSPICIOUS_SECONDS);
    for (size_t i = 0; i < outcome->finding_count; i++) {
        const struct finding *finding = &outcome->findings[i];
        if (rules[finding->rule].kind != KIND_HANG || patient)
            save_suspect(trace, finding);
    }
    return seconds_now() - start;
}

static void look_for_lost_memory(const struct trace *excerpt, double now)
{
    /* A target that walks all its blocks needs long, but that must not use up the brief runs' share. */
    bool may_be_long = excerpt->length <= SHORT_EXCERPT && has_time_for(LONG_REPEATS, now);
    repeat_budget.seconds = may_be_long ? LONG_REPEAT_SECONDS : BRIEF_REPEAT_SECONDS;
    /* For a loss that comes only once in many calls. Each length gets about the same time. */
    repeat_budget.calls = BRIEF_REPEAT_CALLS;
    while (repeat_budget.calls < FULL_BUDGET.calls && one_in(&luck, 3))
        repeat_budget.calls *= 4;
    double seconds = run_and_report(excerpt, QUICK, now);
    spend(may_be_long && seconds > BRIEF_REPEAT_SECONDS ? LONG_REPEATS : BRIEF_REPEATS, seconds);
    repeat_budget.seconds = BRIEF_REPEAT_SECONDS;
    status->searches++;
    status->searches_cut_short += outcome->cut != NOT_CUT;
    count_edges(status);
    clear_edges();
}

static void run_input(struct trace *trace, double now)
{
    bool vast = is_vast(trace);
    observe_next_run();
    outcome_clear();
    if (!vast || has_time_for(VAST_INPUTS, now)) {
        status->inputs++;
        enum care care = one_in(&luck, WHOLE_BLOCKS_ONE_IN) ? WHOLE_BLOCKS : QUICK;
        double seconds = run_and_report(trace, care, now);
        /* Init has had its say on this environment, but the calls are still untried. */
        if (outcome->cut == CUT_DECLINED && !stands_alone()) {
            trace->environment.pool_size = trace->environment.limit = 0;
            trace->environment.pool_offset = trace->environment.break_offset = 0;
            seconds = run_and_report(trace, care, now);
        }
        spend(VAST_INPUTS, vast ? seconds : 0);
        count_cut(status);
    }
    give_feedback(status);
}

static void run_in_campaign(const uint8_t *bytes, size_t size)
{
    static struct trace trace, excerpt;
    static bool may_repeat;
    if (status->is_paused)
        pace_skip(wait_for_turn(status));
    double now = seconds_now();
    /* On the input before, and first, so that its edges do not count for this one. */
    if (may_repeat && has_time_for(BRIEF_REPEATS, now)) {
        take_excerpt(&luck, &excerpt, &trace);
        look_for_lost_memory(&excerpt, now);
        now = seconds_now();
    }
    announce_input(bytes, size);
    raw_decode(&trace, bytes, size);
    avoid_cuts(&trace, status);
    run_input(&trace, now);
    may_repeat = outcome->finished && outcome->blocks > 0 && wants_excerpts();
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
    luck.state = digest(bytes, size);
    raw_decode(&trace, bytes, size);
    if (!trace.environment.repeat)
        run_input(&trace, now);
    else if (has_time_for(BRIEF_REPEATS, now))
        look_for_lost_memory(&trace, now);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* AFL++'s driver makes a dummy call before it forks, and a timer would not survive that. */
    if (!raw_has_signature(bytes, size))
        return 0;
    if (status == NULL)
        set_up();
    if (stands_alone())
        run_alone(bytes, size);
    else
        run_in_campaign(bytes, size);
    return 0;
}
