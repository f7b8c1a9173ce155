#include "triage/replay_lab.h"

#include "memory/sources.h"
#include "memory/statics.h"
#include "model/calls.h"
#include "model/shadow.h"
#include "run/admit.h"
#include "target/target.h"
#include "triage/trial.h"

#include <stdio.h>
#include <string.h>

#define BIT(rule) (UINT64_C(1) << (rule))
#define UNNOTICED                                                                                  \
    (BIT(RULE_UNDEFINED) | BIT(RULE_BAD_INDEX) | BIT(RULE_ZERO_SHARED) | BIT(RULE_LAB_NULL))

static bool *in_second_run; /* shared with the child */
static void (*leave_child)(void);

bool is_for_lab_driver(const struct trace *trace)
{
    return trace->is_rep && profile.heap_limit != 0 && profile.threads <= 1;
}

static void fail_heap_limit(void)
{
    if (profile.heap_is_larger)
        cut_short(CUT_LAB_HEAP);
    report(RULE_LAB_DRIVER, NO_BYTES, "out of memory: the lab's heap holds %g MiB",
           (double)profile.heap_limit / (1 << 20));
}

/* --without refusal spares a hand-in injected failures, but not the lab's own limit. */
static void leave_driver(void)
{
    if (outcome->cut == CUT_REFUSAL_RULED_OUT) {
        outcome->cut = NOT_CUT;
        fail_heap_limit();
    }
    leave_child();
}

static void judge_answer(const struct call *call, size_t refusals)
{
    const struct block *block = block_in(call->block);
    bool gave_block = block->state == BLOCK_LIVE && block->number == context.number;
    if (break_now - break_start > profile.heap_limit ||
        (!gave_block && call->size != 0 && granted.refusals != refusals))
        fail_heap_limit();
    if (!gave_block && call->size != 0)
        report(RULE_LAB_DRIVER, NO_BYTES, "it returned NULL");
    /* The 2002 driver has no answer that it accepts here, so its traces never ask. */
    if (gave_block && call->op == OP_REALLOC && call->size == 0 && profile.frees_null)
        report(RULE_LAB_DRIVER, NO_BYTES, "realloc to size 0 must return NULL");
    if (gave_block && (block->address < break_start || block->address + block->size > break_now))
        report(RULE_BLOCK_OUTSIDE, block_bytes(block), "the heap has %zu bytes",
               (size_t)(break_now - break_start));
}

static void drive_once(const struct trace *trace)
{
    if (journal != NULL)
        journal->count = 0;
    outcome->calls = outcome->blocks = outcome->skipped = granted.held = 0;
    break_now = break_start;
    shadow_reset(trace->blocks);
    context = (struct context){.phase = IN_INIT};
    enter_target();
    bool started = target.start();
    leave_target();
    if (!started)
        report(RULE_LAB_DRIVER, NO_BYTES, "mm_init reported a failure");

    for (size_t i = 0; i < trace->length; i++) {
        struct call call = trace->calls[i];
        size_t refusals = granted.refusals;
        if (uses_block(&call) && block_in(call.block)->state != BLOCK_LIVE)
            call.extra = FROM_NULL;
        if (!admit_call(&call)) {
            outcome->skipped += call.op != OP_FREE;
            continue;
        }
        granted.held = break_now - break_start;
        checked_call(&call, trace->names == NULL ? NULL : trace->names[i]);
        if (call.op != OP_FREE)
            judge_answer(&call, refusals);
    }
}

/* The driver's whole heap exists from the start, so an access past the break does no harm. It runs
   each trace again to score it, and resets nothing but the break in between. */
static void drive(const struct trace *trace, enum care care)
{
    (void)care;
    leave_child = leave_sequence;
    leave_sequence = leave_driver;
    muted_rules |= UNNOTICED;
    patterned_whole = SIZE_MAX;
    statics_reset();
    memory_reset(&trace->environment);
    grant(break_start - PAGE_BYTES, break_start + profile.heap_limit, 0);
    run_constructors();
    *in_second_run = false;
    drive_once(trace);
    *in_second_run = outcome->finding_count == 0;
    if (*in_second_run)
        drive_once(trace);
    outcome->finished = true;
}

void run_lab_driver(const struct trace *trace)
{
    if (in_second_run == NULL)
        in_second_run = shared_memory(sizeof *in_second_run);
    run_isolated_by(drive, trace, WHOLE_BLOCKS);
    if (outcome->finding_count > 0)
        run_recorded_by(drive, trace);
    for (size_t i = 0; *in_second_run && i < outcome->finding_count; i++) {
        char *remark = outcome->findings[i].remark;
        snprintf(remark + strlen(remark), REMARK_SIZE - strlen(remark),
                 " (in the driver's second run: mm_init must reset every static variable, and the "
                 "heap keeps its old bytes)");
    }
}
