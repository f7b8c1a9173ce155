/* What the passes of shrinking share: the best trace so far, and a draft of a better one. */
#ifndef TRIAGE_DRAFT_H
#define TRIAGE_DRAFT_H

#include "triage/trial.h"

extern struct trace *best;
extern size_t improvements;

void begin_drafting(struct trace *trace, const struct cause *cause, double seconds);
bool has_time_to_shrink(void);

/* A fresh copy of the best trace, to change. */
struct trace *draft(void);

/* Makes the draft the best trace, if it shows the cause. */
bool keep_draft(void);

/* Replaces the best trace's probes by the calls that they make. */
void expand_probes(void);

void erase(struct trace *trace, size_t at, size_t count);

/* Calls on a block that is no longer made go too, except that a realloc may make it. */
void drop_orphans(struct trace *trace);

/* The passes that leave the number of calls alone. */
void simplify_environment(void);
void simplify_calls(void);
void simplify_numbers(void);

#endif
