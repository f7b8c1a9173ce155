#include "model/finding.h"

#include "memory/sources.h"
#include "memory/statics.h"
#include "target/target.h"

#include <execinfo.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(RULE_COUNT <= 64, "muted_rules has a bit for each");

const char *const cut_names[CUT_COUNT] = {
#define CUT(id, name, explanation) [CUT_##id] = (name),
#include "model/cuts.def"
#undef CUT
};

const char *const cut_explanations[CUT_COUNT] = {
#define CUT(id, name, explanation) [CUT_##id] = (explanation),
#include "model/cuts.def"
#undef CUT
};

static struct outcome own_outcome;
struct outcome *outcome = &own_outcome;
uint64_t muted_rules;
bool record_frames;
void (*leave_sequence)(void);

void outcome_clear(void)
{
    memset(outcome, 0, offsetof(struct outcome, findings));
}

void mute_allowed_kinds(void)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (profile.allowed_kinds >> rules[rule].kind & 1)
            muted_rules |= UINT64_C(1) << rule;
}

bool rule_counts(enum rule rule)
{
    return rules[rule].severity != NOTE || profile.strict;
}

static bool is_recorded(enum rule rule, uintptr_t site)
{
    for (const struct finding *f = outcome->findings;
         f < outcome->findings + outcome->finding_count; f++)
        if (f->rule == rule && f->site == site &&
            (site != 0 || f->context.call.op == context.call.op))
            return true;
    return false;
}

/* Most wild pointers are misaligned too. Once this one has faulted, that is beside the point. */
static void retract_misaligned_access(void)
{
    const struct finding *end = outcome->findings + outcome->finding_count;
    if (end > outcome->findings && end[-1].rule == RULE_MISALIGNED_ACCESS &&
        end[-1].context.number == context.number)
        outcome->finding_count--;
}

/* The last place is kept for a fatal finding. */
struct finding *open_finding(enum rule rule, uintptr_t site)
{
    if (rules[rule].severity == FATAL && context.interrupted)
        retract_misaligned_access();
    if (rules[rule].severity == FATAL && (outcome->is_deaf || muted_rules >> rule & 1)) {
        outcome->cut = outcome->is_deaf ? CUT_FAULT_IN_SEARCH : CUT_ALLOWED;
        outcome->cut_at = context.call;
    }
    size_t room = rules[rule].severity == FATAL ? MAX_FINDINGS : MAX_FINDINGS - 1;
    if (outcome->is_deaf || muted_rules >> rule & 1 || outcome->finding_count >= room ||
        is_recorded(rule, site))
        return NULL;
    struct finding *finding = &outcome->findings[outcome->finding_count++];
    *finding = (struct finding){.rule = rule, .site = site, .context = context};
    if (record_frames && context.in_target && rule != RULE_RACE)
        finding->frame_count = (size_t)backtrace(finding->frames, MAX_FRAMES);
    return finding;
}

/* A checker that crashes or asserts has found the heap unsound. */
static enum rule blame(enum rule rule)
{
    bool stopped = rule == RULE_CRASH || rule == RULE_ASSERTION;
    return stopped && context.phase == IN_CHECKER ? RULE_OWN_FAILURE : rule;
}

void report_at(uintptr_t site, enum rule rule, struct bytes bad, const char *format, ...)
{
    context.harness_depth++;
    struct finding *finding = open_finding(blame(rule), site);
    if (finding != NULL) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(finding->remark, sizeof finding->remark, format, arguments);
        va_end(arguments);
        finding->bad = bad;
    }
    if (rules[rule].severity == FATAL)
        leave_sequence();
    context.harness_depth--;
}

uintptr_t site_with_its_caller(uintptr_t site)
{
    enum { NEAREST_FRAMES = 8 };
    void *frames[NEAREST_FRAMES];
    int count = backtrace(frames, NEAREST_FRAMES);
    for (int i = 0; i + 1 < count; i++)
        if ((uintptr_t)frames[i] == site)
            return site * 31 + (uintptr_t)frames[i + 1];
    return site;
}

void report_line(const char *file, unsigned line, enum rule rule, const char *remark)
{
    uintptr_t site = line;
    for (const char *c = file; *c != '\0'; c++)
        site = site * 31 + (unsigned char)*c;
    context.harness_depth++;
    struct finding *finding = open_finding(blame(rule), site);
    if (finding != NULL) {
        snprintf(finding->remark, sizeof finding->remark, "%s", remark);
        snprintf(finding->file, sizeof finding->file, "%s", file);
        finding->line = line;
    }
    if (rules[rule].severity == FATAL)
        leave_sequence();
    context.harness_depth--;
}

void cut_short(enum cut cause)
{
    outcome->cut = cause;
    outcome->cut_at = context.call;
    leave_sequence();
    abort();
}

const char *finding_headline(const struct finding *finding)
{
    static char text[160];
    const char *headline = rules[finding->rule].headline;
    const struct context *at = &finding->context;
    if (at->phase == REPEATING)
        snprintf(text, sizeof text, "this sequence %s", headline);
    else if (at->phase == AT_THREAD_EXIT)
        snprintf(text, sizeof text, "a thread's exit %s", headline);
    else if (at->phase == IDLE)
        snprintf(text, sizeof text, "one of the calls %s", headline);
    else if (at->number == 0)
        snprintf(text, sizeof text, "init %s", headline);
    else
        snprintf(text, sizeof text, "call %zu %s", at->number, headline);
    return text;
}

static bool is_near(uintptr_t address, uintptr_t start, uintptr_t end)
{
    return start != 0 && address >= start - PAGE_BYTES && address <= end + PAGE_BYTES;
}

const char *describe_address(uintptr_t address)
{
    static char text[48];
    const char *name = "heap";
    uintptr_t origin = break_start;
    if (is_near(address, first_pool.start, first_pool.start + first_pool.size)) {
        name = "pool";
        origin = first_pool.start;
    } else if (is_near(address, static_heap_start, static_heap_end)) {
        name = target_has(OP_REFUSE) ? "static" : "heap";
        origin = static_heap_start;
    } else if (!space_contains(address)) {
        snprintf(text, sizeof text, "%#" PRIxPTR, address);
        return address == 0 ? "NULL" : text;
    } else if (area_of(address) == &vast_area) {
        name = "reserved";
        origin = vast_area.start;
    } else if (address >= break_area.end) {
        name = "mapped";
        origin = mapping_area.start;
    }
    snprintf(text, sizeof text, "%s%+" PRIdPTR, name, (intptr_t)(address - origin));
    return text;
}
