/* What the target runs on. The simulated_* functions replace libc's in the target's objects. */
#ifndef SYSTEM_SYSTEM_H
#define SYSTEM_SYSTEM_H

#include "system/annotations.h"
#include "system/descriptors.h"
#include "system/grants.h"
#include "system/libc.h"
#include "system/locks.h"
#include "system/signals.h"
#include "system/sources.h"
#include "system/space.h"
#include "system/statics.h"
#include "target/target.h"
#include "verdict/finding.h"

struct system {
    struct verdict *verdict;
    struct environment environment;
    bool may_refuse;

    /* Is told of memory that the target is about to give back. */
    void (*before_release)(void *observer, uintptr_t start, uintptr_t end);
    void *observer;

    struct space space;
    struct grants grants;
    struct annotations annotations;
    struct program_break brk;
    struct mappings mappings;
    struct statics statics;
    struct libc libc;
    struct signals signals;
    struct descriptors descriptors;
    struct locks locks;
};

/* That of the current run. It is global because sbrk takes no context. */
extern struct system *current_system;

/* Makes everything as it was at program start. The pool is made when it is first asked for. */
void system_reset(struct system *system, const struct environment *environment, size_t pool_size);

/* These two bracket all that the harness does to its own state on the target's behalf. */
static inline struct system *enter_system(void)
{
    context.harness_depth++;
    if (current_system->locks.threads_running)
        lock_harness(current_system);
    return current_system;
}

static inline void leave_system(struct system *system)
{
    if (--context.harness_depth == 0 && context.on_return != NULL)
        context.on_return();
    if (system->locks.threads_running)
        unlock_harness(system);
}

/* And these two bracket each call into the target. */
static inline void enter_target(struct system *system)
{
    system->verdict->outcome->progress++;
    context.on_return = NULL;
    context.harness_depth = 1;
    context.in_target = true;
    leave_system(system);
}

static inline void leave_target(void)
{
    enter_system();
    context.in_target = false;
}

/* "heap+24". Valid until the next call. */
const char *describe_address(struct system *system, uintptr_t address);

/* Adds what came back to an entry of the journal, which may be NULL. */
void journal_result(struct system *system, struct entry *entry, uintptr_t address, size_t size);
void journal_memory(struct system *system, enum entry_type type, uintptr_t start, size_t size);

#endif
