#include "programs/triage/trial.h"

#include "base/process.h"
#include "run/guard.h"

#include <stdio.h>
#include <sys/param.h>

enum { UNSTEADY_TRIES = 6 };
enum { LONG_TRACE = 64, SHOWN_CALLS_OF_A_LOOP = 3, CALLS_UNDER_WAY = 2 * MAX_THREADS };

struct journal *journal_create(void)
{
    struct journal *journal =
        shared_memory(sizeof *journal + JOURNAL_ENTRIES * sizeof *journal->entries);
    journal->capacity = JOURNAL_ENTRIES;
    return journal;
}

struct trial trial_create(void)
{
    return (struct trial){run_create(), full_options(), journal_create(), run_isolated};
}

static struct {
    struct trial trial;
    void (*work)(struct trial trial, void *subject);
    void *subject;
} child;

static void run_child_work(struct run *run, const struct trace *unused)
{
    (void)run, (void)unused;
    child.trial.execute = run_guarded;
    child.work(child.trial, child.subject);
}

void in_one_child(const struct trial *trial, void (*work)(struct trial trial, void *subject),
                  void *subject)
{
    child = (__typeof__(child)){*trial, work, subject};
    run_isolated(trial->run, &trial->options, run_child_work, NULL);
}

unsigned most_tries(enum rule rule)
{
    return rule_has(rule, SLOW) ? 1 : UNSTEADY_TRIES;
}

const struct finding *find_cause(const struct trial *trial, const struct cause *cause)
{
    FOR_EACH_FINDING(f, trial->run->outcome)
        if (f->rule == cause->rule && f->site == cause->site)
            return f;
    return NULL;
}

const struct finding *shows(const struct trial *trial, const struct trace *trace,
                            const struct cause *cause)
{
    const struct finding *finding = NULL;
    struct run_options options = trial->options;
    options.depth = cause->shows_when_quick && planned_calls(trace) > LONG_TRACE ? QUICK : THOROUGH;
    for (unsigned i = 0; i < cause->tries && finding == NULL; i++) {
        trial->execute(trial->run, &options, drive_trace, trace);
        finding = find_cause(trial, cause);
    }
    return finding;
}

struct run_options recording(const struct trial *trial)
{
    struct run_options options = trial->options;
    options.journal = trial->journal;
    options.journal->window = (struct window){0, 0};
    return options;
}

static void run_with_window(const struct trial *trial, const struct trace *trace,
                            struct window window)
{
    struct run_options options = recording(trial);
    options.journal->window = window;
    trial->execute(trial->run, &options, drive_trace, trace);
}

void run_recorded(const struct trial *trial, const struct trace *trace)
{
    run_with_window(trial, trace, (struct window){0, 0});
}

/* False if the finding does not show again. */
static bool record_window(const struct trial *trial, const struct trace *trace,
                          struct finding *finding, struct window window)
{
    for (unsigned i = 0; i < most_tries(finding->rule); i++) {
        run_with_window(trial, trace, window);
        FOR_EACH_FINDING(f, trial->run->outcome)
            if (f->rule == finding->rule && f->site == finding->site &&
                f->context.number == finding->context.number) {
                *finding = *f;
                return true;
            }
    }
    return false;
}

void record_last_calls(const struct trial *trial, const struct trace *trace,
                       struct finding *finding)
{
    size_t last = finding->context.number;
    size_t count = SHOWN_CALLS_OF_A_LOOP * (has_threads() ? 3 : 1);
    if (trial->journal->is_partial && finding->context.phase != REPEATING)
        record_window(trial, trace, finding,
                      (struct window){last > count ? last - count + 1 : 1,
                                      last + (has_threads() ? CALLS_UNDER_WAY : 0)});
}

