#include "run/summary.h"

enum { MOST_SPANS = 32 };

/* Ranges that are at most `gap` apart count as one span. Returns how many there are, and journals
   them if there is a journal. */
static size_t journal_spans(struct run *run, struct journal *journal, enum entry_type type,
                            uint32_t variables, uintptr_t gap)
{
    const struct range_set *set = type == STILL_LIVE ? &run->model.live : &run->system.grants.held;
    struct entry *entry = NULL;
    uintptr_t start = 0, end = 0;
    size_t count = 0;
    for (const struct range *r = range_after(set, 0); r != NULL; r = range_after(set, r->end)) {
        if (type == STILL_LIVE && r->tag < variables)
            continue;
        if (count == 0 || r->start - end > gap) {
            count++;
            start = r->start;
            entry = journal == NULL ? NULL : journal_append(journal, type);
        }
        end = r->end;
        journal_result(&run->system, entry, start, end - start);
    }
    return count;
}

void journal_state(struct run *run, struct journal *journal)
{
    journal_append(journal, ENTRY_STATE);
    for (enum entry_type type = STILL_GRANTED; type <= STILL_LIVE; type++) {
        uintptr_t gap = 0;
        while (journal_spans(run, NULL, type, run->variables, gap) > MOST_SPANS)
            gap = 4 * gap + 16;
        journal_spans(run, journal, type, run->variables, gap);
    }
}

/* On threads, a call of the window may return much later. */
void end_after_window(struct run *run, struct journal *journal)
{
    if (journal->window.last == 0 || run->outcome->calls < journal->window.last || has_threads())
        return;
    journal->is_partial = true;
    cut_short(&run->verdict, CUT_OUT_OF_TIME);
}

void choose_journal(struct run *run, struct journal *journal)
{
    size_t next = run->outcome->calls + 1;
    bool is_in_window = next >= journal->window.first && next <= journal->window.last;
    if (is_in_window && run->verdict.journal == NULL)
        journal_state(run, journal);
    journal->is_in_window = is_in_window;
    journal->is_partial |= !is_in_window;
    run->verdict.journal = is_in_window ? journal : NULL;
    run->outcome->position.pass = run->unroller.outer_pass;
}
