#include "programs/triage/commands.h"

#include "base/process.h"
#include "programs/triage/neighbours.h"
#include "programs/triage/watch.h"
#include "run/edits.h"
#include "trace/loops.h"
#include "trace/read.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* An edit that takes more steps than these allow has most likely made a loop endless. */
    STEPS_FACTOR = 4,
    STEPS_A_LINE = 5000,
    SPARE_STEPS = 30000,
    ENDLESS_STEPS = 1 << 23,
    /* The search for a repair counts its work in steps, so that its result is always the same. */
    WORK_OF_A_CALL = 100,
    WORK_OF_A_RUN = 1000,
    MOST_WORK = 40000000,
    MADE_TRACES = 150,
    LONGEST_RUN_SECONDS = 10,
    /* Ordinary traces are long, so short ones first weed out the edits that only steer round one. */
    FIRST_ORDINARY = 16,
    ORDINARY_ONE_IN = 3,
    MOST_MISSED = 3,  /* more failing traces than an edit has cured */
    MOST_REFUSED = 8, /* more requests than without the edit */
};

struct edited_run {
    unsigned edit;
    uint64_t broken; /* a bit for each rule that counts */
    bool finished;
    size_t calls, failed, held;
    uint64_t steps, places; /* the latter is a hash of where the blocks lay */
    struct statements ran;
};

static struct {
    struct json *out;
    struct run_options options;
    bool is_quick, seeks_repair;
    double seconds_left;
    char **edits, **paths;
    size_t path_count, trace_count;
    struct standing {
        bool is_given_up;
        int missed; /* failing traces like the first, less those that it has cured */
    } * standings;  /* by the number of the edit */
} job;

/* One child makes as many runs as it survives, and the next goes on from here. */
static struct batch {
    uint64_t work;
    size_t trace, next, count;
    bool has_edits, has_only_malloc_and_free;
    struct edited_run runs[]; /* of that trace; the first is without an edit */
} * batch;

static bool is_ordinary(size_t trace)
{
    return job.seeks_repair && trace >= FIRST_ORDINARY &&
           (trace - FIRST_ORDINARY) % ORDINARY_ONE_IN == 0;
}

static bool make_trace(struct trace *trace, size_t index)
{
    struct trace first = {0};
    char error[READ_ERROR_SIZE];
    if (index < job.path_count)
        return trace_read(trace, job.paths[index], error);
    if (is_ordinary(index))
        make_ordinary_trace(trace, (unsigned)((index - FIRST_ORDINARY) / ORDINARY_ONE_IN));
    else if (trace_read(&first, job.paths[0], error))
        make_neighbour(trace, &first, (unsigned)index);
    trace_destroy(&first);
    return true;
}

static bool has_only_malloc_and_free(const struct trace *trace)
{
    FOR_EACH_CALL(call, trace)
        if (has_trait(call->op, IS_CALL) && call->op != OP_MALLOC && call->op != OP_FREE)
            return false;
    return true;
}

static uint64_t most_steps(const struct trace *trace, unsigned edit)
{
    uint64_t unedited = batch->runs[0].steps < ENDLESS_STEPS ? batch->runs[0].steps : 0;
    bool hangs = batch->runs[0].broken & rule_bit(RULE_HANG);
    if (edit == 0)
        return ENDLESS_STEPS;
    return STEPS_FACTOR * (hangs ? 0 : unedited) + STEPS_A_LINE * (uint64_t)planned_calls(trace) +
           SPARE_STEPS;
}

/* Returns whether the process is fit for another run. */
static bool run_next(const struct trial *trial, const struct trace *trace)
{
    struct run *run = trial->run;
    struct edits *edits = edits_of_target();
    struct edited_run *result = &batch->runs[batch->next++];
    edits->chosen = result->edit;
    edits->steps = 0;
    edits->ran = (struct statements){0};
    edits->most_steps = job.is_quick ? most_steps(trace, result->edit) : 0;
    the_watch()->notes_branches = job.seeks_repair && result->edit == 0;
    result->broken = rule_bit(RULE_CRASH); /* it stays if the run ends this process */
    /* An edit can wreck the thread's own record, and libc then blocks where no watchdog looks. */
    alarm(job.seeks_repair ? LONGEST_RUN_SECONDS : 0);
    trial->execute(run, &job.options, drive_trace, trace);
    alarm(0);

    struct outcome *outcome = run->outcome;
    bool is_fit = true;
    *result = (struct edited_run){.edit = result->edit,
                                  .finished = outcome->finished,
                                  .calls = outcome->calls,
                                  .failed = outcome->failed,
                                  .held = run->system.grants.counts.held,
                                  .steps = edits->steps,
                                  .ran = edits->ran};
    for (uint32_t i = 0; i < run->model.block_count; i++)
        if (run->model.blocks[i].state == BLOCK_LIVE)
            result->places = result->places * 31 + run->model.blocks[i].address;
    FOR_EACH_FINDING(finding, outcome) {
        result->broken |= rule_counts(finding->rule) ? rule_bit(finding->rule) : 0;
        is_fit &= job.seeks_repair || !rule_has(finding->rule, REPORTED_ONCE);
    }
    batch->work += edits->steps + WORK_OF_A_CALL * outcome->calls + WORK_OF_A_RUN;
    return is_fit;
}

