#include "verdict/finding.h"

#include <err.h>
#include <execinfo.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct context context;

void outcome_clear(struct outcome *outcome)
{
    memset(&outcome->calls, 0,
           offsetof(struct outcome, findings) - offsetof(struct outcome, calls));
}

static bool is_recorded(struct outcome *outcome, enum rule rule, uintptr_t site)
{
    FOR_EACH_FINDING(f, outcome)
        if (f->rule == rule && f->site == site &&
            (site != 0 || f->context.call.op == context.call.op))
            return true;
    return false;
}

/* Most wild pointers are misaligned too. Once this one has faulted, that is beside the point. */
static void retract_misaligned_access(struct outcome *outcome)
{
    const struct finding *end = outcome->findings + outcome->finding_count;
    if (end > outcome->findings && end[-1].rule == RULE_MISALIGNED_ACCESS &&
        end[-1].context.number == context.number)
        outcome->finding_count--;
}

static void set_cut(struct outcome *outcome, enum cut cause)
{
    outcome->cut = cause;
    outcome->cut_at = context.call;
}

struct finding *open_finding(struct verdict *verdict, enum rule rule, uintptr_t site)
{
    struct outcome *outcome = verdict->outcome;
    bool is_fatal = rules[rule].severity == FATAL;
    bool is_muted = (verdict->muted & rule_bit(rule)) != 0;
    /* An engine keeps it, since UBSan will not report that place again. */
    if (is_fatal && context.interrupted && verdict->whole_journal != NULL)
        retract_misaligned_access(outcome);
    if (is_fatal && is_muted)
        set_cut(outcome, CUT_ALLOWED);
    /* The last place is kept for a fatal finding. */
    if (is_muted || outcome->finding_count + !is_fatal >= MAX_FINDINGS ||
        is_recorded(outcome, rule, site))
        return NULL;
    struct finding *finding = &outcome->findings[outcome->finding_count++];
    *finding = (struct finding){.rule = rule, .site = site, .context = context};
    finding->position = outcome->position;
    finding->journal_count = verdict->whole_journal != NULL ? verdict->whole_journal->count : 0;
    if (verdict->keeps_stacks && context.in_target)
        finding->frame_count = (size_t)backtrace(finding->frames, MAX_FRAMES);
    return finding;
}

static void record_finding(struct verdict *verdict, struct site site, enum rule rule,
                           struct bytes bad, const char *format, va_list arguments)
{
    uintptr_t key = site.address + site.line;
    for (const char *c = site.file; c != NULL && *c != '\0'; c++)
        key = key * 31 + (unsigned char)*c;
    context.harness_depth++;
    struct finding *finding = open_finding(verdict, rule, key);
    if (finding != NULL) {
        vsnprintf(finding->remark, sizeof finding->remark, format, arguments);
        snprintf(finding->file, sizeof finding->file, "%s", site.file != NULL ? site.file : "");
        finding->line = site.line;
        finding->bad = bad;
    }
    context.harness_depth--;
}

static void expect_severity(enum rule rule, bool is_fatal)
{
    if ((rules[rule].severity == FATAL) != is_fatal)
        errx(2, "the rule %s was reported with the wrong function", rules[rule].name);
}

void fail_at(struct verdict *verdict, struct site site, enum rule rule, struct bytes bad,
             const char *format, ...)
{
    expect_severity(rule, true);
    if (verdict->excuses != NULL && verdict->excuses(verdict->subject, rule)) {
        verdict->outcome->finished = true;
        verdict->leave(verdict);
    }
    /* A checker that crashes or asserts has found the heap unsound. */
    if ((rule == RULE_CRASH || rule == RULE_ASSERTION) && context.phase == IN_CHECKER)
        rule = RULE_OWN_FAILURE;
    va_list arguments;
    va_start(arguments, format);
    record_finding(verdict, site, rule, bad, format, arguments);
    va_end(arguments);
    verdict->leave(verdict);
    abort();
}

void note_at(struct verdict *verdict, struct site site, enum rule rule, struct bytes bad,
             const char *format, ...)
{
    expect_severity(rule, false);
    va_list arguments;
    va_start(arguments, format);
    record_finding(verdict, site, rule, bad, format, arguments);
    va_end(arguments);
}

void cut_short(struct verdict *verdict, enum cut cause)
{
    set_cut(verdict->outcome, cause);
    verdict->leave(verdict);
    abort();
}

struct site site_with_its_caller(uintptr_t site)
{
    enum { NEAREST_FRAMES = 8 };
    void *frames[NEAREST_FRAMES];
    int count = backtrace(frames, NEAREST_FRAMES);
    for (int i = 0; i + 1 < count; i++)
        if ((uintptr_t)frames[i] == site)
            return AT(site * 31 + (uintptr_t)frames[i + 1]);
    return AT(site);
}

const char *finding_headline(const struct finding *finding)
{
    static char text[160];
    const char *headline = rules[finding->rule].headline;
    const struct context *at = &finding->context;
    if (at->phase == REPEATING)
        snprintf(text, sizeof text, "this sequence %s", headline);
    else if (at->phase == IN_OWN_THREAD)
        snprintf(text, sizeof text, "the allocator's own thread %s", headline);
    else if (at->phase == IDLE)
        snprintf(text, sizeof text, "one of the calls %s", headline);
    else if (at->number == 0)
        snprintf(text, sizeof text, "init %s", headline);
    else
        snprintf(text, sizeof text, "call %zu %s", at->number, headline);
    return text;
}
