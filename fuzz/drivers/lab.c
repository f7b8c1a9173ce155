/* A .rep file, run as the malloc lab's driver runs it. */
#include "drivers/drivers.h"

#include "run/isolate.h"

#include <stdio.h>
#include <string.h>

static _Noreturn void fail_heap_limit(struct verdict *verdict)
{
    if (profile.lab_heap_limit > simulated_lab_heap())
        cut_short(verdict, CUT_LAB_HEAP);
    fail(verdict, RULE_LAB_DRIVER, NO_BYTES, "out of memory: the lab's heap holds %g MiB",
         (double)profile.lab_heap_limit / MIB);
}

static void judge_answer(struct run *run, const struct call *call, bool was_refused)
{
    struct verdict *verdict = &run->verdict;
    const struct program_break *brk = &run->system.brk;
    const struct block *block = block_in(&run->model, call->block);
    bool gave_block = block->state == BLOCK_LIVE && block->number == context.number;
    if (!gave_block && call->size != 0 && was_refused)
        fail_heap_limit(verdict);
    if (!gave_block && call->size != 0)
        fail(verdict, RULE_LAB_DRIVER, NO_BYTES, "it returned NULL");
    /* This is the later drivers' rule: that of 2002 accepts no result of realloc to size 0. */
    if (gave_block && call->op == OP_REALLOC && call->size == 0 && profile.frees_null)
        fail(verdict, RULE_LAB_DRIVER, NO_BYTES, "realloc to size 0 must return NULL");
    if (gave_block && (block->address < brk->start || block->address + block->size > brk->now))
        fail(verdict, RULE_BLOCK_OUTSIDE, block_bytes(block), "the heap has %zu bytes",
             (size_t)(brk->now - brk->start));
}

static void drive_once(struct run *run, const struct trace *trace, bool is_first)
{
    struct outcome *outcome = run->outcome;
    if (run->verdict.journal != NULL)
        run->verdict.journal->count = 0;
    outcome->calls = outcome->blocks = outcome->skipped = 0;
    run->system.brk.now = run->system.brk.start;
    context = (struct context){.phase = IN_INIT};
    if (!start_target(run, trace->blocks, is_first))
        fail(&run->verdict, RULE_LAB_DRIVER, NO_BYTES, "mm_init reported a failure");

    for (size_t i = 0; i < trace->length; i++) {
        struct call call = trace->calls[i];
        size_t refusals = run->system.grants.counts.refusals, calls = outcome->calls;
        if (uses_block(&call) && block_in(&run->model, call.block)->state != BLOCK_LIVE)
            call.extra = FROM_NULL;
        run_step(run, call, name_at(trace, i));
        if (outcome->calls != calls && has_trait(call.op, REQUESTS))
            judge_answer(run, &call, run->system.grants.counts.refusals != refusals);
    }
}

/* The driver's whole heap exists from the start, so an access past the break does no harm. It runs
   each trace again to score it, and resets nothing but the break in between. */
static void drive_twice(struct run *run, const struct trace *trace)
{
    struct system *system = &run->system;
    run->model.patterned_whole = UINT32_MAX;
    run->checks_first_failure = false;
    system->may_refuse = true; /* --without refusal does not lift the lab's own limit */
    reset_target(run, &trace->environment, 0);
    grant(system, system->brk.start - PAGE_BYTES, system->brk.start + simulated_lab_heap(), 0);
    drive_once(run, trace, true);
    run->outcome->is_second_run = run->outcome->finding_count == 0;
    if (run->outcome->is_second_run)
        drive_once(run, trace, false);
    run->outcome->finished = true;
}

void drive_as_the_lab(struct run *run, const struct run_options *options, const struct trace *trace)
{
    struct run_options lenient = *options;
    lenient.depth = WHOLE_BLOCKS;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        lenient.muted |= rule_has(rule, LAB_IGNORES) ? rule_bit(rule) : 0;
    run_isolated(run, &lenient, drive_twice, trace);
    FOR_EACH_FINDING(finding, run->outcome) {
        size_t length = strlen(finding->remark);
        if (run->outcome->is_second_run)
            snprintf(finding->remark + length, REMARK_SIZE - length,
                     " (in the driver's second run: mm_init must reset every static variable, and "
                     "the heap keeps its old bytes)");
    }
}
