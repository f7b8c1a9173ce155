/* Gives each line of a trace to its thread. */
#include "drivers/drivers.h"

/* A program that passes a block to another thread orders the two. */
static void *take_line(void *argument)
{
    struct line *line = argument;
    struct run *run = current_run();
    const void *channel = (const void *)((uintptr_t)line->call.block + 1);
    if (uses_block(&line->call))
        sync_acquire(&run->system, channel);
    uint64_t taken = run->outcome->position.lines;
    run_step(run, line->call, line->name);
    if (run->outcome->position.lines == taken) /* beyond the budget, so it must end no thread */
        line->call = (struct call){.op = OP_WAIT};
    if (has_trait(line->call.op, GIVES_BLOCK))
        sync_release(&run->system, channel);
    if (has_trait(line->call.op, ENDS_THREAD))
        abandon_robust_locks(&run->system);
    return NULL;
}

static struct thread *thread_numbered(struct run *run, unsigned number)
{
    struct scheduler *scheduler = &run->system.scheduler;
    struct thread *thread = &scheduler->threads[number];
    if (thread->state == THREAD_IDLE && has_trait(run->lines[number].call.op, ENDS_THREAD))
        end_thread(scheduler, thread);
    return thread;
}

static unsigned started_threads(struct run *run)
{
    unsigned present = run->system.scheduler.present;
    return present < profile.machine.threads ? present : profile.machine.threads;
}

void finish_calls(struct run *run)
{
    for (unsigned number = 0; has_threads() && number < started_threads(run); number++)
        finish_thread(&run->system, thread_numbered(run, number));
    if (has_threads()) /* the checker and the probes come after all that */
        order_after_all_threads(&run->system);
    context.number = has_threads() ? run->outcome->calls : context.number;
}

/* The thread that is in a call on the same variable, or NULL. */
static struct thread *thread_in_the_way(struct run *run, const struct call *call)
{
    for (unsigned number = 0; has_variable(call) && number < started_threads(run); number++) {
        const struct call *other = &run->lines[number].call;
        if (is_in_a_call(&run->system.scheduler.threads[number]) && has_variable(other) &&
            other->block == call->block)
            return &run->system.scheduler.threads[number];
    }
    return NULL;
}

static unsigned idle_thread_from(struct run *run, unsigned number)
{
    for (unsigned i = 0, count = profile.machine.threads; i < count; i++)
        if (!is_in_a_call(&run->system.scheduler.threads[(number + i) % count]))
            return (number + i) % count;
    return number;
}

static void start_call(struct run *run, struct call call, const char *name)
{
    struct system *system = &run->system;
    struct thread *in_the_way = thread_in_the_way(run, &call);
    count_trace_step(system);
    counted_work += WORK_PER_THREAD_SWITCH;
    if (system->environment.any_thread && in_the_way != NULL)
        return;
    if (in_the_way != NULL)
        finish_thread(system, in_the_way);
    if (system->environment.any_thread)
        call.thread = (uint8_t)idle_thread_from(run, call.thread);
    finish_thread(system, thread_numbered(run, call.thread));
    struct thread *thread = thread_numbered(run, call.thread);
    /* The first thread lives as long as the program, and one that has not started cannot end. */
    bool is_farewell = call.op == OP_EXIT || call.op == OP_DESTRUCTORS;
    if (is_farewell && (call.thread == 0 || thread->state == THREAD_ABSENT || !target_has(call.op)))
        return;
    run->lines[call.thread] = (struct line){call, name};
    assign_job(system, thread, take_line, &run->lines[call.thread]);
    run_thread(system, thread, call.pause);
    /* The journal does not show a call that was skipped, so it must not have started a thread. */
    if (thread->is_new) {
        end_thread(&system->scheduler, thread);
        system->scheduler.last_id--;
    }
}

void run_line(struct run *run, struct call call, const char *name)
{
    if (!has_threads()) {
        run_step(run, call, name);
        return;
    }
    call.thread %= profile.machine.threads;
    if (has_trait(call.op, IS_CALL)) {
        start_call(run, call, name);
    } else if (has_trait(call.op, PROBE)) {
        finish_calls(run);
        call.thread = 0;
        run_step(run, call, name);
        order_before_all_threads(&run->system);
    } else if (call.op == OP_GOES_ON ? is_in_a_call(&run->system.scheduler.threads[call.thread])
                                     : call.op != OP_JUMP) {
        /* No allocator could cope with a jump between two threads' calls of sbrk. */
        run_step(run, call, name);
    }
}

void finish_threads(struct run *run)
{
    finish_calls(run);
    for (unsigned number = 1; target.check != NULL && number < started_threads(run); number++)
        run_line(run, (struct call){.op = OP_EXIT, .thread = (uint8_t)number}, NULL);
    finish_calls(run);
}
