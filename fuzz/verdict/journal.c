#include "verdict/journal.h"

#include "verdict/context.h"

/* A call that asks for memory for ever must not push the calls out. */
enum { MOST_EVENTS_PER_CALL = 32 };

struct entry *journal_append(struct journal *journal, enum entry_type type)
{
    struct entry *entry = &journal->entries[journal->count++ % journal->capacity];
    *entry = (struct entry){
        .type = type, .number = context.number, .is_in_window = journal->is_in_window};
    entry->between_calls = !context.in_target && context.number > 0;
    return entry;
}

struct entry *journal_call(struct journal *journal, const struct call *call, const char *name)
{
    if (journal == NULL)
        return NULL;
    struct entry *entry = journal_append(journal, ENTRY_CALL);
    if (has_trait(call->op, IS_CALL))
        context.events = 0;
    entry->call = *call;
    entry->name = name;
    return entry;
}

struct entry *journal_event(struct journal *journal, enum entry_type type)
{
    return journal != NULL && context.events++ < MOST_EVENTS_PER_CALL
               ? journal_append(journal, type)
               : NULL;
}
