#include "system/system.h"

#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#define STACK_BYTES (4 * MIB)

/* A thread that passes this many points or steps may be spinning, so the others get a turn. */
enum { POINTS_IN_A_TURN = 128, STEPS_IN_A_TURN = 4096, FIRST_ID = 1000 };

static uint32_t bit_of(const struct scheduler *scheduler, const struct thread *thread)
{
    return UINT32_C(1) << (thread - scheduler->threads);
}

static struct thread *next_in(struct scheduler *scheduler, uint32_t *set)
{
    struct thread *thread = *set == 0 ? NULL : &scheduler->threads[__builtin_ctz(*set)];
    *set &= *set - 1;
    return thread;
}

#define FOR_EACH_THREAD(each, scheduler, set)                                                      \
    for (uint32_t rest = (set); rest != 0;)                                                        \
        for (struct thread * (each); ((each) = next_in(scheduler, &rest)) != NULL;)

void end_thread(struct scheduler *scheduler, struct thread *thread)
{
    thread->state = THREAD_ABSENT;
    thread->exit_handler_count = 0;
    for (size_t key = 0; key < scheduler->key_count; key++)
        thread->key_values[key] = NULL;
    scheduler->present &= ~bit_of(scheduler, thread);
}

void scheduler_reset(struct scheduler *scheduler)
{
    FOR_EACH_THREAD(thread, scheduler, scheduler->present | 1)
        end_thread(scheduler, thread);
    scheduler->outside.state = THREAD_RUNNABLE;
    scheduler->threads[0].id = scheduler->last_id = FIRST_ID;
    scheduler->key_count = scheduler->paused = 0;
}

void leave_coroutines(struct scheduler *scheduler)
{
    if (scheduler->running != NULL)
        set_thread_pointer(scheduler->outside.pointer);
    scheduler->running = NULL;
}

bool is_on_a_stack(const struct scheduler *scheduler, uintptr_t address)
{
    uintptr_t outside = scheduler->running != NULL ? (uintptr_t)scheduler->outside.stack_pointer
                                                   : (uintptr_t)__builtin_frame_address(0);
    for (const struct thread *thread = scheduler->threads;
         thread < scheduler->threads + ALL_THREADS; thread++)
        if (address - thread->stack.start < thread->stack.size)
            return true;
    return address - outside + 2 * STACK_BYTES < 4 * STACK_BYTES;
}

static void *lend_thread_pointer(void *argument)
{
    struct thread *thread = argument;
    thread->stack.size =
        round_down((uintptr_t)__builtin_frame_address(0), PAGE_BYTES) - thread->stack.start;
    thread->pointer = thread_pointer();
    thread->self = pthread_self();
    return NULL;
}

/* A real thread has libc and the sanitizers set up a thread pointer, and ends. It is never joined,
   so all that stays as it is, and the coroutine takes over its stack. */
static void make_stack(struct scheduler *scheduler, struct thread *thread)
{
    pthread_attr_t attributes;
    pthread_t lender;
    char *stack =
        mmap(NULL, STACK_BYTES, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, 16 * PAGE_BYTES, PROT_NONE) != 0)
        err(2, "a thread's stack");
    thread->stack = (struct bytes){(uintptr_t)stack, STACK_BYTES};
    thread->pointer = scheduler->outside.pointer =
        scheduler->running == NULL ? thread_pointer() : scheduler->outside.pointer;
    if (thread == scheduler->threads)
        return;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack + 16 * PAGE_BYTES, STACK_BYTES - 16 * PAGE_BYTES);
    if ((errno = pthread_create(&lender, &attributes, lend_thread_pointer, thread)) != 0)
        err(2, "starting a thread");
    pthread_attr_destroy(&attributes);
    for (clockid_t unused; pthread_getcpuclockid(lender, &unused) == 0;) /* until it has ended */
        sched_yield();
}

void make_stacks(struct scheduler *scheduler)
{
    for (size_t i = 0; has_threads() && i < profile.machine.threads; i++)
        make_stack(scheduler, &scheduler->threads[i]);
}

static void switch_between(struct thread *from, struct thread *to)
{
    from->context = context;
    context = to->context;
    set_thread_pointer(to->pointer);
    switch_stack(&from->stack_pointer, to->stack_pointer);
}

static void return_outside(struct scheduler *scheduler, struct thread *self)
{
    scheduler->running = NULL;
    switch_between(self, &scheduler->outside);
}

static void serve_jobs(void)
{
    struct scheduler *scheduler = &current_system->scheduler;
    struct thread *self = scheduler->running;
    if (self != scheduler->threads)
        reset_thread_locals(&current_system->statics, false);
    for (;;) {
        self->result = self->job(self->argument);
        self->state = THREAD_IDLE;
        return_outside(scheduler, self);
    }
}

