/* Runs the statements of a trace. */
#include "drivers/drivers.h"

#include "run/summary.h"

enum { LONG_LOOP_CALLS = 1024, MOST_FILLED = 32 << 20 };

static bool run_plain_line(struct run *run, struct call *call, const char *name)
{
    const struct outcome *outcome = run->outcome;
    size_t calls = outcome->calls, failed = outcome->failed;
    bool creates = creates_block(call);
    if (has_threads())
        run_line(run, *call, name);
    else
        take_step(run, call, name);
    if (creates && !has_threads())
        return block_in(&run->model, call->block)->state == BLOCK_LIVE;
    return !has_trait(call->op, IS_CALL) || (outcome->calls != calls && outcome->failed == failed);
}

bool add_line(struct run *run, struct call call)
{
    bool is_achieved = run_plain_line(run, &call, NULL);
    if (!has_threads() || !creates_block(&call))
        return is_achieved;
    finish_calls(run);
    return block_in(&run->model, call.block)->state == BLOCK_LIVE;
}

static bool run_line_of_trace(void *subject, struct call *call, const char *name)
{
    struct run *run = subject;
    bool is_wanted = run->needed_traits == 0 || has_trait(call->op, run->needed_traits);
    /* A loop can make gigabytes of blocks, and filling them would fill the machine. */
    if (run->model.patterned_whole > QUICK_PATTERN && run->unroller.has_members &&
        run->model.live_bytes > MOST_FILLED)
        run->model.patterned_whole = QUICK_PATTERN;
    return is_wanted && run_plain_line(run, call, name);
}

static uint32_t new_member(void *run)
{
    return new_variable(&((struct run *)run)->model);
}

static bool may_sample(struct run *run, const struct trace *trace, size_t index)
{
    struct trace statement = {.calls = trace->calls + index,
                              .length = end_of_statement(trace, index) - index};
    if (run->options.depth != SAMPLED)
        return false;
    return trace->calls[index].op == OP_LOOP
               ? planned_calls(&statement) >= LONG_LOOP_CALLS
               : trace->calls[index].pick == PICK_EVERY && run->model.live_count >= LONG_LOOP_CALLS;
}

static size_t run_compound_statement(struct run *run, const struct trace *trace, size_t index)
{
    struct journal *journal = run->verdict.journal;
    bool was_summarised = run->is_summarised, is_sampled = may_sample(run, trace, index);
    if (journal != NULL && !was_summarised)
        journal_append(journal, ENTRY_LOOP)->size = index;
    run->is_summarised = true;
    if (is_sampled)
        sample_blocks(run, true);
    size_t end = unroll_statement(&run->unroller, trace, index);
    if (trace->calls[index].op == OP_LOOP && run->unroller.ends_loop)
        run->options.shorten_loop(index, run->unroller.outer_pass + 1);
    if (is_sampled)
        sample_blocks(run, false);
    /* Indexing visits every block, so it waits until the number of calls has doubled. */
    if (is_sampled && (run->outcome->calls >= 2 * run->model.indexed_at || journal != NULL))
        index_blocks(&run->model);
    run->is_summarised = was_summarised;
    if (journal != NULL && !was_summarised) {
        journal->is_in_window = false;
        if (run->verdict.journal == NULL)
            journal_state(run, journal);
        run->verdict.journal = journal;
    }
    return end;
}

size_t run_statement(struct run *run, const struct trace *trace, size_t index)
{
    const struct call *line = &trace->calls[index];
    run->unroller.run_line = run_line_of_trace;
    run->unroller.new_variable = new_member;
    run->unroller.subject = run;
    run->unroller.resting_variables = has_threads() ? 2 * MAX_THREADS : 0;
    run->outcome->position.statement = index;
    bool ends_members = line->op == OP_FREE_ALL && run->unroller.has_members;
    if (!is_plain_line(line) || ends_members)
        return run_compound_statement(run, trace, index);
    return unroll_statement(&run->unroller, trace, index);
}

void run_statements(struct run *run, const struct trace *trace)
{
    for (size_t i = 0; i < trace->length && !run->unroller.has_stopped;)
        i = run_statement(run, trace, i);
}
