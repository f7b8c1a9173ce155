#include "programs/triage/watch.h"

#include "base/process.h"
#include "system/access.h"

#include <string.h>

enum { STACK_SIZE = 8 << 20, EVENTS_OF_A_HANG = 1 << 13 };

extern const char __executable_start[], etext[];

static struct watch *watching;

/* Each run is a process of its own, so this starts as zero. */
static struct {
    unsigned long progress;
    size_t call_start; /* in the log */
    bool is_checking;
    uintptr_t site;
    struct grant_counts counts;
} latest;

struct watch *watch_create(void)
{
    size_t sites = (uintptr_t)etext - (uintptr_t)__executable_start;
    return watching = shared_memory(sizeof *watching + sites * sizeof *watching->actions_at);
}

bool take_event(struct watch *watch, const struct event *event)
{
    uint16_t *actions = &watch->actions_at[event->site - (uintptr_t)__executable_start];
    bool was_done = *actions >> event->action & 1;
    *actions &= (uint16_t) ~(1U << event->action);
    return was_done;
}

const struct finding *find_symptom(struct outcome *outcome, struct symptom symptom)
{
    FOR_EACH_FINDING(f, outcome)
        if (f->rule == symptom.rule && f->line == symptom.line &&
            (symptom.call == 0 || f->context.number == symptom.call))
            return f;
    return NULL;
}

static struct event *log_event(struct event event)
{
    bool has_looped = rules[watching->symptom.rule].kind == KIND_HANG &&
                      watching->count - latest.call_start >= EVENTS_OF_A_HANG;
    if (!watching->keeps_log || event.action == DID_BRANCH || has_looped ||
        event.call > watching->last_logged_call)
        return NULL;
    if (watching->count == MOST_EVENTS) {
        watching->count = MOST_EVENTS / 2;
        memcpy(watching->log, watching->log + watching->count, watching->count * sizeof event);
        latest.call_start -=
            latest.call_start < watching->count ? latest.call_start : watching->count;
    }
    watching->log[watching->count] = event;
    return &watching->log[watching->count++];
}

static struct event *add_event(enum action action, uintptr_t site, struct bytes bytes)
{
    struct event event = {action, (uint32_t)site, context.number, bytes};
    uint16_t *actions = &watching->actions_at[site - (uintptr_t)__executable_start];
    if (!latest.is_checking && !(*actions >> action & 1)) {
        *actions |= (uint16_t)(1U << action);
        if (watching->keeps_log && watching->distinct_count < MOST_DISTINCT_EVENTS)
            watching->distinct[watching->distinct_count++] = event;
    }
    return log_event(event);
}

/* The system's answers have no hook. They belong to the site that was seen before them. */
static void add_answers(const struct grant_counts *counts)
{
    if (counts->grants > latest.counts.grants)
        add_event(DID_GRANTED, latest.site, NO_BYTES);
    if (counts->refusals > latest.counts.refusals)
        add_event(DID_REFUSED, latest.site, NO_BYTES);
    if (counts->releases > latest.counts.releases)
        add_event(DID_RELEASED, latest.site, NO_BYTES);
}

static void begin_watched_call(unsigned long progress)
{
    if (latest.is_checking && watching->keeps_log)
        watching->count = latest.call_start;
    latest.progress = progress;
    latest.call_start = watching->count;
    latest.is_checking = context.phase == IN_CHECKER;
}

/* Returns its place in the log, or NULL. */
static struct event *observe(enum action action, uintptr_t site, struct bytes bytes)
{
    if (watching == NULL || !context.in_target || current_system->verdict->is_probing)
        return NULL;
    struct outcome *outcome = current_system->verdict->outcome;
    if (outcome->finding_count > 0 && find_symptom(outcome, watching->symptom) != NULL)
        current_system->verdict->leave(current_system->verdict);
    if (outcome->progress != latest.progress)
        begin_watched_call(outcome->progress);
    else
        add_answers(&current_system->grants.counts);
    latest.counts = current_system->grants.counts;
    latest.site = site;
    return add_event(action, site, bytes);
}

