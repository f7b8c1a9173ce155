#include "run/run.h"

#include "base/process.h"
#include "model/checker.h"
#include "run/admit.h"
#include "run/budget.h"

#include <execinfo.h>

/* A thorough run audits after every call until it has read this much. */
#define AUDIT_ALLOWANCE (256 * (int64_t)MIB)
enum {
    CHECKER_COST_PER_BLOCK = 32,
    AUDIT_OVERHEAD = 1024,
    PROBE_CALLS = 2048, /* in one sequence, so that no input takes long */
    SMALLEST_DEFAULT_POOL = 64
};

struct run_options full_options(void)
{
    return (struct run_options){.depth = THOROUGH,
                                .timeout = HANG_SECONDS,
                                .budget = FULL_BUDGET,
                                .compares_costs = profile.is_measured,
                                .muted = allowed_rules()};
}

struct run *run_create(void)
{
    /* Not from malloc, which may be the target. */
    static struct run only;
    struct run *run = &only;
    void *frame;
    backtrace(&frame, 1); /* its first call loads a library, which a signal handler must not */
    run->outcome = run->verdict.outcome = shared_memory(sizeof *run->outcome);
    run->system.verdict = run->model.verdict = &run->verdict;
    run->model.system = current_system = &run->system;
    has_step_hook = has_threads() || (profile.is_measured && !profile.is_simulated_library);
    space_reset(&run->system.space);
    if (target.load != NULL)
        target.load();
    make_stacks(&run->system.scheduler);
    return run;
}

void run_prepare(struct run *run, const struct run_options *options)
{
    run->options = *options;
    run->verdict.muted = options->muted;
    run->verdict.whole_journal = run->verdict.journal = options->journal;
    run->verdict.keeps_stacks = options->journal != NULL;
    run->model.observe = options->observe;
    run->needed_traits = 0;
    run->is_summarised = false;
    if (options->journal != NULL)
        options->journal->is_partial = options->journal->is_in_window = false;
    run->system.scheduler.observe = options->observe_pause;
    run->system.scheduler.edges = options->edges;
    run->system.may_refuse = may_use(STIMULUS_REFUSAL);
    outcome_clear(run->outcome);
    context.in_target = false;
    lift_budget(run);
}

void audit(struct run *run)
{
    check_canaries(&run->system);
    run->audit_credit -= (int64_t)check_all_contents(&run->model) + AUDIT_OVERHEAD;
    /* The checker walks the freed blocks too. */
    run->audit_credit -= (int64_t)run->outcome->most_live * CHECKER_COST_PER_BLOCK;
    run_checker(&run->model);
}

void reset_target(struct run *run, const struct environment *environment, uint64_t pool_size)
{
    struct journal *journal = run->verdict.journal;
    size_t pool = admit_pool_size(pool_size);
    if (journal != NULL)
        journal->count = 0;
    context = (struct context){.phase = IN_INIT};
    run->outcome->has_huge_request = has_memory(MEMORY_POOL) && pool > ROOMY_POOL;
    run->probe_calls_left = PROBE_CALLS;
    run->verdict.is_probing = false;
    counted_work += WORK_PER_RESET;
    system_reset(&run->system, environment, pool);
    /* A library has no ASan, and page protection is too slow for every input. */
    protect_near_parts(&run->system.space,
                       profile.is_simulated_library && run->options.depth > QUICK);
}

bool start_target(struct run *run, uint32_t variables, bool runs_constructors)
{
    const struct environment *environment = &run->system.environment;
    model_reset(&run->model, variables);
    meter_reset(&run->model,
                environment->costs || (profile.max_steps != 0 && !environment->repeat));
    run->variables = variables;
    unroller_reset(&run->unroller, environment->choice);
    struct bytes memory = target.init != NULL ? sequence_pool(&run->system) : NO_BYTES;
    enter_target(&run->system);
    if (runs_constructors)
        run_constructors(&run->system.statics);
    bool accepted = target.init != NULL ? target.init((void *)memory.start, memory.size)
                                        : target.start == NULL || target.start();
    if (accepted && target.thread_start != NULL)
        target.thread_start();
    leave_target();
    sync_release(&run->system, &run->system); /* to each thread that starts */
    check_locks_released(&run->system);
    check_canaries(&run->system);
    return accepted;
}

static bool start_with_pool(struct run *run, const struct environment *environment,
                            uint32_t variables, uint64_t size)
{
    reset_target(run, environment, size);
    return start_target(run, variables, true);
}

/* With no pool named, the first that init accepts. */
static bool start_with_default_pool(struct run *run, const struct environment *environment,
                                    uint32_t variables)
{
    if (start_with_pool(run, environment, variables, MIB))
        return true;
    if (run->system.pieces.first_pool.size == 0)
        return false;
    for (size_t size = ROOMY_POOL; size >= SMALLEST_DEFAULT_POOL; size /= 2)
        if (start_with_pool(run, environment, variables, size))
            return true;
    return false;
}

bool restart_target(struct run *run, uint32_t variables, size_t pool_size)
{
    struct environment environment = run->system.environment;
    struct journal *journal = run->options.journal;
    run->outcome->position.restart_at = run->outcome->calls;
    /* If the journal's window starts at the next call, it records this start too. */
    bool starts_window = journal != NULL && journal->window.first == run->outcome->calls + 1;
    run->verdict.journal = starts_window ? journal : NULL;
    run->is_summarised = true;
    return start_with_pool(run, &environment, variables, pool_size);
}

void sample_blocks(struct run *run, bool is_sampled)
{
    /* Blocks that all hold the same byte would not show an overlap. */
    run->model.defers_indexing = is_sampled && run->options.depth == SAMPLED &&
                                 !run->system.environment.plain_contents &&
                                 !profile.frees_in_stack_order;
    run->model.patterned_whole = is_sampled                    ? SAMPLED_PATTERN
                                 : run->options.depth <= QUICK ? QUICK_PATTERN
                                                               : MIB;
}

bool run_begin(struct run *run, const struct environment *wanted, uint32_t variables)
{
    struct environment environment = *wanted;
    admit_environment(&environment);
    if (environment.sampled)
        run->options.depth = SAMPLED;
    else if ((environment.repeat || environment.whole_pool) && run->options.depth > QUICK)
        run->options.depth = QUICK;
    else if (has_threads() && run->options.depth == THOROUGH)
        run->options.depth = WHOLE_BLOCKS;
    sample_blocks(run, false);
    run->audit_credit = AUDIT_ALLOWANCE;
    run->checks_first_failure = false;
    bool accepted = environment.pool_size != 0
                        ? start_with_pool(run, &environment, variables, environment.pool_size)
                        : start_with_default_pool(run, &environment, variables);
    run->outcome->cut = accepted ? NOT_CUT : CUT_DECLINED;
    return accepted;
}

void run_end(struct run *run)
{
    if (run->options.observe_heap != NULL)
        run->options.observe_heap(run);
    audit(run);
    if (target_has(OP_DESTROY))
        run_step(run, (struct call){.op = OP_DESTROY}, NULL);
    run->outcome->finished = true;
}
