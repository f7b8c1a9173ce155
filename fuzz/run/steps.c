/* One line of a trace: a call, something that the system does, or a probe. */
#include "run/run.h"

#include "model/calls.h"
#include "model/checker.h"
#include "model/quick.h"
#include "run/admit.h"
#include "run/budget.h"
#include "run/probes.h"
#include "run/summary.h"

/* Audits are kept in proportion to the calls. A long run affords fewer: every block is still
   checked when it is freed, and at the end. */
enum { AUDIT_INCOME = 1024, LONG_RUN_CALLS = 100 * 1000, LONG_RUN_INCOME = 4 };

/* A checker often has its own faults on a heap that is full. */
static void audit_if_due(struct run *run, const struct call *call)
{
    run->audit_credit += run->outcome->calls < LONG_RUN_CALLS ? AUDIT_INCOME : LONG_RUN_INCOME;
    if (run->options.depth == THOROUGH && run->audit_credit > 0) {
        audit(run);
    } else if (run->checks_first_failure && call->op == OP_MALLOC && call->size <= PAGE_BYTES &&
               block_in(&run->model, call->block)->state == BLOCK_NULL) {
        run->checks_first_failure = false;
        run_checker(&run->model);
    }
}

static void apply_refuse(struct run *run, const struct call *call, const char *name)
{
    (void)name;
    run->system.grants.refusals_due = call->size;
    run->system.grants.grants_before_refusal = call->extra;
}

static void apply_jump(struct run *run, const struct call *call, const char *name)
{
    (void)name;
    jump_break(&run->system, call->size, call->extra);
}

static void apply_wait_for(struct run *run, const struct call *call, const char *name)
{
    (void)name;
    run->system.nanoseconds += call->size * (NANOSECONDS / 1000);
    run_own_threads(&run->system, 0);
}

static void apply_background(struct run *run, const struct call *call, const char *name)
{
    (void)name;
    run_own_threads(&run->system, call->pause);
}

static void apply_goes_on(struct run *run, const struct call *call, const char *name)
{
    (void)name;
    run_thread(&run->system, &run->system.scheduler.threads[call->thread], call->pause);
}

static __attribute__((noinline)) void take_usual_step(struct run *run, struct call *call,
                                                      const char *name)
{
    if (run->options.journal != NULL && has_trait(call->op, IS_CALL))
        end_after_window(run, run->options.journal);
    if (run->is_summarised && run->options.journal != NULL)
        choose_journal(run, run->options.journal);
    if (!admit_call(&run->model, call)) {
        run->outcome->skipped += has_trait(call->op, IS_CALL) &&
                                 !has_trait(call->op, ENDS_BLOCK | ENDS_THREAD) &&
                                 !run->model.was_destroyed;
        return;
    }
    if (has_trait(call->op, IS_CALL)) {
        checked_call(&run->model, call, name);
        audit_if_due(run, call);
        return;
    }
    struct entry *entry =
        has_trait(call->op, EVENT) ? journal_call(run->verdict.journal, call, NULL) : NULL;
    if (entry != NULL && call->op == OP_GOES_ON)
        entry->number = run->system.scheduler.threads[call->thread].context.number;
    switch (call->op) {
#define CALL(...)
#define NESTING(...)
#define OPERATION(id, number, word, function, ...)                                                 \
    case OP_##id:                                                                                  \
        apply_##function(run, call, name);                                                         \
        break;
#include "trace/operations.def"
    }
}

void take_step(struct run *run, struct call *call, const char *name)
{
    if (may_take_line(run) && !quick_call(&run->model, call))
        take_usual_step(run, call, name);
}
