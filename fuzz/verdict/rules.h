/* What can be wrong, and why a sequence may have no verdict. The rows are in the .def files. */
#ifndef VERDICT_RULES_H
#define VERDICT_RULES_H

#include <stdbool.h>
#include <stdint.h>

enum kind {
#define KIND(id, name, description) KIND_##id,
#include "verdict/kinds.def"
    KIND_COUNT
};

enum rule {
#define RULE(id, ...) RULE_##id,
#include "verdict/rules.def"
    RULE_COUNT
};

enum cut {
    NOT_CUT,
#define CUT(id, ...) CUT_##id,
#include "verdict/cuts.def"
    CUT_COUNT
};

enum severity {
    FATAL, /* the heap or the model can no longer be trusted, so the sequence ends: see fail() */
    MILD,  /* the sequence goes on, so that this does not hide other faults: see note() */
    NOTE,  /* the same, but C does not forbid it, so it counts only under --strict */
};

enum rule_trait {
    DAMAGE = 1 << 0,        /* bytes written over the allocator's own records could lead to it */
    SLOW = 1 << 1,          /* it takes seconds to be sure of, so the engine only suspects it */
    LAB_IGNORES = 1 << 2,   /* the malloc lab's driver would not notice it */
    TELLING = 1 << 3,       /* its trace explains the most, so it is shrunk first */
    STOPS = 1 << 4,         /* the allocator itself stopped the program */
    REPORTED_ONCE = 1 << 5, /* in a process, by a sanitizer */
};

struct rule_row {
    const char *name;
    enum kind kind;
    enum severity severity;
    unsigned traits;
    const char *headline; /* follows "call 4" */
};

extern const struct rule_row rules[RULE_COUNT];
extern const char *const kind_names[KIND_COUNT];
extern const char *const cut_names[CUT_COUNT];

static inline bool rule_has(enum rule rule, enum rule_trait trait)
{
    return (rules[rule].traits & trait) != 0;
}

static inline uint64_t rule_bit(enum rule rule)
{
    return UINT64_C(1) << rule;
}

/* Whether it makes a campaign fail, as opposed to being a note. */
bool rule_counts(enum rule rule);

/* A bit for each rule that --allow names. */
uint64_t allowed_rules(void);

/* RULE_COUNT if there is none. */
enum rule rule_named(const char *name);

#endif