bool unroll_trace(const struct trial *trial, struct trace *trace, const struct finding *finding,
                  size_t most_calls)
{
    struct finding again = *finding;
    size_t last = finding->context.number;
    size_t calls = MIN(last - finding->position.restart_at, most_calls);
    struct window window = {last - calls + 1, last + CALLS_UNDER_WAY};
    if (window.last - window.first > JOURNAL_ENTRIES / 2 ||
        !record_window(trial, trace, &again, window))
        return false;
    struct environment *environment = &trace->environment;
    if (!recorded_calls(trial->journal, trace, &again))
        return false;
    environment->repeat = environment->whole_pool = environment->budget = 0;
    return true;
}

bool leads_up_to(const struct journal *journal, const struct entry *entry,
                 const struct finding *finding)
{
    /* Calls of different threads overlap, so the journal's order counts, not their numbers. */
    if (has_threads() && finding->context.phase != REPEATING && finding->journal_count != 0)
        return (size_t)(entry - journal->entries) < finding->journal_count;
    if (finding->context.phase == REPEATING || finding->context.phase == IDLE)
        return true;
    bool follows_its_number =
        entry->type == ENTRY_CALL ? !has_trait(entry->call.op, IS_CALL) : entry->between_calls;
    return entry->number + follows_its_number <= finding->context.number;
}

bool pause_matters(const struct journal *journal, size_t index)
{
    const struct entry *entry = journal_at(journal, index);
    /* The journal shows neither a later round nor the allocator's own threads. */
    return entry->is_pause || journal->is_partial || entry->call.op == OP_BACKGROUND;
}

bool recorded_calls(const struct journal *journal, struct trace *trace,
                    const struct finding *finding)
{
    if (journal_first(journal) > 0)
        return false;
    trace->length = 0;
    for (size_t i = 0; i < journal->count; i++) {
        const struct entry *entry = journal_at(journal, i);
        struct call call = entry->call;
        if (!pause_matters(journal, i))
            call.pause = 0;
        if (entry->type == ENTRY_CALL && leads_up_to(journal, entry, finding))
            trace_append(trace, call);
    }
    /* The lines now say which thread made each call, and when it went on. */
    trace->environment.any_thread = trace->environment.seeks_aba = trace->environment.pct = 0;
    trace->environment.stop_after = 0;
    return true;
}

static bool ends_well(const struct trial *trial, const struct trace *trace)
{
    run_isolated(trial->run, &trial->options, drive_trace, trace);
    FOR_EACH_FINDING(finding, trial->run->outcome)
        if (rule_has(finding->rule, DAMAGE))
            return false;
    return trial->run->outcome->finished;
}

static bool is_due_to_usable_size(const struct trial *trial, const struct trace *trace,
                                  const struct finding *finding)
{
    if (target.usable_size == NULL || !rule_has(finding->rule, DAMAGE) ||
        trace->environment.repeat || has_threads())
        return false;
    const struct journal *journal = trial->journal;
    struct trace variant = {0};
    trace_copy(&variant, trace);
    variant.environment.spare_slack = true;
    bool due = ends_well(trial, &variant);
    if (due && !journal->is_partial && recorded_calls(journal, &variant, finding)) {
        /* With the slack asked for outright, a fault that merely needed those bytes written returns. */
        size_t next = 0;
        for (size_t i = 0; i < journal->count && next < variant.length; i++) {
            const struct entry *entry = journal_at(journal, i);
            if (entry->type != ENTRY_CALL)
                continue;
            struct call *call = &variant.calls[next++];
            if (has_trait(call->op, REQUESTS) && call->op != OP_CALLOC && entry->size > call->size)
                call->size = entry->size;
        }
        due = ends_well(trial, &variant);
    }
    trace_destroy(&variant);
    return due;
}

void blame_usable_size(const struct trial *trial, const struct trace *trace,
                       struct finding *finding)
{
    if (!is_due_to_usable_size(trial, trace, finding))
        return;
    struct finding symptom = *finding;
    finding->rule = RULE_USABLE_TOO_LARGE;
    finding->frame_count = finding->line = 0;
    snprintf(finding->remark, sizeof finding->remark, "once all usable bytes are written, %.100s",
             finding_headline(&symptom));
}
