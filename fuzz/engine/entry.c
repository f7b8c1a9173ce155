/* What both engines call with each input. */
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

enum { WHOLE_BLOCKS_ONE_IN = 32, SHORT_EXCERPT = 6, BRIEF_REPEAT_CALLS = 512 };

static struct status *status;
static struct random luck;

static bool is_isolated(void)
{
    return profile.is_library || profile.threads > 1;
}

static void set_up(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* AFL++ leaves this process stopped between inputs */
    status = open_status();
    pace_start(seconds_now());
    repeat_budget.seconds = BRIEF_REPEAT_SECONDS;
    mute_allowed_kinds();
    if (is_isolated())
        isolation_prepare();
    else
        guard_process();
}

/* Returns the seconds that it took. */
static double run_and_report(const struct trace *trace, enum care care, double start)
{
    bool patient = has_time_for(HANGS, start);
    patience_seconds = patient ? SUSPICIOUS_SECONDS : IMPATIENT_SECONDS;
    if (is_isolated())
        run_isolated(trace, care);
    else
        run_guarded(trace, care);
    status->calls += outcome->calls;
    status->blocks += outcome->blocks;
    for (size_t i = 0; i < outcome->finding_count; i++) {
        const struct finding *finding = &outcome->findings[i];
        if (finding->rule == RULE_HANG && patient)
            spend(HANGS, SUSPICIOUS_SECONDS);
        if (finding->rule != RULE_HANG || patient)
            save_suspect(trace, finding);
    }
    return seconds_now() - start;
}

/* Mostly a few calls, which make rounds quick. Or one call many times, which overflows a cache. */
static void take_excerpt(struct trace *excerpt, const struct trace *trace)
{
    size_t length = (size_t)of_magnitude(&luck, 0, one_in(&luck, 4) ? 8 : 3);
    bool one_call = length > SHORT_EXCERPT && one_in(&luck, 2);
    length = length < trace->length || one_call ? length : trace->length;
    size_t first = below(&luck, (uint32_t)(one_call ? trace->length : trace->length - length + 1));
    excerpt->environment = trace->environment;
    excerpt->length = excerpt->blocks = 0;
    for (size_t i = 0; i < length; i++)
        trace_append(excerpt, trace->calls[one_call ? first : first + i]);
}

static void look_for_lost_memory(const struct trace *trace, double now)
{
    static struct trace excerpt;
    take_excerpt(&excerpt, trace);
    excerpt.environment.repeat = true;
    if (!one_in(&luck, 8))
        excerpt.environment.pool_size = 0;
    /* A target that walks all its blocks needs long, but that must not use up the brief runs' share. */
    bool may_be_long = excerpt.length <= SHORT_EXCERPT && has_time_for(LONG_REPEATS, now);
    repeat_budget.seconds = may_be_long ? LONG_REPEAT_SECONDS : BRIEF_REPEAT_SECONDS;
    /* For a loss that comes only once in many calls. Each length gets about the same time. */
    repeat_budget.calls = BRIEF_REPEAT_CALLS;
    while (repeat_budget.calls < FULL_BUDGET.calls && one_in(&luck, 3))
        repeat_budget.calls *= 4;
    double seconds = run_and_report(&excerpt, QUICK, now);
    spend(may_be_long && seconds > BRIEF_REPEAT_SECONDS ? LONG_REPEATS : BRIEF_REPEATS, seconds);
    repeat_budget.seconds = BRIEF_REPEAT_SECONDS;
    count_edges(status);
    clear_edges();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct trace trace;
    static bool may_repeat;
    /* AFL++'s driver makes a dummy call before it forks, and a timer would not survive that. */
    if (!raw_has_signature(bytes, size))
        return 0;
    if (status == NULL)
        set_up();

    double now = seconds_now();
    /* On the input before, and first, so that its edges do not count for this one. */
    if (may_repeat && has_time_for(BRIEF_REPEATS, now)) {
        look_for_lost_memory(&trace, now);
        now = seconds_now();
    }

    raw_decode(&trace, bytes, size);
    bool vast = is_vast(&trace);
    observe_next_run();
    outcome_clear();
    if (!vast || has_time_for(VAST_INPUTS, now)) {
        status->inputs++;
        enum care care = one_in(&luck, WHOLE_BLOCKS_ONE_IN) ? WHOLE_BLOCKS : QUICK;
        double seconds = run_and_report(&trace, care, now);
        spend(VAST_INPUTS, vast ? seconds : 0);
    }
    may_repeat = outcome->finished && outcome->blocks > 0 && profile.threads <= 1 &&
                 !(muted_rules >> RULE_LOST_MEMORY & 1);
    give_feedback(status);
    return 0;
}
