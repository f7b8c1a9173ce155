#include "programs/triage/edited.h"

#include "base/array.h"
#include "base/process.h"
#include "run/edits.h"
#include "run/guard.h"
#include "trace/read.h"

#include <stdlib.h>
#include <string.h>

#define QUICK_TIMEOUT 0.05
#define QUICK_BUDGET ((struct repeat_budget){0.05, 64, 256, 0})

/* An edit that takes this much longer than the unedited target has most likely made a loop endless. */
enum { STEPS_FACTOR = 4, SPARE_STEPS = 100000 };

struct edited_run {
    unsigned edit;
    uint64_t broken; /* a bit for each rule that counts */
    bool finished;
    size_t calls, failed, held;
    uint64_t steps;
};

static struct {
    struct json *out;
    struct run_options options;
    bool is_quick;
    double seconds_left;
    char **edits, **paths;
    size_t path_count;
} job;

/* A fork takes far longer than most runs, so one child makes as many as it survives, and the next
   goes on from here. */
static struct batch {
    size_t path, next, count;
    bool has_edits;
    struct edited_run runs[]; /* of that path's trace; the first is without an edit */
} * batch;

/* Returns whether the process is fit for another run. */
static bool note_outcome(const struct run *run, struct edited_run *result)
{
    bool is_fit = true;
    FOR_EACH_FINDING(finding, run->outcome) {
        result->broken |= rule_counts(finding->rule) ? rule_bit(finding->rule) : 0;
        is_fit &= !rule_has(finding->rule, REPORTED_ONCE);
    }
    result->finished = run->outcome->finished;
    result->calls = run->outcome->calls;
    result->failed = run->outcome->failed;
    result->held = run->system.grants.counts.held;
    result->steps = edits_of_target()->steps;
    return is_fit;
}

static bool run_next(struct run *run, const struct trace *trace)
{
    struct edits *edits = edits_of_target();
    struct edited_run *result = &batch->runs[batch->next++];
    bool is_limited = job.is_quick && result->edit != 0;
    edits->chosen = result->edit;
    edits->steps = 0;
    edits->most_steps = is_limited ? STEPS_FACTOR * batch->runs[0].steps + SPARE_STEPS : 0;
    result->broken = rule_bit(RULE_CRASH); /* it stays if the run ends this process */
    run_guarded(run, &job.options, drive_trace, trace);
    result->broken = 0;
    return note_outcome(run, result);
}

static void start_trace(size_t path)
{
    *batch = (struct batch){.path = path, .count = 1};
    batch->runs[0] = (struct edited_run){0};
    memset(edits_of_target()->reached, 0, edits_of_target()->count);
}

static void add_reached_edits(void)
{
    batch->has_edits = true;
    for (char **word = job.edits; *word != NULL; word++) {
        unsigned edit = (unsigned)strtoul(*word, NULL, 10);
        if (edits_of_target()->reached[edit])
            batch->runs[batch->count++] = (struct edited_run){.edit = edit};
    }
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
    json_close(out, '}');
}

static void end_trace(void)
{
    json_open(job.out, NULL, '[');
    for (size_t i = 0; i < batch->next; i++)
        write_edited_run(job.out, &batch->runs[i]);
    json_close(job.out, ']');
    fflush(job.out->out);
    start_trace(batch->path + 1);
}

static void work_in_child(struct run *run, const struct trace *unused)
{
    (void)unused;
    while (batch->path < job.path_count) {
        struct trace trace = {0};
        char error[READ_ERROR_SIZE];
        bool is_read = trace_read(&trace, job.paths[batch->path], error);
        while (is_read && (batch->next < batch->count || !batch->has_edits)) {
            if (batch->next == batch->count)
                add_reached_edits();
            else if (processor_seconds() > job.seconds_left || !run_next(run, &trace))
                return;
        }
        end_trace();
        trace_destroy(&trace);
    }
}

static void read_paths(void)
{
    char *path = NULL;
    for (size_t capacity = 0; getdelim(&path, &capacity, '\0', stdin) > 0; path = NULL) {
        job.paths = grow_array(job.paths, job.path_count, job.path_count + 1, sizeof *job.paths);
        job.paths[job.path_count++] = path;
    }
    free(path);
}

void run_with_edits(struct json *out, struct trial trial, char **arguments)
{
    size_t numbers = edits_of_target()->count;
    double seconds = strtod(arguments[1], NULL);
    job.out = out;
    job.options = trial.options;
    job.is_quick = strcmp(arguments[0], "quick") == 0;
    job.edits = arguments + 2;
    if (job.is_quick) {
        job.options.depth = WHOLE_BLOCKS;
        job.options.timeout = QUICK_TIMEOUT;
        job.options.budget = QUICK_BUDGET;
    }
    read_paths();
    batch = shared_memory(sizeof *batch + numbers * sizeof *batch->runs);
    start_trace(0);
    while (batch->path < job.path_count &&
           (job.seconds_left = seconds - seconds_with_children()) > 0)
        run_isolated(trial.run, &trial.options, work_in_child, NULL);
    while (batch->path < job.path_count)
        end_trace();
}
