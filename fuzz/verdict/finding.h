/* What one run of a sequence showed. */
#ifndef VERDICT_FINDING_H
#define VERDICT_FINDING_H

#include "base/bytes.h"
#include "verdict/context.h"
#include "verdict/costs.h"
#include "verdict/journal.h"
#include "verdict/rules.h"

/* Known races must leave room for what comes after them. */
enum { MAX_FINDINGS = 128, MAX_FRAMES = 24, REMARK_SIZE = 320, FILE_NAME_SIZE = 512 };

#define CALLER ((uintptr_t)__builtin_return_address(0))

/* How far a trace has got. */
struct position {
    size_t statement;  /* the index of its first line */
    uint64_t pass;     /* if that is a loop; known only to a run that has a journal */
    uint64_t lines;    /* plain ones, so far */
    size_t restart_at; /* the calls that came before the harness last put the target back */
};

struct finding {
    enum rule rule;
    uintptr_t site; /* tells places in the target's code apart; 0 if the model found it */
    struct context context;
    struct position position;
    size_t journal_count; /* at that moment */
    struct bytes bad;
    char remark[REMARK_SIZE];
    char file[FILE_NAME_SIZE]; /* with the line, where a sanitizer or an assertion gave them */
    unsigned line;
    void *frames[MAX_FRAMES];
    size_t frame_count;
};

/* It may be memory that a parent process reads. */
struct outcome {
    /* Changes whenever the target is entered, and whenever the watchdog looks. */
    volatile unsigned long progress, ticks;
    size_t calls;
    struct position position;
    uint64_t stopped_after; /* lines, if a limit ended the trace */
    size_t blocks;          /* allocations that succeeded */
    size_t failed;          /* and those of a size above 0 that did not */
    size_t most_live;
    uint64_t most_live_bytes;
    size_t skipped;            /* calls that the target lacks or the options rule out */
    uint64_t tried, succeeded; /* a bit for each enum op */
    unsigned pool_filled;      /* in thousandths; 0 unless the run measured it */
    bool has_huge_request;
    bool was_refused; /* memory, in the latest call */
    enum cut cut;     /* why it ended without a verdict */
    struct call cut_at;
    bool is_second_run; /* of the lab's driver */
    bool finished;
    size_t finding_count;
    struct finding findings[MAX_FINDINGS];
    struct costs costs; /* only of a run that measures them */
};

#define FOR_EACH_FINDING(each, outcome)                                                            \
    for (struct finding * (each) = (outcome)->findings;                                            \
         (each) < (outcome)->findings + (outcome)->finding_count; (each)++)

/* Where the findings of a run go. */
struct verdict {
    struct outcome *outcome;
    struct journal *journal;             /* NULL while nothing is recorded, as in most of a loop */
    const struct journal *whole_journal; /* the same, but also then */
    bool keeps_stacks;
    bool is_probing; /* the calls are not the trace's, but take stock of the heap */
    uint64_t muted;  /* a bit for each rule that is not recorded. A fatal one still ends the run */
    volatile bool is_running; /* so a fault can only be the target's doing */
    /* If set, it is asked about each fatal rule. True makes that a good end of the sequence. */
    bool (*excuses)(void *subject, enum rule rule);
    void *subject;
    void (*leave)(struct verdict *verdict); /* ends the sequence from any depth */
};

/* Where in the target's code a rule was broken. */
struct site {
    uintptr_t address;
    const char *file; /* with the line, if they are known instead */
    unsigned line;
};

#define AT(code) ((struct site){.address = (code)})

void outcome_clear(struct outcome *outcome);

/* Records that a FATAL rule is broken, and ends the sequence. The text is a remark on the call. */
__attribute__((noreturn, format(printf, 5, 6))) void fail_at(struct verdict *verdict,
                                                             struct site site, enum rule rule,
                                                             struct bytes bad, const char *format,
                                                             ...);
#define fail(verdict, ...) fail_at(verdict, AT(0), __VA_ARGS__)

/* Records that any other rule is broken, and returns. */
__attribute__((format(printf, 5, 6))) void note_at(struct verdict *verdict, struct site site,
                                                   enum rule rule, struct bytes bad,
                                                   const char *format, ...);
#define note(verdict, ...) note_at(verdict, AT(0), __VA_ARGS__)

/* Ends the sequence without a verdict. No one is at fault, and nothing has passed. */
__attribute__((noreturn)) void cut_short(struct verdict *verdict, enum cut cause);

/* For a caller that fills in the rest and leaves by itself. NULL if the finding is not wanted. */
struct finding *open_finding(struct verdict *verdict, enum rule rule, uintptr_t site);

/* Tells apart the assertions that all end in one helper. `site` is a return address on the stack. */
struct site site_with_its_caller(uintptr_t site);

/* "call 4 returned memory that is still in use". Valid until the next call. */
const char *finding_headline(const struct finding *finding);

#endif
