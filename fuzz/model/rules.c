#include "model/rules.h"

#include <string.h>

const char *const kind_names[KIND_COUNT] = {
    [KIND_OVERLAP] = "overlap",
    [KIND_MISALIGNED] = "misaligned",
    [KIND_CORRUPTED] = "corrupted",
    [KIND_OUT_OF_BOUNDS] = "out-of-bounds",
    [KIND_IMPOSSIBLE_SIZE] = "impossible-size",
    [KIND_REALLOC_CONTENTS] = "realloc-contents",
    [KIND_CALLOC_DIRTY] = "calloc-dirty",
    [KIND_USABLE_SIZE] = "usable-size",
    [KIND_LOST_MEMORY] = "lost-memory",
    [KIND_CONTRACT] = "contract",
    [KIND_CHECKER] = "checker",
    [KIND_LOCK] = "lock",
    [KIND_RACE] = "race",
    [KIND_CRASH] = "crash",
    [KIND_HANG] = "hang",
};

const struct rule_text rules[RULE_COUNT] = {
#define RULE(id, name, kind, severity, headline) {name, KIND_##kind, severity, headline},
#include "model/rules.def"
#undef RULE
};

enum rule rule_named(const char *name)
{
    enum rule rule = 0;
    while (rule < RULE_COUNT && strcmp(rules[rule].name, name) != 0)
        rule++;
    return rule;
}

bool is_damage(enum rule rule)
{
    bool fatal = rules[rule].severity == FATAL && rules[rule].kind != KIND_HANG;
    return fatal || rule == RULE_REALLOC_CONTENTS || rule == RULE_CHECKER ||
           rule == RULE_MISALIGNED_ACCESS || rule == RULE_BAD_INDEX;
}
