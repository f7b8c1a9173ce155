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
#define RULE(id, ...) RULE_##id,
#include "model/rules.def"
#undef RULE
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
