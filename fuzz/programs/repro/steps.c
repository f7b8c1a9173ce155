#include "programs/repro/repro.h"

#include "drivers/drivers.h"
#include "run/budget.h"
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
static size_t open_loops;
static struct call next_line; /* what has been said of it so far */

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
    start_budget(repro_run, 0, environment.stop_after);
}

int finish(void)
{
    if (is_deferred()) {
        drive_trace(repro_run, &deferred);
    } else {
        end_sequence(repro_run);
    }
    conclude(&repro_run->verdict);
}

block perform(enum op op, const uint64_t operands[MAX_OPERANDS])
{
    struct call call = next_line;
    next_line = (struct call){.thread = call.thread, .thread_spread = call.thread_spread};
    call.op = op;
    FOR_EACH_OPERAND(operand, op) {
        uint64_t value = *operands++;
        call.block = *operand == BLOCK && value != NO_BLOCK.variable ? (uint32_t)value : call.block;
        *operand_in(&call, *operand) = *operand != BLOCK            ? value
                                       : value == NO_BLOCK.variable ? FROM_NULL
                                                                    : 0;
    }
    call.block = creates_block(&call) && call.group == 0 ? variables++ : call.block;
    tidy_line(&call);
    trace_append(&deferred, call);
    open_loops += (op == OP_LOOP) - (op == OP_END);
    if (is_deferred() || open_loops > 0)
        return (block){NULL, call.block};
    run_statements(repro_run, &deferred);
    deferred.length = 0;
    const struct block *made = block_in(&repro_run->model, call.block);
    return (block){made->state == BLOCK_LIVE ? (void *)made->address : NULL, call.block};
}

void on_threads(uint8_t first, uint8_t last)
{
    next_line.thread = first;
    next_line.thread_spread = last - first;
}

void on_thread(uint8_t thread)
{
    on_threads(thread, thread);
}

void pause_at(uint16_t point)
{
    next_line.pause = point;
}

uint64_t between(uint64_t least, uint64_t most)
{
    next_line.size_spread = (uint32_t)(most - least);
    return least;
}

block pick_from(uint8_t group, enum pick pick, uint8_t stride)
{
    next_line.group = group % (MAX_GROUPS + 1);
    next_line.pick = pick;
    next_line.stride = stride;
    return (block){NULL, 0};
}