void assign_job(struct system *system, struct thread *thread, void *(*job)(void *), void *argument)
{
    struct scheduler *scheduler = &system->scheduler;
    if (thread->state == THREAD_ABSENT) {
        if (thread->stack.size == 0)
            make_stack(scheduler, thread);
        uintptr_t top = thread->stack.start + thread->stack.size;
        unpoison(top - thread->stack.size / 16, top); /* a sequence may have ended in mid-call */
        thread->stack_pointer = prepare_stack((void *)top, serve_jobs);
        thread->context = (struct context){.harness_depth = 1};
        thread->is_new = thread != scheduler->threads;
        thread->id = thread->is_new ? ++scheduler->last_id : thread->id;
        scheduler->present |= bit_of(scheduler, thread);
        order_thread_start(system, (unsigned)(thread - scheduler->threads));
    }
    thread->job = job;
    thread->argument = argument;
    thread->state = THREAD_RUNNABLE;
}

static bool can_run(struct system *system, const struct thread *thread)
{
    return thread->state == THREAD_RUNNABLE ||
           (thread->state == THREAD_BLOCKED && thread->deadline <= system->nanoseconds);
}

static void begin_turn(struct scheduler *scheduler)
{
    uint32_t pause = scheduler->points_to_pause;
    scheduler->points_left = pause != 0 && pause < POINTS_IN_A_TURN ? pause : POINTS_IN_A_TURN;
    scheduler->steps_left = STEPS_IN_A_TURN;
}

void run_thread(struct system *system, struct thread *thread, uint32_t pause)
{
    struct scheduler *scheduler = &system->scheduler;
    if (!can_run(system, thread))
        return;
    thread->state = THREAD_RUNNABLE;
    scheduler->points_to_pause = profile.machine.may_pause ? pause : 0;
    begin_turn(scheduler);
    scheduler->running = thread;
    switch_between(&scheduler->outside, thread);
}

/* The journal shows it as a line of the trace, which then needs no such help. */
static bool give_turn(struct system *system, struct thread *thread)
{
    if (!can_run(system, thread))
        return false;
    size_t number = (size_t)(thread - system->scheduler.threads);
    struct entry *entry =
        number < MAX_THREADS ? journal_event(system->verdict->journal, ENTRY_CALL) : NULL;
    if (entry != NULL) {
        entry->call = (struct call){.op = OP_GOES_ON, .thread = (uint8_t)number};
        entry->number = thread->context.number;
    }
    run_thread(system, thread, 0);
    return true;
}

/* False if every thread waits, and none for a time. */
static bool give_turns(struct system *system, const struct thread *except, uint64_t deadline)
{
    bool has_run = false;
    FOR_EACH_THREAD(thread, &system->scheduler, system->scheduler.present) {
        has_run |= thread != except && give_turn(system, thread);
        deadline = thread->state == THREAD_BLOCKED && thread->deadline < deadline ? thread->deadline
                                                                                  : deadline;
    }
    if (has_run || (except != NULL && can_run(system, except)))
        return true;
    if (deadline != NEVER && deadline > system->nanoseconds)
        system->nanoseconds = deadline;
    return deadline != NEVER;
}

static _Noreturn void fail_for_deadlock(struct system *system, uintptr_t site)
{
    struct finding *finding = open_finding(system->verdict, RULE_DEADLOCK, site);
    if (finding != NULL) {
        snprintf(finding->remark, REMARK_SIZE, "no thread that could wake it can run");
        finding->frames[0] = (void *)site;
        finding->frame_count = 1;
    }
    system->verdict->leave(system->verdict);
    abort();
}

void finish_thread(struct system *system, struct thread *thread)
{
    context.events = 0;
    while (is_in_a_call(thread)) {
        give_turn(system, thread);
        if (is_in_a_call(thread) && !give_turns(system, thread, NEVER)) {
            context = thread->context;
            fail_for_deadlock(system, thread->paused_at);
        }
    }
}

bool has_own_threads(const struct scheduler *scheduler)
{
    return scheduler->present >> MAX_THREADS != 0;
}

void run_own_threads(struct system *system, uint32_t pause)
{
    FOR_EACH_THREAD(thread, &system->scheduler,
                    system->scheduler.present >> MAX_THREADS << MAX_THREADS) {
        bool runs = can_run(system, thread);
        thread->context.number = system->verdict->outcome->calls;
        run_thread(system, thread, pause);
        pause = runs ? 0 : pause;
    }
}

