/* What both engines call with each input. */
#include "engine/feedback.h"
#include "engine/status.h"
#include "engine/suspects.h"
#include "memory/grants.h"
#include "model/shadow.h"
#include "run/guard.h"
#include "run/isolate.h"
#include "run/repeat.h"
#include "run/usage.h"
#include "target/target.h"
#include "trace/random.h"
#include "trace/raw.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SUSPICIOUS_SECONDS 0.25 /* triage decides whether it really is a hang */
#define IMPATIENT_SECONDS 0.01
#define BRIEF_REPEAT_SECONDS 0.1
#define LONG_REPEAT_SECONDS 2.0
#define VAST_SIZE ((uint64_t)4 << 20)
#define NEVER_GRANTED ((uint64_t)1 << 48)
#define COSTLY_SHARE 0.12

enum {
    WHOLE_BLOCKS_ONE_IN = 32,
    SHORT_EXCERPT = 6,
    BRIEF_REPEAT_CALLS = 1024,
    SIZE_STEPS = 66,
    LIVE_FEATURES = 1,
    CALL_FEATURES = 16,
    RESULTS = 3, /* NULL, a block, a block from new memory */
};
_Static_assert(CALL_FEATURES + (OP_FREE + 1) * SIZE_STEPS * RESULTS <= FEATURES, "room for each");

struct observations {
    uint8_t features[FEATURES];
    size_t most_live;
};

static struct observations *observed;
static struct status *status;
static struct random luck;

/* Seconds spent on the slow kinds of work, each of which gets only its share of the campaign. */
static double started, spent_vast, spent_hanging, spent_repeating, spent_repeating_long;

static unsigned magnitude(uint64_t number)
{
    return number == 0 ? 0 : 64 - (unsigned)__builtin_clzll(number);
}

static void observe(const struct call *call, size_t grants_before)
{
    if (call->op >= OP_FREE)
        return;
    bool live = block_in(call->block)->state == BLOCK_LIVE &&
                block_in(call->block)->number == context.number;
    unsigned result = live + (live && granted.grants != grants_before);
    observed->features[CALL_FEATURES + (call->op * SIZE_STEPS + magnitude(call->size)) * RESULTS +
                       result] = 1;
    observed->most_live = live_count() > observed->most_live ? live_count() : observed->most_live;
}

static bool is_isolated(void)
{
    return profile.is_library || profile.threads > 1;
}

static void set_up(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* AFL++ leaves this process stopped between inputs */
    observed = shared_memory(sizeof *observed);
    status = open_status();
    started = seconds_now();
    repeat_budget.seconds = BRIEF_REPEAT_SECONDS;
    mute_allowed_kinds();
    if (is_isolated())
        isolation_prepare();
    else
        guard_process();
}

static bool has_time(double spent, double now)
{
    return spent <= COSTLY_SHARE * (now - started);
}

/* Whether it may be granted more memory than can be cleared or copied in a moment. */
static bool is_vast(const struct trace *trace)
{
    const struct environment *environment = &trace->environment;
    if (profile.takes_pool && environment->pool_size > VAST_SIZE && profile.pool_min <= VAST_SIZE)
        return true;
    if (!profile.is_library && (environment->limit != 0 || !target_has(OP_REFUSE)))
        return false;
    for (const struct call *call = trace->calls; call < trace->calls + trace->length; call++)
        if (call->op < OP_FREE && (call->size | call->extra) > VAST_SIZE &&
            (call->size | call->extra) < NEVER_GRANTED)
            return true;
    return false;
}

/* Returns the time at its end. */
static double run_and_report(const struct trace *trace, enum care care, double start)
{
    bool patient = has_time(spent_hanging, start);
    patience_seconds = patient ? SUSPICIOUS_SECONDS : IMPATIENT_SECONDS;
    if (is_isolated())
        run_isolated(trace, care);
    else
        run_guarded(trace, care);
    status->calls += outcome->calls;
    status->blocks += outcome->blocks;
    for (const struct finding *f = outcome->findings;
         f < outcome->findings + outcome->finding_count; f++) {
        if (f->rule == RULE_HANG && patient)
            spent_hanging += SUSPICIOUS_SECONDS;
        if (f->rule != RULE_HANG || patient)
            save_suspect(trace, f);
    }
    if (outcome->tainted && !is_isolated())
        _exit(0); /* the heapproof command starts another worker */
    return seconds_now();
}

static void clear_edges(void)
{
    struct counters edges = edge_counters();
    if (edges.size > 0)
        memset(edges.bytes, 0, edges.size);
}

/* An input that broke off earns nothing, so that the corpus grows around known bugs. */
static void give_feedback(void)
{
    count_edges(status);
    status->most_live =
        observed->most_live > status->most_live ? observed->most_live : status->most_live;
    observed->features[LIVE_FEATURES +
                       magnitude(observed->most_live) % (CALL_FEATURES - LIVE_FEATURES)] = 1;
    if (!outcome->finished && !outcome->declined) {
        clear_edges();
        memset(observed->features, 0, FEATURES);
    }
    observed->features[0] = 1; /* an engine gives up if no input shows anything */
    publish_features(observed->features);
}

/* Short excerpts make rounds quick. Now and then one gets a long run in its own, smaller pool,
   where a loss of a few bytes a round shows. */
static void look_for_lost_memory(const struct trace *trace, double now)
{
    struct trace excerpt = *trace;
    size_t length = (size_t)of_magnitude(&luck, 0, one_in(&luck, 8) ? 8 : 4);
    bool persists = one_in(&luck, 64);
    if (length < trace->length) {
        excerpt.calls += below(&luck, (uint32_t)(trace->length - length + 1));
        excerpt.length = length;
    }
    excerpt.environment.repeat = true;
    if (!persists || one_in(&luck, 2))
        excerpt.environment.pool_size = 0;
    /* A target that walks all its blocks needs long, but that must not use up the share. */
    bool affords_long = excerpt.length <= SHORT_EXCERPT && has_time(spent_repeating_long, now);
    repeat_budget = FULL_BUDGET;
    repeat_budget.seconds = affords_long ? LONG_REPEAT_SECONDS : BRIEF_REPEAT_SECONDS;
    repeat_budget.calls = persists ? repeat_budget.calls : BRIEF_REPEAT_CALLS;
    double taken = run_and_report(&excerpt, QUICK, now) - now;
    *(affords_long && taken > BRIEF_REPEAT_SECONDS ? &spent_repeating_long : &spent_repeating) +=
        taken;
    repeat_budget.seconds = BRIEF_REPEAT_SECONDS;
    count_edges(status);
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

    double start = seconds_now();
    if (may_repeat && has_time(spent_repeating, start)) {
        /* On the input before, and first, so that its edges do not count for this one. */
        call_observer = NULL;
        look_for_lost_memory(&trace, start);
        clear_edges();
        start = seconds_now();
    }

    raw_decode(&trace, bytes, size);
    bool vast = is_vast(&trace);
    memset(observed, 0, sizeof *observed);
    outcome_clear();
    if (!vast || has_time(spent_vast, start)) {
        call_observer = observe;
        status->inputs++;
        double end = run_and_report(
            &trace, one_in(&luck, WHOLE_BLOCKS_ONE_IN) ? WHOLE_BLOCKS : QUICK, start);
        spent_vast += vast ? end - start : 0;
    }
    may_repeat = outcome->finished && outcome->blocks > 0 && profile.threads <= 1 &&
                 !(muted_rules >> RULE_LOST_MEMORY & 1);
    give_feedback();
    return 0;
}
