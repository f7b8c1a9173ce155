#include "programs/triage/evidence.h"

#include "base/array.h"
#include "base/process.h"
#include "programs/triage/neighbours.h"

#define WATCHED_TIMEOUT 0.1
#define NEIGHBOUR_TIMEOUT 0.015
#define WATCHED_BUDGET ((struct repeat_budget){0.5, 64, 256, 0})
#define CONTRAST_SECONDS 0.7 /* of processor time */

enum {
    COMPARED_TRACES = 80,
    ORDINARY_ONE_IN = 5,
    LONGEST_CONTRASTED = 2048,
    LATEST_EVENTS = 20000, /* are written whole */
    EARLIER_STORES = 10000,
    LOGGED_ROUNDS = 2,
};

struct runs {
    unsigned failing, passing; /* neighbours */
    unsigned ordinary;         /* traces that pass */
};

static void write_event(struct json *out, const struct event *event)
{
    const uint64_t numbers[] = {event->action,      event->site,       event->call,
                                event->bytes.start, event->bytes.size, event->value};
    json_open(out, NULL, '[');
    for (size_t i = 0; i < LENGTH_OF(numbers); i++)
        json_number(out, NULL, numbers[i]);
    json_close(out, ']');
}

static void write_log(struct json *out, const struct watch *watch)
{
    size_t whole = watch->count > LATEST_EVENTS ? watch->count - LATEST_EVENTS : 0, first = whole;
    for (size_t stores = 0; first > 0 && stores < EARLIER_STORES;)
        stores += watch->log[--first].action == DID_STORE;
    json_number(out, "is_whole", first == 0 && watch->count < MOST_EVENTS / 2);
    json_open(out, "log", '[');
    for (size_t i = first; i < watch->count; i++)
        if (i >= whole || watch->log[i].action == DID_STORE)
            write_event(out, &watch->log[i]);
    json_close(out, ']');
}

/* A run that breaks another rule, or has no verdict, counts for neither side. */
static struct runs judge_run(struct outcome *outcome, struct symptom symptom, bool is_ordinary)
{
    bool fails = find_symptom(outcome, symptom) != NULL, passes = !fails && outcome->finished;
    return (struct runs){fails && !is_ordinary, passes && !is_ordinary, passes && is_ordinary};
}

static void add_runs(struct runs *sum, struct runs more)
{
    sum->failing += more.failing;
    sum->passing += more.passing;
    sum->ordinary += more.ordinary;
}

static void write_runs(struct json *out, struct runs runs)
{
    json_open(out, "runs", '[');
    json_number(out, NULL, runs.failing);
    json_number(out, NULL, runs.passing);
    json_number(out, NULL, runs.ordinary);
    json_close(out, ']');
}

static void contrast(struct json *out, struct trial trial, struct watch *watch,
                     const struct trace *trace)
{
    struct runs all = {0}, *with = grow_array(NULL, 0, watch->distinct_count + 1, sizeof *with);
    struct runs verdict = {.failing = 1};
    struct trace neighbour = {0};
    double deadline = seconds_with_children() + CONTRAST_SECONDS;
    watch->keeps_log = false;
    watch->symptom.call = 0;
    trial.options.timeout = NEIGHBOUR_TIMEOUT;
    for (unsigned number = 0;; number++) {
        add_runs(&all, verdict);
        for (size_t i = 0; i < watch->distinct_count; i++)
            if (take_event(watch, &watch->distinct[i]))
                add_runs(&with[i], verdict);
        if (number == COMPARED_TRACES || trace->length > LONGEST_CONTRASTED ||
            seconds_with_children() > deadline)
            break;
        bool is_ordinary = number % ORDINARY_ONE_IN == ORDINARY_ONE_IN - 1;
        if (is_ordinary)
            make_ordinary_trace(&neighbour, number);
        else
            make_neighbour(&neighbour, trace, number);
        trial.options.depth = is_ordinary ? WHOLE_BLOCKS : THOROUGH;
        run_isolated(trial.run, &trial.options, drive_trace, &neighbour);
        verdict = judge_run(trial.run->outcome, watch->symptom, is_ordinary);
    }
    write_runs(out, all);
    json_open(out, "contrast", '[');
    for (size_t i = 0; i < watch->distinct_count; i++) {
        json_open(out, NULL, '{');
        json_number(out, "action", watch->distinct[i].action);
        json_number(out, "site", watch->distinct[i].site);
        json_number(out, "call", watch->distinct[i].call);
        write_runs(out, with[i]);
        json_close(out, '}');
    }
    json_close(out, ']');
    trace_destroy(&neighbour);
    free(with);
}

static const struct finding *run_watched(const struct trial *trial, struct watch *watch,
                                         const struct trace *trace)
{
    for (size_t i = 0; i < watch->distinct_count; i++)
        take_event(watch, &watch->distinct[i]);
    watch->count = watch->distinct_count = 0;
    run_recorded(trial, trace);
    return find_symptom(trial->run->outcome, watch->symptom);
}

void gather_evidence(struct json *out, struct trial trial, struct trace *trace,
                     struct symptom symptom)
{
    struct watch *watch = watch_create();
    watch->symptom = symptom;
    watch->keeps_log = true;
    /* Each round frees what its calls have left, so it has at most twice as many. */
    watch->last_logged_call = symptom.call == 0 && trace->environment.repeat
                                  ? LOGGED_ROUNDS * 2 * trace->length
                                  : SIZE_MAX;
    trace_forget_names(trace);
    trial.options.timeout = WATCHED_TIMEOUT;
    trial.options.budget = WATCHED_BUDGET;
    const struct finding *finding = run_watched(&trial, watch, trace);
    if (finding == NULL && trace->environment.repeat) {
        trial.options.budget.calls = FULL_BUDGET.calls;
        finding = run_watched(&trial, watch, trace);
    }
    /* Without the optimiser, the same damage may well show under another rule. */
    struct outcome *outcome = trial.run->outcome;
    if (finding == NULL && outcome->finding_count > 0 && !outcome->finished) {
        finding = &outcome->findings[outcome->finding_count - 1];
        watch->symptom = (struct symptom){finding->rule, 0, finding->line};
        bool is_alike = rule_has(finding->rule, DAMAGE) &&
                        (rule_has(symptom.rule, DAMAGE) || symptom.rule == RULE_USABLE_TOO_LARGE);
        finding = is_alike ? finding : NULL;
    }
    json_open(out, NULL, '{');
    if (finding != NULL) {
        json_text(out, "rule", rules[finding->rule].name);
        json_pair(out, "bad", finding->bad.start, finding->bad.size);
        json_number(out, "in_checker", finding->context.phase == IN_CHECKER);
        explain_run(out, trial.journal, trace, finding);
        write_log(out, watch);
        contrast(out, trial, watch, trace);
    }
    json_close(out, '}');
}