static void observe_access(bool stores, const void *address, size_t size, uintptr_t site)
{
    bool is_local = (uintptr_t)address - (uintptr_t)__builtin_frame_address(0) < STACK_SIZE;
    enum action action = stores     ? is_local ? DID_STORE_LOCAL : DID_STORE
                         : is_local ? DID_LOAD_LOCAL
                                    : DID_LOAD;
    struct event *event = observe(action, site, (struct bytes){(uintptr_t)address, size});
    /* If this faults, so would the target's own load. */
    for (size_t i = 0; event != NULL && !stores && size <= sizeof event->value && i < size; i++)
        event->value |= (uint64_t)((const uint8_t *)address)[i] << 8 * i;
}

#define WATCH_ACCESS(size)                                                                         \
    void __sanitizer_cov_load##size(const void *address)                                           \
    {                                                                                              \
        observe_access(false, address, size, CALLER);                                              \
    }                                                                                              \
    void __sanitizer_cov_store##size(const void *address)                                          \
    {                                                                                              \
        observe_access(true, address, size, CALLER);                                               \
    }

WATCH_ACCESS(1)
WATCH_ACCESS(2)
WATCH_ACCESS(4)
WATCH_ACCESS(8)
WATCH_ACCESS(16)

void simulated_watched_branch(void)
{
    observe(DID_BRANCH, CALLER, NO_BYTES);
}

void simulated_watched_enter(void *function, void *caller)
{
    (void)function;
    observe(DID_ENTER, CALLER, (struct bytes){(uintptr_t)caller, 0});
}

void simulated_watched_return(void)
{
    observe(DID_RETURN, CALLER, NO_BYTES);
}

static void observe_copy(void *to, const void *from, size_t size, uintptr_t site)
{
    bool is_local = (uintptr_t)from - (uintptr_t)__builtin_frame_address(0) < STACK_SIZE;
    observe(is_local ? DID_LOAD_LOCAL : DID_LOAD, site, (struct bytes){(uintptr_t)from, size});
    observe_access(true, to, size, site);
}

void *simulated_watched_memcpy(void *to, const void *from, size_t size)
{
    observe_copy(to, from, size, CALLER);
    return simulated_memcpy(to, from, size);
}

void *simulated_watched_memmove(void *to, const void *from, size_t size)
{
    observe_copy(to, from, size, CALLER);
    return simulated_memmove(to, from, size);
}

void *simulated_watched_memset(void *to, int byte, size_t size)
{
    observe_access(true, to, size, CALLER);
    return simulated_memset(to, byte, size);
}

/* The first argument of UBSan's handlers for arithmetic. */
struct overflow {
    const char *file;
    uint32_t line, column;
    const struct {
        uint16_t kind, info; /* the lowest bit of info is set for a signed type */
    } * type;
};

/* A signed overflow is a finding, as in any build. An unsigned one is only evidence. */
#define WATCH_OVERFLOW(name)                                                                       \
    __attribute__((weak)) void __ubsan_handle_##name##_overflow(struct overflow *, uintptr_t,      \
                                                                uintptr_t);                        \
    void simulated_watched_##name(struct overflow *overflow, uintptr_t left, uintptr_t right)      \
    {                                                                                              \
        if (overflow->type->info & 1)                                                              \
            __ubsan_handle_##name##_overflow(overflow, left, right);                               \
        else                                                                                       \
            observe(DID_WRAP, CALLER, NO_BYTES);                                                   \
    }

WATCH_OVERFLOW(add)
WATCH_OVERFLOW(sub)
WATCH_OVERFLOW(mul)
WATCH_OVERFLOW(negate)

void simulated_watched_conversion(void)
{
    observe(DID_WRAP, CALLER, NO_BYTES);
}