static void start_trace(size_t trace)
{
    *batch = (struct batch){.work = batch->work, .trace = trace, .count = 1};
    batch->runs[0] = (struct edited_run){0};
    memset(edits_of_target()->reached, 0, edits_of_target()->count);
    forget_branches(the_watch());
}

static void add_reached_edits(void)
{
    batch->has_edits = true;
    for (char **word = job.edits; *word != NULL; word++) {
        unsigned edit = (unsigned)strtoul(*word, NULL, 10);
        if (edits_of_target()->reached[edit] && !job.standings[edit].is_given_up)
            batch->runs[batch->count++] = (struct edited_run){.edit = edit};
    }
}

static bool may_be_repair(const struct edited_run *edited, const struct edited_run *unedited)
{
    bool breaks_more = (edited->broken & ~unedited->broken) != 0;
    if (batch->trace == 0)
        return edited->finished && !breaks_more && edited->broken != unedited->broken;
    int *missed = &job.standings[edited->edit].missed;
    if (unedited->broken != 0 && !is_ordinary(batch->trace))
        *missed += edited->finished && edited->broken != unedited->broken ? -1 : 1;
    bool refuses = is_ordinary(batch->trace) && edited->failed > unedited->failed + MOST_REFUSED;
    return *missed <= MOST_MISSED && (!unedited->finished || !(breaks_more || refuses));
}

static void write_edited_run(struct json *out, const struct edited_run *result)
{
    json_open(out, NULL, '{');
    json_number(out, "edit", result->edit);
    json_open(out, "broken", '[');
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (result->broken & rule_bit(rule))
            json_text(out, NULL, rules[rule].name);
    json_close(out, ']');
    json_number(out, "finished", result->finished);
    json_number(out, "calls", result->calls);
    json_number(out, "failed", result->failed);
    json_number(out, "held", result->held);
    json_number(out, "places", result->places);
    json_open(out, "ran", '[');
    for (size_t i = 0; i < STATEMENT_WORDS; i++)
        json_number(out, NULL, result->ran.words[i]);
    json_close(out, ']');
    json_close(out, '}');
}

static void end_trace(void)
{
    for (size_t i = 0; job.seeks_repair && batch->trace == 0 && i < edits_of_target()->count; i++)
        job.standings[i].is_given_up = true;
    json_open(job.out, NULL, '{');
    json_number(job.out, "is_ordinary", is_ordinary(batch->trace));
    json_number(job.out, "has_only_malloc_and_free", batch->has_only_malloc_and_free);
    json_open(job.out, "runs", '[');
    for (const struct edited_run *each = batch->runs; each < batch->runs + batch->next; each++) {
        bool is_given_up = job.seeks_repair && !may_be_repair(each, batch->runs);
        job.standings[each->edit].is_given_up = is_given_up;
        if (batch->trace > 0 || each->edit == 0 || !is_given_up)
            write_edited_run(job.out, each);
    }
    json_close(job.out, ']');
    json_open(job.out, "branches", '[');
    for (size_t i = 0; i < the_watch()->branch_count; i++)
        json_number(job.out, NULL, the_watch()->branches[i]);
    json_close(job.out, ']');
    json_close(job.out, '}');
    fflush(job.out->out);
    start_trace(batch->trace + 1);
}

/* The failing trace gets half of the work. The others are run whole or not at all. */
static bool has_used_its_share(void)
{
    if (!job.seeks_repair)
        return false;
    return batch->trace == 0 ? batch->work > MOST_WORK / 2
                             : batch->next == 0 && batch->work > MOST_WORK;
}

static void work_in_child(struct trial trial, void *unused)
{
    (void)unused;
    while (batch->trace < job.trace_count) {
        struct trace trace = {0};
        bool is_made = make_trace(&trace, batch->trace);
        batch->has_only_malloc_and_free = has_only_malloc_and_free(&trace);
        while (is_made && (batch->next < batch->count || !batch->has_edits) &&
               !has_used_its_share()) {
            if (batch->next == batch->count)
                add_reached_edits();
            else if (processor_seconds() > job.seconds_left || !run_next(&trial, &trace))
                return;
        }
        end_trace();
        trace_destroy(&trace);
    }
}

void run_with_edits(struct json *out, struct trial trial, char **paths, char **words)
{
    size_t numbers = edits_of_target()->count;
    double seconds = strtod(words[1], NULL);
    job.out = out;
    job.options = trial.options;
    job.is_quick = strcmp(words[0], "full") != 0;
    job.seeks_repair = strcmp(words[0], "repair") == 0;
    job.standings = shared_memory(numbers * sizeof *job.standings);
    job.edits = words + 2;
    if (job.is_quick) {
        job.options.depth = WHOLE_BLOCKS;
        job.options.timeout = WATCHED_TIMEOUT;
        job.options.budget = WATCHED_BUDGET;
        job.options.most_work = MOST_WATCHED_WORK;
    }
    for (job.paths = paths; paths[job.path_count] != NULL;)
        job.path_count++;
    job.trace_count = job.path_count + (job.seeks_repair ? MADE_TRACES : 0);
    batch = shared_memory(sizeof *batch + numbers * sizeof *batch->runs);
    start_trace(0);
    while (batch->trace < job.trace_count &&
           (job.seconds_left = seconds - seconds_with_children()) > 0)
        in_one_child(&trial, work_in_child, NULL);
    while (batch->trace < job.trace_count)
        end_trace();
}
