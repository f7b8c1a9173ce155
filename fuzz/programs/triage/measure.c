#include "programs/triage/commands.h"

#include "base/process.h"
#include "run/admit.h"
#include "run/guard.h"
#include "shrink/shrink.h"
#include "trace/read.h"

#include <string.h>
#include <sys/param.h>

/* The worst call may well be a slow one. It must not be ended when it is run again. */
#define MEASURING_TIMEOUT 0.9
#define WORST_CASE_TIMEOUT (2 * MEASURING_TIMEOUT)

enum { SCALE = 4 };
enum { MOST_HALVINGS = 7 };

static const char *const cost_names[COST_COUNT] = {"call_steps", "call_steps_with_room",
                                                   "footprint", "kept_bytes"};

struct worst_case {
    struct trial trial;
    enum cost cost;
    uint64_t value;
};

/* The places of the command's words. */
enum { MOST_LINES, MOST_LINES_WITH_COSTS, MOST_MEASURED_WORK, GIVEN_POOL, COST_NAME, SECONDS };

/* In memory that children share. */
struct measuring {
    struct json *out;
    char **words, **next_path;
    unsigned hangs;
};

static void prepare_measurement(struct trial *trial, struct trace *trace, char **words)
{
    struct environment *environment = &trace->environment;
    uint64_t lines =
        strtoull(words[environment->costs ? MOST_LINES_WITH_COSTS : MOST_LINES], NULL, 10);
    uint64_t pool = strtoull(words[GIVEN_POOL], NULL, 10);
    if (lines != 0) {
        environment->stop_after = lines;
        environment->budget = 0;
    }
    environment->repeat = environment->whole_pool = false;
    environment->costs = true;
    environment->pool_size = pool != 0 ? pool : environment->pool_size;
    trace_forget_names(trace);
    enum op ending = target_has(OP_FREE) ? OP_FREE_ALL : OP_RESET;
    if (trace->length == 0 || trace->calls[trace->length - 1].op != ending)
        trace_append(trace, (struct call){.op = ending});
    trial->options.depth = SAMPLED;
    trial->options.timeout = MEASURING_TIMEOUT;
    trial->options.most_work = strtoull(words[MOST_MEASURED_WORK], NULL, 10);
    trial->options.compares_costs = trial->options.limits_memory_per_call = true;
}

static bool ran_out_of_work(const struct outcome *outcome, const struct trace *trace)
{
    return outcome->stopped_after != 0 && outcome->stopped_after != trace->environment.stop_after;
}

static void write_worst(struct json *out, const char *name, const struct worst *worst)
{
    size_t sizes = HEAP_MAGNITUDES;
    while (sizes > 0 && worst->by_size[sizes - 1] == 0)
        sizes--;
    json_open(out, name, '[');
    for (size_t size = 0; size < sizes; size++)
        json_number(out, NULL, worst->by_size[size]);
    json_close(out, ']');
}

static void write_measurement(struct json *out, struct outcome *outcome, const struct trace *trace)
{
    json_open(out, NULL, '{');
    json_number(out, "finished", outcome->finished && outcome->cut == NOT_CUT);
    json_number(out, "ran_out_of_work", ran_out_of_work(outcome, trace));
    json_number(out, "is_fixed", !has_memory(MEMORY_SOURCE));
    json_number(out, "calls", outcome->calls);
    json_number(out, "failed", outcome->failed);
    json_number(out, "skipped", outcome->skipped);
    json_open(out, "broken", '{');
    FOR_EACH_FINDING(finding, outcome)
        if (rule_counts(finding->rule))
            json_text(out, rules[finding->rule].name, finding->remark);
    json_close(out, '}');
    json_number(out, "results", outcome->costs.results);
    json_number(out, "steps", outcome->costs.steps);
    json_number(out, "memory", outcome->costs.memory);
    json_open(out, "worst", '{');
    for (enum cost cost = 0; cost < COST_COUNT; cost++)
        write_worst(out, cost_names[cost], &outcome->costs.worst[cost]);
    json_close(out, '}');
    json_close(out, '}');
}

/* In a process that has made other runs, a bad end may be their doing. It then returns false, and
   leaves the trace for a fresh one. */
