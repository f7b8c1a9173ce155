#include "programs/triage/shrinking.h"

#include "base/process.h"
#include "shrink/shrink.h"

#include <sys/param.h>

#define QUICK_TIMEOUT 0.015
#define QUICK_BUDGET (UINT64_C(1) << 17)
#define LEAST_WORK (UINT64_C(1) << 26) /* that a variant of a trace with loops may do */

struct search {
    struct trial trial;
    struct cause cause;
    struct trace *trace;
    double deadline;
};

/* How a child process hands back the trace that it has shrunk. */
struct shrunk {
    bool is_finished;
    struct trace trace;
    struct call calls[JOURNAL_ENTRIES];
};

static struct shrunk *shrunk;

static bool shows_the_cause(void *subject, const struct trace *trace)
{
    const struct search *search = subject;
    return shows(&search->trial, trace, &search->cause) != NULL;
}

static void expand_probes(void *subject, struct trace *trace)
{
    const struct search *search = subject;
    run_recorded(&search->trial, trace);
    const struct finding *finding = find_cause(&search->trial, &search->cause);
    if (finding != NULL && is_plain_trace(trace))
        recorded_calls(search->trial.journal, trace, finding);
}

static void shrink_for(struct search *search)
{
    shrink(search->trace, (struct predicate){shows_the_cause, expand_probes, search},
           search->deadline - seconds_now());
}

static void shrink_in_child(struct trial trial, void *subject)
{
    struct search *search = subject;
    search->trial = trial;
    /* A target that is not put back whole, or that wrecks this process, stops showing the cause. */
    if (!shows_the_cause(search, search->trace))
        return;
    shrink_for(search);
    if (search->trace->length > JOURNAL_ENTRIES || !shows_the_cause(search, search->trace))
        return;
    shrunk->trace = (struct trace){.calls = shrunk->calls, .capacity = JOURNAL_ENTRIES};
    trace_copy(&shrunk->trace, search->trace);
    shrunk->is_finished = true;
}

/* False if each run needs a process of its own, as it does for what a sanitizer reports. */
static bool shrink_in_one_process(struct search *search)
{
    if (shrunk == NULL)
        shrunk = shared_memory(sizeof *shrunk);
    shrunk->is_finished = false;
    if (search->cause.tries == 1 && !rule_has(search->cause.rule, REPORTED_ONCE))
        in_one_child(&search->trial, shrink_in_child, search);
    if (shrunk->is_finished)
        trace_copy(search->trace, &shrunk->trace);
    return shrunk->is_finished;
}

void raise_zero_sizes(struct trace *trace)
{
    FOR_EACH_CALL(call, trace) {
        call->size += has_trait(call->op, REQUESTS) && call->size == 0;
        call->extra += call->op == OP_CALLOC && call->extra == 0;
    }
}

/* Any overlap can also happen to a block of size 0. If that is all it is, changes the trace. */
static bool overlaps_without_zero(const struct trial *trial, struct trace *trace)
{
    struct trace variant = {0};
    trace_copy(&variant, trace);
    raise_zero_sizes(&variant);
    bool overlaps =
        shows(trial, &variant, &(struct cause){.rule = RULE_OVERLAP, .tries = 1}) != NULL;
    if (overlaps)
        trace_copy(trace, &variant);
    trace_destroy(&variant);
    return overlaps;
}

void shrink_to_cause(const struct trial *trial, bool is_quick, struct trace *trace,
                     struct cause *cause, double seconds)
{
    struct search search = {*trial, *cause, trace, seconds_now() + seconds};
    search.cause.shows_when_quick = is_quick;
    search.trial.options.timeout =
        is_quick && rules[cause->rule].kind == KIND_HANG ? QUICK_TIMEOUT : SHRINKING_TIMEOUT;
    search.trial.options.budget = is_quick ? QUICK_BUDGET : FULL_BUDGET;
    double start = seconds_now();
    /* A rare loss needs more rounds. */
    while (is_quick && !shows_the_cause(&search, trace)) {
        bool is_last = !trace->environment.repeat || search.trial.options.budget == FULL_BUDGET;
        search.cause = is_last ? *cause : search.cause;
        if (is_last)
            break;
        search.trial.options.budget = MIN(8 * search.trial.options.budget, FULL_BUDGET);
    }
    if (is_quick && !is_plain_trace(trace))
        search.trial.options.most_work = LEAST_WORK + (uint64_t)(4e9 * (seconds_now() - start));
    if (!is_quick || !shrink_in_one_process(&search))
        shrink_for(&search);
    if (cause->rule == RULE_ZERO_SHARED && overlaps_without_zero(trial, trace)) {
        cause->rule = RULE_OVERLAP;
        shrink_to_cause(trial, is_quick, trace, cause, seconds);
    }
}
