#include "repro/repro.h"

#include "run/guard.h"
#include "run/isolate.h"
#include "target/target.h"

#include <stdio.h>
#include <unistd.h>

enum { RACE_TRIES = 200, MOST_VARIABLES = 1 << 16 };

static struct trace deferred;
static uint32_t variables;
static uint8_t current_thread;

static bool is_deferred(void)
{
    return profile.threads > 1 || deferred.environment.repeat;
}

static void conclude(void)
{
    sequence_running = false;
    fflush(NULL);
    for (const struct finding *f = outcome->findings;
         f < outcome->findings + outcome->finding_count; f++) {
        fprintf(stderr, "%s: %s: %s", kind_names[rules[f->rule].kind], finding_headline(f),
                f->remark);
        fprintf(stderr, f->line != 0 ? " (%s:%u)\n" : "\n", f->file, f->line);
    }
    if (outcome->finding_count == 0)
        fputs("passed: the finding is gone\n", stderr);
    _exit(outcome->finding_count > 0);
}

/* Another bug may well be there too. It counts only if the calls cannot go on past it. */
static void mute_other_kinds(enum kind expected)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        bool is_symptom = expected == KIND_USABLE_SIZE && is_damage(rule);
        bool wanted = rules[rule].severity == FATAL || rules[rule].kind == expected || is_symptom;
        if (!wanted || !rule_counts(rule))
            muted_rules |= UINT64_C(1) << rule;
    }
}

void begin(enum kind expected, struct environment environment)
{
    deferred.environment = environment;
    mute_other_kinds(expected);
    isolation_prepare();
    if (is_deferred())
        return;
    guard_process();
    leave_sequence = conclude;
    sequence_running = true;
    if (!run_begin(&environment, MOST_VARIABLES, THOROUGH))
        conclude();
}

int finish(void)
{
    if (is_deferred()) {
        for (int tries = profile.threads > 1 ? RACE_TRIES : 1;
             tries > 0 && outcome->finding_count == 0; tries--)
            run_isolated(&deferred, THOROUGH);
    } else {
        run_end();
    }
    conclude();
    return 0;
}

static block perform(enum op op, block variable, uint64_t size, uint64_t extra)
{
    struct call call = {
        .op = op, .block = variable, .size = size, .extra = extra, .thread = current_thread};
    if (is_deferred())
        trace_append(&deferred, call);
    else
        run_step(call, NULL);
    return variable;
}

block checked_malloc(uint64_t size)
{
    return perform(OP_MALLOC, variables++, size, 0);
}

block checked_calloc(uint64_t count, uint64_t size)
{
    return perform(OP_CALLOC, variables++, size, count);
}

block checked_memalign(uint64_t alignment, uint64_t size)
{
    return perform(OP_MEMALIGN, variables++, size, alignment);
}

block checked_posix_memalign(uint64_t alignment, uint64_t size)
{
    return perform(OP_POSIX_MEMALIGN, variables++, size, alignment);
}

block checked_aligned_alloc(uint64_t alignment, uint64_t size)
{
    return perform(OP_ALIGNED_ALLOC, variables++, size, alignment);
}

block checked_realloc(block old, uint64_t size)
{
    return old == NO_BLOCK ? perform(OP_REALLOC, variables++, size, FROM_NULL)
                           : perform(OP_REALLOC, old, size, 0);
}

void checked_free(block old)
{
    perform(OP_FREE, old == NO_BLOCK ? 0 : old, 0, old == NO_BLOCK ? FROM_NULL : 0);
}

void checked_trim(void)
{
    perform(OP_TRIM, 0, 0, 0);
}

void checked_region(uint64_t size, uint64_t offset)
{
    perform(OP_REGION, 0, size, offset);
}

void refuse(uint64_t count, uint64_t after)
{
    perform(OP_REFUSE, 0, count, after);
}

void jump(uint64_t bytes, uint64_t after)
{
    perform(OP_JUMP, 0, bytes, after);
}

void on_thread(uint8_t thread)
{
    current_thread = thread;
}
