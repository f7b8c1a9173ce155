#include "verdict/rules.h"

#include "target/target.h"

#include <string.h>

_Static_assert(RULE_COUNT <= 64, "a set of rules has a bit for each");

const struct rule_row rules[RULE_COUNT] = {
#define RULE(id, name, kind, severity, traits, headline)                                           \
    {name, KIND_##kind, severity, traits, headline},
#include "verdict/rules.def"
};

const char *const kind_names[KIND_COUNT] = {
#define KIND(id, name, description) name,
#include "verdict/kinds.def"
};

const char *const cut_names[CUT_COUNT] = {
    "",
#define CUT(id, name, explanation) name,
#include "verdict/cuts.def"
};

bool rule_counts(enum rule rule)
{
    return rules[rule].severity != NOTE || profile.strict;
}

uint64_t allowed_rules(void)
{
    uint64_t allowed = 0;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        allowed |= profile.allowed_kinds >> rules[rule].kind & 1 ? rule_bit(rule) : 0;
    return allowed;
}

enum rule rule_named(const char *name)
{
    enum rule rule = 0;
    while (rule < RULE_COUNT && strcmp(rules[rule].name, name) != 0)
        rule++;
    return rule;
}
