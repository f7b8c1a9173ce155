#include "model/journal.h"

#include "model/finding.h"

#include <stdio.h>

/* A call that asks for memory for ever must not push the calls out. */
enum { MOST_EVENTS_PER_CALL = 32 };

struct journal *journal;

static _Thread_local size_t events_in_call;

static struct entry *append(enum entry_type type)
{
    struct entry *entry = &journal->entries[journal->count++ % journal->capacity];
    *entry = (struct entry){.type = type, .number = context.number};
    entry->between_calls = !context.in_target && context.number > 0;
    return entry;
}

struct entry *journal_call(const struct call *call, const char *name)
{
    if (journal == NULL)
        return NULL;
    struct entry *entry = append(ENTRY_CALL);
    events_in_call = 0;
    entry->call = *call;
    entry->name = name;
    return entry;
}

void journal_result(struct entry *entry, uintptr_t address, size_t size)
{
    if (entry == NULL)
        return;
    /* Only the process that ran the call knows where its memory lay. */
    if (!entry->returned || entry->address != address)
        snprintf(entry->where, sizeof entry->where, "%s", describe_address(address));
    entry->returned = true;
    entry->address = address;
    entry->size = size;
}

void journal_memory(enum entry_type type, uintptr_t start, size_t size)
{
    if (journal != NULL && events_in_call++ < MOST_EVENTS_PER_CALL)
        journal_result(append(type), start, size);
}
