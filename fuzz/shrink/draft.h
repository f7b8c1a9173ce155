/* What the passes of shrinking share: the best trace so far, and a draft of a better one. */
#ifndef SHRINK_DRAFT_H
#define SHRINK_DRAFT_H

#include "shrink/shrink.h"
#include "trace/loops.h"

enum { REMEMBERED_FAILURES = 1 << 14 };

struct shrinker {
    struct trace *best;
    struct trace draft;
    struct predicate predicate;
    double deadline;
    size_t improvements;
    uint64_t failures[REMEMBERED_FAILURES]; /* the hashes of drafts */
};

bool has_time_to_shrink(const struct shrinker *s);

/* A fresh copy of the best trace, to change. */
struct trace *draft(struct shrinker *s);

/* Makes the draft the best trace, if the predicate holds for it. */
bool keep_draft(struct shrinker *s);

/* The passes that leave the number of calls alone. */
void simplify_environment(struct shrinker *s);
void simplify_calls(struct shrinker *s);
void simplify_schedule(struct shrinker *s);
void simplify_numbers(struct shrinker *s);

/* loops.c. This tries a trace that is slow to run without its plain lines, and as its longest loop. */
void cut_down_long_life(struct shrinker *s);

/* Counts are lowered until the next step would save under one part in `precision`. */
void erase_statements(struct shrinker *s);
void lower_counts(struct shrinker *s, uint64_t precision);
void simplify_loops(struct shrinker *s);

#endif
