/* What one run of a sequence showed. */
#ifndef MODEL_FINDING_H
#define MODEL_FINDING_H

#include "model/context.h"
#include "model/rules.h"

enum { MAX_FINDINGS = 12, MAX_FRAMES = 24, REMARK_SIZE = 320, FILE_NAME_SIZE = 512 };

struct bytes {
    uintptr_t start;
    size_t size;
};

#define NO_BYTES ((struct bytes){0, 0})
#define CALLER ((uintptr_t)__builtin_return_address(0))

struct finding {
    enum rule rule;
    uintptr_t site; /* tells places in the target's code apart; 0 if the model found it */
    struct context context;
    struct bytes bad;
    char remark[REMARK_SIZE];
    char file[FILE_NAME_SIZE]; /* with the line, where a sanitizer or an assertion gave them */
    unsigned line;
    void *frames[MAX_FRAMES];
    size_t frame_count;
};

enum cut {
    NOT_CUT,
#define CUT(id, name, explanation) CUT_##id,
#include "model/cuts.def"
#undef CUT
    CUT_COUNT
};

extern const char *const cut_names[CUT_COUNT], *const cut_explanations[CUT_COUNT];

struct outcome {
    size_t calls;
    size_t blocks; /* allocations that succeeded */
    size_t most_live;
    size_t skipped;     /* calls that the target lacks or the options rule out */
    uint64_t succeeded; /* a bit for each enum op */
    bool has_huge_request;
    enum cut cut; /* why it ended without a verdict */
    struct call cut_at;
    bool is_deaf; /* findings are not recorded */
    bool finished;
    size_t finding_count;
    struct finding findings[MAX_FINDINGS];
};

/* Where findings go. It may be memory that a parent process reads. */
extern struct outcome *outcome;

/* A bit for each rule that is not recorded. A fatal one still ends the sequence. */
extern uint64_t muted_rules;

extern bool record_frames;

/* Leaves the sequence from any depth, and does not return. Whoever runs sequences sets it. */
extern void (*leave_sequence)(void);

void outcome_clear(void);
void mute_allowed_kinds(void);

/* Whether it makes a campaign fail, as opposed to being a note. */
bool rule_counts(enum rule rule);

/* Returns only if the rule is not fatal. The text is a remark on the call at fault. */
__attribute__((format(printf, 4, 5))) void report_at(uintptr_t site, enum rule rule,
                                                     struct bytes bad, const char *format, ...);
#define report(...) report_at(0, __VA_ARGS__)

/* Tells apart the assertions that all end in one helper. `site` is a return address on the stack. */
uintptr_t site_with_its_caller(uintptr_t site);

/* Like report_at, for a fault whose source line is known. */
void report_line(const char *file, unsigned line, enum rule rule, const char *remark);

/* For a caller that fills in the rest and leaves by itself. NULL if the finding is not wanted. */
struct finding *open_finding(enum rule rule, uintptr_t site);

/* Ends the sequence without a verdict. No one is at fault, and nothing has passed. */
__attribute__((noreturn)) void cut_short(enum cut cause);

/* "call 4 returned memory that is still in use". Valid until the next call. */
const char *finding_headline(const struct finding *finding);

/* "heap+24". Valid until the next call. */
const char *describe_address(uintptr_t address);

#endif
