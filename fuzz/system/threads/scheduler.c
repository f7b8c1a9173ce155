#include "system/system.h"

#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#define STACK_BYTES (4 * MIB)

/* A thread that passes this many points or steps may be spinning, so the others get a turn. */
enum { POINTS_IN_A_TURN = 128, STEPS_IN_A_TURN = 4096, FIRST_ID = 1000 };
enum { LONGEST_TURN = 32 * POINTS_IN_A_TURN }; /* under PCT, for a thread that does not spin */

/* A wait of so many turns is most likely a hang. The journal then keeps only its first few. */
enum { MOST_RECORDED_TURNS = 4096, ENTRIES_OF_A_HANG = 64 };

void end_thread(struct scheduler *scheduler, struct thread *thread)
{
    thread->state = THREAD_ABSENT;
    thread->barred_processors = 0;
    thread->exit_handler_count = thread->processor_queries = thread->watched_writes = 0;
    for (size_t key = 0; key < scheduler->key_count; key++)
        thread->key_values[key] = NULL;
}

void scheduler_reset(struct scheduler *scheduler)
{
    end_thread(scheduler, scheduler->threads);
    FOR_EACH_THREAD(thread, scheduler)
        end_thread(scheduler, thread);
    scheduler->outside.state = THREAD_RUNNABLE;
    scheduler->threads[0].id = scheduler->last_id = FIRST_ID;
    scheduler->key_count = scheduler->present = scheduler->turns = 0;
    scheduler->paused = NULL;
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
    uintptr_t usual = USUAL_ADDRESS(0x6700) + (size_t)(thread - scheduler->threads) * STACK_BYTES;
    char *stack = mmap((void *)usual, STACK_BYTES, READ_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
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

void end_job(struct scheduler *scheduler, struct thread *self, void *result)
{
    self->result = result;
    self->state = THREAD_IDLE;
    return_outside(scheduler, self);
}

static void serve_jobs(void)
{
    struct scheduler *scheduler = &current_system->scheduler;
    struct thread *self = scheduler->running;
    if (self != scheduler->threads)
        reset_thread_locals(&current_system->statics, false);
    for (;;)
        end_job(scheduler, self, self->job(self->argument));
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
        unsigned number = (unsigned)(thread - scheduler->threads);
        scheduler->present = number < scheduler->present ? scheduler->present : number + 1;
        order_thread_start(system, number);
    }
    thread->job = job;
    thread->argument = argument;
    thread->priority = TOP_PRIORITY;
    thread->last_turn = scheduler->turns;
    thread->state = THREAD_RUNNABLE;
}

bool can_run(struct system *system, const struct thread *thread)
{
    return thread->state == THREAD_RUNNABLE ||
           (thread->state == THREAD_BLOCKED && thread->deadline <= system->nanoseconds);
}

static bool follows_pct(struct system *system)
{
    return system->environment.pct != 0 && profile.machine.may_pause && !system->picker.is_plain &&
           !is_own_thread(&system->scheduler, system->scheduler.running);
}

static void plan_next_look(struct system *system)
{
    struct scheduler *scheduler = &system->scheduler;
    uint32_t next = scheduler->points + 1;
    uint32_t look = follows_pct(system) ? next : (uint32_t)round_up(next, POINTS_IN_A_TURN);
    scheduler->next_look =
        scheduler->pause >= next && scheduler->pause < look ? scheduler->pause : look;
}

void run_thread(struct system *system, struct thread *thread, uint32_t pause)
{
    struct scheduler *scheduler = &system->scheduler;
    if (!can_run(system, thread))
        return;
    thread->state = THREAD_RUNNABLE;
    thread->last_turn = ++scheduler->turns;
    scheduler->running = thread;
    scheduler->pause = profile.machine.may_pause ? pause : 0;
    scheduler->points = 0;
    system->picker.use_count = system->picker.uses_at_last_look = 0;
    scheduler->steps_left = STEPS_IN_A_TURN;
    plan_next_look(system);
    switch_between(&scheduler->outside, thread);
}

/* A recorded turn becomes a line of the trace, so that a replay repeats it exactly. */
static void give_turn(struct system *system, struct thread *thread, bool is_recorded)
{
    bool is_own = is_own_thread(&system->scheduler, thread);
    struct call line = {.op = is_own ? OP_BACKGROUND : OP_GOES_ON,
                        .thread = is_own ? 0 : (uint8_t)(thread - system->scheduler.threads)};
    struct entry *entry = is_recorded ? journal_call(system->verdict->journal, &line, NULL) : NULL;
    if (entry != NULL && !is_own)
        entry->number = thread->context.number;
    if (is_own)
        run_own_threads(system, 0);
    else
        run_thread(system, thread, 0);
}

/* For when no thread can run. False if none waits for a time. */
static bool skip_to_deadline(struct system *system, uint64_t deadline)
{
    FOR_EACH_THREAD(thread, &system->scheduler)
        if (thread->state == THREAD_BLOCKED && thread->deadline < deadline)
            deadline = thread->deadline;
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
    struct journal *journal = system->verdict->journal;
    size_t kept = journal == NULL ? 0 : journal->count + ENTRIES_OF_A_HANG;
    for (unsigned turns = 0;; turns++) {
        if (turns == MOST_RECORDED_TURNS && journal != NULL && journal->count > kept)
            journal->count = kept;
        system->picker.is_plain = turns >= MOST_RECORDED_TURNS;
        struct thread *next = next_thread(system, thread);
        if (next == thread && !is_in_a_call(thread))
            break;
        if (next != NULL) {
            give_turn(system, next, turns < MOST_RECORDED_TURNS);
        } else if (!skip_to_deadline(system, NEVER)) {
            context = thread->context;
            fail_for_deadlock(system, thread->paused_at);
        }
    }
    system->picker.is_plain = false;
}

bool has_own_threads(const struct scheduler *scheduler)
{
    return scheduler->present > profile.machine.threads;
}

void run_own_threads(struct system *system, uint32_t pause)
{
    struct scheduler *scheduler = &system->scheduler;
    for (unsigned number = profile.machine.threads; number < scheduler->present; number++) {
        struct thread *thread = &scheduler->threads[number];
        bool runs = can_run(system, thread);
        thread->context.number = system->verdict->outcome->calls;
        run_thread(system, thread, pause);
        pause = runs ? 0 : pause;
    }
}

static void stop_running(struct system *system, uintptr_t site, const char *why)
{
    struct thread *self = system->scheduler.running;
    struct entry *entry = is_own_thread(&system->scheduler, self)
                              ? NULL
                              : journal_event(system->verdict->journal, THREAD_STOPPED);
    if (entry != NULL) {
        entry->address = site;
        entry->returned = true;
        snprintf(entry->where, sizeof entry->where, "%s", why);
    }
    self->paused_at = site;
    return_outside(&system->scheduler, self);
}

static bool has_company(struct scheduler *scheduler)
{
    FOR_EACH_THREAD(thread, scheduler)
        if (thread == scheduler->running ? is_own_thread(scheduler, thread) : is_in_a_call(thread))
            return true;
    return false;
}

/* For a thread that may be spinning. Time passes, so that a sleeper gets its turn in the end. */
static void let_others_go_first(struct system *system)
{
    system->nanoseconds += 1000;
    if (system->scheduler.running != NULL)
        system->scheduler.running->priority = 0;
}

void yield_thread(struct system *system, uintptr_t site, const char *why)
{
    struct scheduler *scheduler = &enter_system()->scheduler;
    struct thread *self = scheduler->running, *next;
    bool is_alone = !has_company(scheduler);
    scheduler->steps_left = STEPS_IN_A_TURN;
    if (!is_alone)
        let_others_go_first(system);
    if (!is_alone && self != NULL) {
        stop_running(system, site, why);
    } else if (!is_alone && (next = next_thread(system, NULL)) != NULL) {
        give_turn(system, next, false);
    } else if (!is_alone) {
        skip_to_deadline(system, NEVER);
    }
    leave_system();
}

static uint64_t word_at(struct system *system, uintptr_t address)
{
    return granted_from(system, address) >= sizeof(uint64_t) ? *(const uint64_t *)address : 0;
}

/* ABA needs at least three writes, since two that undo each other leave everything as it was. */
bool has_changed_back(struct system *system, const struct thread *thread)
{
    return thread->watched_writes > 2 && word_at(system, thread->watched) == thread->watched_value;
}

/* Tells the line that began this turn which pause it needs in order to have the same effect. */
static void record_pause(struct system *system, uint32_t pause)
{
    struct journal *journal = system->verdict->journal;
    if (journal == NULL || is_own_thread(&system->scheduler, system->scheduler.running))
        return;
    size_t index = journal->count - 1;
    while (journal_at(journal, index)->type != ENTRY_CALL)
        index--;
    journal->entries[index % journal->capacity].call.pause = (uint16_t)pause;
    journal->entries[index % journal->capacity].is_pause = true;
}

static void pause_thread(struct system *system, uintptr_t site, const char *where,
                         uintptr_t address)
{
    struct scheduler *scheduler = &system->scheduler;
    struct thread *self = scheduler->running, **link = &scheduler->paused;
    char why[sizeof((struct entry *)NULL)->where] = "";
    if (system->verdict->journal != NULL)
        snprintf(why, sizeof why, "pauses %s", where);
    record_pause(system, scheduler->points);
    self->watched = round_down(address, sizeof(uint64_t));
    self->watched_value = word_at(system, self->watched);
    self->next_paused = scheduler->paused;
    scheduler->paused = self;
    stop_running(system, site, why);
    while (*link != self)
        link = &(*link)->next_paused;
    *link = self->next_paused;
    bool is_aba = has_changed_back(system, self);
    uint32_t meanwhile = (self->watched_writes > 0) + is_aba;
    if (is_aba)
        draw_sites_after_aba(&system->picker);
    self->watched_writes = 0;
    if (scheduler->observe != NULL)
        scheduler->observe((uint32_t)mix(site * 8 + (*where == 'a') * 4 + meanwhile));
}

void take_scheduling_point(uintptr_t site, const char *where, uintptr_t address)
{
    struct system *system = current_system;
    struct scheduler *scheduler = &system->scheduler;
    uint32_t point = scheduler->points;
    bool may_spin = point % POINTS_IN_A_TURN == 0;
    plan_next_look(system);
    if (may_spin)
        scheduler->steps_left = STEPS_IN_A_TURN;
    /* The harness's own work for the target is never split. */
    if (!context.in_target || context.harness_depth > 0)
        return;
    if (point == scheduler->pause ||
        (follows_pct(system) && point <= UINT16_MAX && is_change_point(system, site, address))) {
        if (point == scheduler->pause) /* it waits as long as the trace lets it */
            scheduler->running->priority = 1;
        enter_system();
        pause_thread(system, site, where, address);
        leave_system();
    } else if (may_spin && point < scheduler->pause) {
        /* A pause keeps the turn from ending early, even if the call never reaches it. */
        record_pause(system, scheduler->pause);
    } else if (may_spin && follows_pct(system) && point < LONGEST_TURN && has_company(scheduler) &&
               is_getting_somewhere(&system->picker)) {
        record_pause(system, point + POINTS_IN_A_TURN);
    } else if (may_spin) {
        yield_thread(system, site, "spins");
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
    bool is_a_yield = can_run(system, self); /* as sleep(0) is */
    if (is_a_yield)
        let_others_go_first(system);
    if (scheduler->running != NULL)
        stop_running(system, site, why);
    else if (is_a_yield)
        yield_thread(system, site, why);
    while (!can_run(system, self)) {
        struct thread *next = next_thread(system, NULL);
        if (next != NULL)
            give_turn(system, next, false);
        else if (!skip_to_deadline(system, deadline))
            fail_for_deadlock(system, site);
    }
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
    FOR_EACH_THREAD(thread, scheduler)
        count += count < most && wake_thread(thread, address);
    return count;
}
