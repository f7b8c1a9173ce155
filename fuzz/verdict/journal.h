/* A record of the plain calls that a run made and of what came back, for shrinking and explaining. */
#ifndef VERDICT_JOURNAL_H
#define VERDICT_JOURNAL_H

#include "trace/trace.h"

enum entry_type {
    ENTRY_CALL,
    MEMORY_GRANTED,
    MEMORY_RELEASED,
    MEMORY_REFUSED,
    MEMORY_FOREIGN, /* someone else moved the break over it */
    THREAD_STOPPED, /* within its call: `address` is the place in the code, and `where` says why */
    /* These stand for calls that the journal leaves out. */
    ENTRY_LOOP,  /* `size` is the index of the statement */
    ENTRY_STATE, /* the entries of the next two types that follow it are all that there is */
    STILL_GRANTED,
    STILL_LIVE, /* blocks of groups, which lie close together */
};

struct entry {
    enum entry_type type;
    bool returned;
    bool is_pause;      /* the call's pause changed what happened */
    bool is_in_window;  /* it stands among calls that the journal leaves out */
    bool between_calls; /* memory that changed hands while the target was not running */
    size_t number;      /* of the call, or of the call that it follows */
    struct call call;
    const char *name; /* the user's name for the block, or NULL */
    uintptr_t address;
    size_t size; /* of a block, the usable size */
    char where[40];
};

/* Calls by their numbers. */
struct window {
    size_t first, last;
};

/* Keeps the latest `capacity` entries. Of the calls that a loop makes, or that the harness adds to
   a trace, it has only those in the window. */
struct journal {
    size_t capacity, count;
    struct window window;
    bool is_partial;   /* it has left some out */
    bool is_in_window; /* now */
    struct entry entries[];
};

/* The new entry, or NULL if there is no journal. */
struct entry *journal_call(struct journal *journal, const struct call *call, const char *name);

/* The same, but also NULL once a call has had many. */
struct entry *journal_event(struct journal *journal, enum entry_type type);

struct entry *journal_append(struct journal *journal, enum entry_type type);

static inline size_t journal_first(const struct journal *record)
{
    return record->count > record->capacity ? record->count - record->capacity : 0;
}

static inline const struct entry *journal_at(const struct journal *record, size_t index)
{
    return &record->entries[index % record->capacity];
}

#endif
