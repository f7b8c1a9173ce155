#include "triage/trial.h"

#include "target/target.h"

#include <stdio.h>

enum { JOURNAL_ENTRIES = 1 << 19 /* holds any input of an engine */, LONG_TRACE = 64 };

static struct journal *record;

const struct finding *find_cause(const struct cause *cause)
{
    for (const struct finding *f = outcome->findings;
         f < outcome->findings + outcome->finding_count; f++)
        if (f->rule == cause->rule && (f->site == cause->site || f->rule == RULE_RACE))
            return f;
    return NULL;
}

const struct finding *shows(const struct trace *trace, const struct cause *cause)
{
    const struct finding *finding = NULL;
    for (unsigned i = 0; i < cause->tries && finding == NULL; i++) {
        run_isolated(trace,
                     cause->shows_when_quick && trace->length > LONG_TRACE ? QUICK : THOROUGH);
        finding = find_cause(cause);
    }
    return finding;
}

void run_recorded(const struct trace *trace)
{
    run_recorded_by(run_trace, trace);
}

void run_recorded_by(runner *run, const struct trace *trace)
{
    if (record == NULL) {
        record = shared_memory(sizeof *record + JOURNAL_ENTRIES * sizeof *record->entries);
        record->capacity = JOURNAL_ENTRIES;
    }
    journal = record;
    record_frames = true;
    run_isolated_by(run, trace, THOROUGH);
    record_frames = false;
    journal = NULL;
}

const struct journal *recorded(void)
{
    return record;
}

bool leads_up_to(const struct entry *entry, const struct finding *finding)
{
    if (profile.threads > 1)
        return true; /* other threads' later calls may have been under way */
    bool is_unrecorded = finding->context.number > journal_at(record, record->count - 1)->number;
    if (finding->context.phase == REPEATING || finding->context.phase == IDLE || is_unrecorded)
        return record->round_calls == 0 || entry->number <= record->round_calls;
    bool follows_its_number =
        entry->type == ENTRY_CALL ? !is_allocator_call(entry->call.op) : entry->between_calls;
    return entry->number + follows_its_number <= finding->context.number;
}

bool recorded_calls(struct trace *trace, const struct finding *finding)
{
    if (journal_first(record) > 0)
        return false;
    trace->length = 0;
    for (size_t i = 0; i < record->count; i++) {
        const struct entry *entry = journal_at(record, i);
        if (entry->type == ENTRY_CALL && leads_up_to(entry, finding))
            trace_append(trace, entry->call);
    }
    return true;
}

static bool ends_well(const struct trace *trace)
{
    run_isolated(trace, THOROUGH);
    for (size_t i = 0; i < outcome->finding_count; i++)
        if (is_damage(outcome->findings[i].rule))
            return false;
    return outcome->finished;
}

static bool is_due_to_usable_size(const struct trace *trace, const struct finding *finding)
{
    if (target.usable_size == NULL || !is_damage(finding->rule) || trace->environment.repeat ||
        profile.threads > 1)
        return false;
    struct trace variant = {0};
    trace_copy(&variant, trace);
    variant.environment.spare_slack = true;
    bool due = ends_well(&variant);
    if (due && recorded_calls(&variant, finding)) {
        /* With the slack asked for outright, a fault that merely needed those bytes written returns. */
        size_t next = 0;
        for (size_t i = 0; i < record->count && next < variant.length; i++) {
            const struct entry *entry = journal_at(record, i);
            if (entry->type != ENTRY_CALL)
                continue;
            struct call *call = &variant.calls[next++];
            if (call->op < OP_FREE && call->op != OP_CALLOC && entry->size > call->size)
                call->size = entry->size;
        }
        due = ends_well(&variant);
    }
    trace_destroy(&variant);
    return due;
}

void blame_usable_size(const struct trace *trace, struct finding *finding)
{
    if (!is_due_to_usable_size(trace, finding))
        return;
    struct finding symptom = *finding;
    finding->rule = RULE_USABLE_TOO_LARGE;
    finding->frame_count = finding->line = 0;
    snprintf(finding->remark, sizeof finding->remark, "once all usable bytes are written, %.100s",
             finding_headline(&symptom));
}
