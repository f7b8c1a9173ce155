/* Everything that can be wrong. docs/rules.md explains each rule. */
#ifndef MODEL_RULES_H
#define MODEL_RULES_H

#include <stdbool.h>

enum kind {
    KIND_OVERLAP,
    KIND_MISALIGNED,
    KIND_CORRUPTED,
    KIND_OUT_OF_BOUNDS,
    KIND_IMPOSSIBLE_SIZE,
    KIND_REALLOC_CONTENTS,
    KIND_CALLOC_DIRTY,
    KIND_USABLE_SIZE,
    KIND_LOST_MEMORY,
    KIND_CONTRACT,
    KIND_CHECKER,
    KIND_LOCK,
    KIND_RACE,
    KIND_CRASH,
    KIND_HANG,
    KIND_COUNT
};

enum rule {
    RULE_OVERLAP,
    RULE_ZERO_SHARED,
    RULE_MISALIGNED,
    RULE_MISALIGNED_ACCESS,
    RULE_CORRUPTED,
    RULE_FAILED_REALLOC,
    RULE_RELEASED_LIVE,
    RULE_BLOCK_OUTSIDE,
    RULE_READ_OUTSIDE,
    RULE_WROTE_OUTSIDE,
    RULE_RELEASED_FOREIGN,
    RULE_BAD_INDEX,
    RULE_IMPOSSIBLE_SIZE,
    RULE_PRODUCT_WRAPS,
    RULE_REALLOC_CONTENTS,
    RULE_CALLOC_DIRTY,
    RULE_USABLE_TOO_SMALL,
    RULE_USABLE_TOO_LARGE,
    RULE_LOST_MEMORY,
    RULE_ERROR_CODE,
    RULE_ERROR_OUTPUT,
    RULE_LAB_NULL,
    RULE_LAB_DRIVER,
    RULE_CHECKER,
    RULE_OWN_FAILURE,
    RULE_LOCK_HELD,
    RULE_LOCK_NOT_HELD,
    RULE_LOCK_TWICE,
    RULE_UNLOCKED_GROWTH,
    RULE_RACE,
    RULE_CRASH,
    RULE_ASSERTION,
    RULE_UNDEFINED,
    RULE_HANG,
    RULE_ERRNO,
    RULE_NULLED_OUTPUT,
    RULE_NOT_REUSED,
    RULE_NOT_MERGED,
    RULE_COUNT
};

enum severity {
    FATAL, /* the heap or the model can no longer be trusted, so the sequence ends */
    MILD,  /* the sequence goes on, so that this does not hide other faults */
    NOTE,  /* C does not forbid it: counts only under --strict */
};

struct rule_text {
    const char *name;
    enum kind kind;
    enum severity severity;
    const char *headline; /* follows "call 4" */
};

extern const struct rule_text rules[RULE_COUNT];
extern const char *const kind_names[KIND_COUNT];

/* Whether bytes written over the allocator's own records could lead to it. */
bool is_damage(enum rule rule);

/* RULE_COUNT if there is none. */
enum rule rule_named(const char *name);

#endif
