#include "run/run.h"

#include "memory/sources.h"
#include "memory/statics.h"
#include "model/calls.h"
#include "model/journal.h"
#include "model/locks.h"
#include "model/policy.h"
#include "run/admit.h"
#include "run/libc.h"
#include "run/probes.h"
#include "run/repeat.h"
#include "run/threads.h"
#include "target/target.h"
#include "trace/random.h"

#define MIB ((size_t)1 << 20)

/* A thorough run audits after every call until it has read this much, and from then on keeps the
   audits in proportion to the calls. A long run affords fewer: every block is still checked when it
   is freed, and at the end. */
#define AUDIT_ALLOWANCE (256 * (int64_t)MIB)
enum {
    CHECKED_ON_THE_WAY_ONE_IN = 4,
    AUDIT_INCOME = 1024,
    LONG_RUN_CALLS = 100 * 1000,
    LONG_RUN_INCOME = 4,
    CHECKER_COST_PER_BLOCK = 32,
    MANY_BLOCKS = 1 << 11, /* more than an engine's input has, or the nearest cache holds */
    LOOKAHEAD = 4,
    AUDIT_OVERHEAD = 1024,
    QUICK_PATTERN = 2048,
    SMALLEST_DEFAULT_POOL = 64
};

static int64_t audit_credit;
static bool audits_each_call, checks_first_failure;
static size_t pool_size;

static void audit(void)
{
    check_canaries();
    audit_credit -= (int64_t)check_all_contents() + AUDIT_OVERHEAD;
    audit_credit -=
        (int64_t)outcome->most_live * CHECKER_COST_PER_BLOCK; /* it walks freed ones too */
    run_checker();
}

struct bytes sequence_pool(void)
{
    if (first_pool.size == 0 && grant_pool(pool_size, memory_environment()->pool_offset) == 0)
        cut_short(CUT_POOL_TOO_LARGE);
    return first_pool;
}

static bool start_target(const struct environment *environment, uint32_t variables, uint64_t pool)
{
    if (journal != NULL)
        journal->count = journal->round_calls = 0;
    context = (struct context){.phase = IN_INIT};
    pool_size = admit_pool_size(pool);
    outcome->has_huge_request = profile.takes_pool && pool_size > ROOMY_POOL;
    libc_reset(environment->choice);
    statics_reset();
    memory_reset(environment);
    shadow_reset(variables);
    policy_reset();
    checker_reset();
    probes_reset();
    if (!profile.is_library && !profile.takes_pool && !target_has(OP_REFUSE))
        journal_memory(MEMORY_GRANTED, static_heap_start, static_heap_end - static_heap_start);

    struct bytes memory = target.init != NULL ? sequence_pool() : NO_BYTES;
    enter_target();
    run_constructors();
    bool accepted = target.init != NULL ? target.init((void *)memory.start, memory.size)
                                        : target.start == NULL || target.start();
    leave_target();
    check_locks_released();
    check_canaries();
    return accepted;
}

/* With no pool named, the first that init accepts. Lost memory shows best in a roomy one. */
static bool start_with_default_pool(const struct environment *environment, uint32_t variables)
{
    if (!environment->repeat && start_target(environment, variables, MIB))
        return true;
    if (!environment->repeat && first_pool.size == 0)
        return false;
    for (size_t size = ROOMY_POOL; size >= SMALLEST_DEFAULT_POOL; size /= 2)
        if (start_target(environment, variables, size))
            return true;
    return false;
}

bool restart_target(uint32_t variables)
{
    struct environment environment = *memory_environment();
    size_t accepted = pool_size;
    return start_target(&environment, variables, accepted < MIB ? accepted : MIB) ||
           start_target(&environment, variables, accepted);
}

bool run_begin(const struct environment *wanted, uint32_t variables, enum care care)
{
    struct environment environment = *wanted;
    admit_environment(&environment);
    outcome_clear();
    patterned_whole = care != QUICK && !environment.repeat ? MIB : QUICK_PATTERN;
    audits_each_call = care == THOROUGH && !environment.repeat && profile.threads <= 1;
    audit_credit = AUDIT_ALLOWANCE;
    checks_first_failure = false;
    bool accepted = environment.pool_size != 0
                        ? start_target(&environment, variables, environment.pool_size)
                        : start_with_default_pool(&environment, variables);
    outcome->cut = accepted ? NOT_CUT : CUT_DECLINED;
    return accepted;
}

/* A checker often has its own faults on a heap that is full. */
static void audit_if_due(const struct call *call)
{
    audit_credit += outcome->calls < LONG_RUN_CALLS ? AUDIT_INCOME : LONG_RUN_INCOME;
    if (audits_each_call && audit_credit > 0) {
        audit();
    } else if (checks_first_failure && call->op == OP_MALLOC && call->size <= PAGE_BYTES &&
               block_in(call->block)->state == BLOCK_NULL) {
        checks_first_failure = false;
        run_checker();
    }
}

void run_step(struct call call, const char *name)
{
    if (!admit_call(&call)) {
        outcome->skipped += is_allocator_call(call.op) && call.op != OP_FREE;
    } else if (is_allocator_call(call.op)) {
        checked_call(&call, name);
        audit_if_due(&call);
    } else if (call.op == OP_REFUSE) {
        journal_call(&call, NULL);
        refuse_requests(call.size, call.extra);
    } else if (call.op == OP_JUMP) {
        journal_call(&call, NULL);
        jump_break(call.size, call.extra);
    } else {
        run_probe(&call, name);
    }
}

void run_end(void)
{
    audit();
    outcome->finished = true;
}

/* A checker walks the whole heap, so a quick run has it look only at the end, unless the input
   happens to say otherwise. A look on the way shows damage that heals. */
static void run_in_order(const struct trace *trace)
{
    uint64_t luck = mix(trace->length == 0 ? 0 : trace->length + trace->calls[0].size);
    size_t check_after = (size_t)(luck % (CHECKED_ON_THE_WAY_ONE_IN * trace->length + 1));
    checks_first_failure = (luck >> 32) % CHECKED_ON_THE_WAY_ONE_IN == 0;
    for (size_t i = 0; i < trace->length; i++) {
        if (trace->blocks > MANY_BLOCKS && i + 2 * LOOKAHEAD < trace->length)
            prefetch_blocks(trace->calls[i + LOOKAHEAD].block,
                            trace->calls[i + 2 * LOOKAHEAD].block);
        run_step(trace->calls[i], trace->names == NULL ? NULL : trace->names[i]);
        if (i == check_after)
            run_checker();
    }
}

void run_trace(const struct trace *trace, enum care care)
{
    if (!run_begin(&trace->environment, trace->blocks, care))
        return;
    if (profile.threads > 1)
        run_threads(trace);
    else if (trace->environment.repeat)
        run_repeatedly(trace);
    else
        run_in_order(trace);
    run_end();
}