static void stop_running(struct system *system, uintptr_t site, const char *why)
{
    struct thread *self = system->scheduler.running;
    struct entry *entry = running_thread(&system->scheduler) < MAX_THREADS
                              ? journal_event(system->verdict->journal, THREAD_STOPPED)
                              : NULL;
    if (entry != NULL) {
        entry->address = site;
        entry->returned = true;
        entry->is_pause = system->scheduler.paused & bit_of(&system->scheduler, self);
        snprintf(entry->where, sizeof entry->where, "%s", why);
    }
    self->paused_at = site;
    return_outside(&system->scheduler, self);
}

void yield_thread(struct system *system, uintptr_t site, const char *why)
{
    struct scheduler *scheduler = &system->scheduler;
    bool has_company = false;
    enter_system();
    FOR_EACH_THREAD(thread, scheduler, scheduler->present)
        has_company |= thread != scheduler->running && is_in_a_call(thread);
    system->nanoseconds += 1000; /* so that a thread which sleeps gets its turn in the end */
    if (scheduler->running == NULL && has_company)
        give_turns(system, NULL, NEVER);
    else if (scheduler->running != NULL &&
             (has_company || running_thread(scheduler) >= MAX_THREADS))
        stop_running(system, site, why);
    else
        begin_turn(scheduler);
    leave_system();
}

static uint64_t word_at(struct system *system, uintptr_t address)
{
    return granted_from(system, address) >= sizeof(uint64_t) ? *(const uint64_t *)address : 0;
}

/* Two writes that undo each other leave all as it was, so harm takes a third. */
static bool has_changed_back(struct system *system, const struct thread *thread)
{
    return thread->watched_writes > 2 && word_at(system, thread->watched) == thread->watched_value;
}

void resume_after_aba(struct system *system)
{
    FOR_EACH_THREAD(thread, &system->scheduler, system->scheduler.paused)
        if (has_changed_back(system, thread))
            give_turn(system, thread);
}

static void pause_thread(struct system *system, uintptr_t site, const char *where,
                         uintptr_t address)
{
    struct scheduler *scheduler = &system->scheduler;
    struct thread *self = scheduler->running;
    char why[sizeof((struct entry *)NULL)->where] = "";
    if (system->verdict->journal != NULL)
        snprintf(why, sizeof why, "pauses %s", where);
    self->watched = round_down(address, sizeof(uint64_t));
    self->watched_writes = 0;
    self->watched_value = word_at(system, self->watched);
    scheduler->paused |= bit_of(scheduler, self);
    stop_running(system, site, why);
    scheduler->paused &= ~bit_of(scheduler, self);
    if (scheduler->observe == NULL)
        return;
    uint32_t meanwhile = (self->watched_writes > 0) + has_changed_back(system, self);
    scheduler->observe((uint32_t)mix(site * 8 + (*where == 'a') * 4 + meanwhile));
}

void take_scheduling_point(uintptr_t site, const char *where, uintptr_t address)
{
    struct system *system = current_system;
    struct scheduler *scheduler = &system->scheduler;
    uint32_t pause = scheduler->points_to_pause;
    scheduler->points_to_pause = pause > POINTS_IN_A_TURN ? pause - POINTS_IN_A_TURN : 0;
    /* The harness's own work for the target is never split. */
    if (!context.in_target || context.harness_depth > 0 || pause > POINTS_IN_A_TURN) {
        begin_turn(scheduler);
    } else if (pause == 0) {
        yield_thread(system, site, "spins");
    } else {
        enter_system();
        pause_thread(system, site, where, address);
        leave_system();
    }
}

bool await_wake(struct system *system, const void *address, uint64_t deadline, uintptr_t site,
                const char *why)
{
    struct scheduler *scheduler = &enter_system()->scheduler;
    struct thread *self = scheduler->running != NULL ? scheduler->running : &scheduler->outside;
    self->state = THREAD_BLOCKED;
    self->awaited = address;
    self->deadline = deadline;
    self->was_woken = false;
    if (scheduler->running != NULL)
        stop_running(system, site, why);
    while (!can_run(system, self))
        if (!give_turns(system, NULL, deadline) && !can_run(system, self))
            fail_for_deadlock(system, site);
    self->state = THREAD_RUNNABLE;
    leave_system();
    return self->was_woken;
}

static bool wake_thread(struct thread *thread, const void *address)
{
    if (thread->state != THREAD_BLOCKED || thread->awaited != address)
        return false;
    thread->state = THREAD_RUNNABLE;
    return thread->was_woken = true;
}

int wake(struct system *system, const void *address, int most)
{
    struct scheduler *scheduler = &system->scheduler;
    int count = most > 0 && wake_thread(&scheduler->outside, address);
    FOR_EACH_THREAD(thread, scheduler, scheduler->present)
        count += count < most && wake_thread(thread, address);
    return count;
}