static bool measure_next(struct trial trial, struct measuring *all)
{
    struct outcome *outcome = trial.run->outcome;
    struct trace trace = {0};
    char error[READ_ERROR_SIZE];
    if (trace_read(&trace, *all->next_path, error)) {
        prepare_measurement(&trial, &trace, all->words);
        /* The optimiser can make a bug hang on a whole corpus. */
        trial.options.timeout /= 1 << MIN(all->hangs, MOST_HALVINGS);
        trial.execute(trial.run, &trial.options, drive_trace, &trace);
        if (trial.execute == run_guarded && !outcome->finished && outcome->cut != CUT_DECLINED)
            return false;
        all->hangs += find_cause(&trial, &(struct cause){.rule = RULE_HANG}) != NULL;
        write_measurement(all->out, outcome, &trace);
    } else {
        json_error(all->out, error);
    }
    fflush(all->out->out);
    trace_destroy(&trace);
    all->next_path++;
    return true;
}

static void measure_until_trouble(struct trial trial, void *subject)
{
    struct measuring *all = subject;
    while (*all->next_path != NULL && measure_next(trial, all))
        continue;
}

void measure_traces(struct json *out, struct trial trial, char **paths, char **words)
{
    struct measuring *all = shared_memory(sizeof *all);
    *all = (struct measuring){out, words, paths};
    while (*all->next_path != NULL) {
        if (all->next_path[1] != NULL)
            in_one_child(&trial, measure_until_trouble, all);
        if (*all->next_path != NULL)
            measure_next(trial, all);
    }
}

static uint64_t cost_of_trace(const struct worst_case *worst, const struct trace *trace)
{
    const struct outcome *outcome = worst->trial.run->outcome;
    run_guarded(worst->trial.run, &worst->trial.options, drive_trace, trace);
    return outcome->finished ? outcome->costs.worst[worst->cost].value : 0;
}

/* A trace that only a limit of work ends would end elsewhere in a replay. */
static bool is_as_costly(void *subject, const struct trace *trace)
{
    const struct worst_case *worst = subject;
    const struct outcome *outcome = worst->trial.run->outcome;
    return trace->environment.costs && cost_of_trace(worst, trace) >= worst->value &&
           outcome->blocks > 0 && !ran_out_of_work(outcome, trace);
}

/* Most settings have nothing to do with a cost, and trying each would take a run. */
static void try_plain_environment(struct worst_case *worst, struct trace *trace)
{
    struct environment *environment = &trace->environment, given = *environment;
    environment->stop_after = 0;
    given = is_as_costly(worst, trace) ? *environment : given;
    *environment = (struct environment){.costs = true,
                                        .pool_size = given.pool_size,
                                        .choice = given.choice,
                                        .stop_after = given.stop_after};
    if (!is_as_costly(worst, trace))
        *environment = given;
}

static uint64_t cost_on_larger_heap(struct worst_case *worst, struct trace *trace)
{
    struct environment *environment = &trace->environment;
    FOR_EACH_CALL(call, trace)
        call->size *= call->op == OP_LOOP && call[1].op != OP_LOOP ? SCALE : 1;
    environment->pool_size = SCALE * (environment->pool_size != 0 ? environment->pool_size : MIB);
    environment->limit *= SCALE;
    environment->stop_after *= SCALE;
    /* Where steps are linear, the total work grows with the square. */
    worst->trial.options.most_work *= SCALE;
    return cost_of_trace(worst, trace);
}

void shrink_worst_case(struct json *out, struct trial trial, struct trace *trace, char **words)
{
    const struct outcome *outcome = trial.run->outcome;
    prepare_measurement(&trial, trace, words);
    trial.options.timeout = WORST_CASE_TIMEOUT;
    guard_process();
    struct worst_case worst = {trial};
    while (worst.cost + 1 < COST_COUNT && strcmp(cost_names[worst.cost], words[COST_NAME]) != 0)
        worst.cost++;
    worst.value = cost_of_trace(&worst, trace);
    admit_environment(&trace->environment);
    uint64_t own_budget = UINT64_C(1) << MIN(trace->environment.budget, 62);
    worst.trial.options.most_work = 2 * MAX(trial.options.most_work, own_budget);
    trace->environment.budget = 0;
    trace->environment.stop_after = outcome->stopped_after;
    if (worst.cost != KEPT_BYTES_WHEN_EMPTY && worst.value != 0)
        trace->length = end_of_statement(trace, outcome->costs.worst[worst.cost].statement);
    trace_repair(trace);
    try_plain_environment(&worst, trace);
    shrink(trace, (struct predicate){is_as_costly, NULL, &worst}, strtod(words[SECONDS], NULL));
    json_open(out, NULL, '{');
    json_number(out, "value", cost_of_trace(&worst, trace));
    explain_trace(out, trace);
    if (worst.cost <= CALL_STEPS_WITH_ROOM)
        json_number(out, "when_larger", cost_on_larger_heap(&worst, trace));
    json_close(out, '}');
}
