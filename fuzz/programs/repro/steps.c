#include "programs/repro/repro.h"

#include "drivers/drivers.h"
#include "run/guard.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_VARIABLES = 1 << 16 };

__attribute__((weak)) void __sanitizer_set_report_fd(void *file);

/* For the conditions of breakpoints, since the allocator may have a `context` of its own. */
const size_t *heapproof_call;

static struct run *repro_run;
static struct run_options repro_options;
static struct trace deferred;
static uint32_t variables;
static uint8_t current_thread;
static uint16_t next_pause;

/* These need the whole trace at once, so finish() makes the calls. */
static bool is_deferred(void)
{
    return deferred.environment.repeat || deferred.environment.whole_pool;
}

static _Noreturn void conclude(struct verdict *verdict)
{
    struct outcome *outcome = verdict->outcome;
    verdict->is_running = false;
    leave_coroutines(&current_system->scheduler);
    fflush(NULL);
    FOR_EACH_FINDING(f, outcome) {
        fprintf(stderr, "%s: %s: %s", kind_names[rules[f->rule].kind], finding_headline(f),
                f->remark);
        fprintf(stderr, f->line != 0 ? " (%s:%u)\n" : "\n", f->file, f->line);
    }
    if (outcome->finding_count > 0)
        _exit(1);
    /* An init that now declines the pool is one way to mend a fault. */
    bool has_verdict = outcome->cut == NOT_CUT || outcome->cut == CUT_DECLINED;
    fprintf(stderr,
            has_verdict ? "passed: the finding is gone\n"
                        : "no verdict: the calls were cut short (%s)\n",
            cut_names[outcome->cut]);
    _exit(has_verdict ? 0 : 2);
}

/* Another bug may well be there too. It counts only if the calls cannot go on past it. */
static uint64_t other_rules(enum rule expected)
{
    enum kind kind = rules[expected].kind;
    uint64_t others = 0;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        bool is_symptom = kind == KIND_USABLE_SIZE && rule_has(rule, DAMAGE);
        bool is_alike = rules[rule].kind == kind && rules[expected].severity != FATAL;
        bool wanted = rules[rule].severity == FATAL || is_alike || is_symptom;
        others |= wanted && rule_counts(rule) ? 0 : rule_bit(rule);
    }
    return others;
}

void begin(enum rule expected, struct environment environment)
{
    heapproof_call = &context.number;
    deferred.environment = environment;
    repro_options = full_options();
    repro_options.muted = other_rules(expected);
    /* conclude() tells of the finding. The sanitizers would tell of every other one first. */
    if (__sanitizer_set_report_fd != NULL)
        __sanitizer_set_report_fd((void *)(intptr_t)open("/dev/null", O_WRONLY));
    repro_run = run_create();
    guard_process();
    run_prepare(repro_run, &repro_options);
    repro_run->verdict.leave = conclude;
    repro_run->verdict.is_running = true;
    if (!is_deferred() && !run_begin(repro_run, &environment, MOST_VARIABLES))
        conclude(&repro_run->verdict);
}

int finish(void)
{
    if (is_deferred()) {
        drive_trace(repro_run, &deferred);
    } else {
        finish_threads(repro_run);
        run_end(repro_run);
    }
    conclude(&repro_run->verdict);
}

block perform(enum op op, const uint64_t operands[MAX_OPERANDS])
{
    struct call call = {.op = op, .thread = current_thread, .pause = next_pause};
    next_pause = 0;
    FOR_EACH_OPERAND(operand, op) {
        uint64_t value = *operands++;
        call.block = *operand == BLOCK && value != NO_BLOCK.variable ? (uint32_t)value : call.block;
        *operand_in(&call, *operand) = *operand != BLOCK            ? value
                                       : value == NO_BLOCK.variable ? FROM_NULL
                                                                    : 0;
    }
    call.block = creates_block(&call) ? variables++ : call.block;
    if (is_deferred())
        trace_append(&deferred, call);
    else
        run_line(repro_run, call, NULL);
    const struct block *made = is_deferred() ? NULL : block_in(&repro_run->model, call.block);
    bool is_live = made != NULL && made->state == BLOCK_LIVE;
    return (block){is_live ? (void *)made->address : NULL, call.block};
}

void on_thread(uint8_t thread)
{
    current_thread = thread;
}

void pause_at(uint16_t point)
{
    next_pause = point;
}
