/* What the target runs on. The simulated_* functions replace libc's in the target's objects. */
#ifndef SYSTEM_SYSTEM_H
#define SYSTEM_SYSTEM_H

#include "system/libc/libc.h"
#include "system/linking/linking.h"
#include "system/memory/annotations.h"
#include "system/memory/grants.h"
#include "system/memory/mappings.h"
#include "system/memory/sources.h"
#include "system/memory/space.h"
#include "system/memory/statics.h"
#include "system/threads/locks.h"
#include "system/threads/picker.h"
#include "system/threads/races.h"
#include "system/threads/scheduler.h"

#include "base/random.h"
#include "base/work.h"
#include "target/target.h"
#include "verdict/finding.h"

#include <errno.h>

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
    struct pieces pieces;
    struct statics statics;
    struct library library;
    struct entropy entropy;
    uint64_t nanoseconds;  /* since the machine started */
    unsigned processors;   /* that threads run on */
    size_t new_refused_in; /* the latest call in which new threw, or SIZE_MAX */
    uintptr_t thrown_at;   /* the latest C++ exception */
    struct signals signals;
    struct descriptors descriptors;
    struct locks locks;
    struct scheduler scheduler;
    struct picker picker;
    struct races races;
};

/* That of the current run. It is global because sbrk takes no context. */
extern struct system *current_system;

/* Makes everything as it was at program start. The pool is made when it is first asked for. */
void system_reset(struct system *system, const struct environment *environment, size_t pool_size);

/* These two bracket all that the harness does to its own state on the target's behalf. */
static inline struct system *enter_system(void)
{
    context.harness_depth++;
    return current_system;
}

static inline void leave_system(void)
{
    if (--context.harness_depth == 0 && context.on_return != NULL)
        context.on_return();
}

/* For a call that the kernel would serve. A thread may be paused before it, and after it. */
static inline struct system *enter_kernel(uintptr_t site)
{
    scheduling_point(&current_system->scheduler, site, "before the system call");
    return enter_system();
}

static inline intptr_t leave_kernel(uintptr_t site, intptr_t result)
{
    leave_system();
    scheduling_point(&current_system->scheduler, site, "after the system call");
    return result;
}

/* And these two bracket each call into the target. */
static inline void enter_target(struct system *system)
{
    system->verdict->outcome->progress++;
    context.on_return = NULL;
    context.harness_depth = 0;
    context.in_target = true;
}

static inline void leave_target(void)
{
    context.harness_depth = 1;
    context.in_target = false;
}

/* A library has a libc of its own. */
static inline int *target_errno(void)
{
    int *(*own)(void) = current_system->library.errno_location;
    return own != NULL ? own() : &errno;
}

/* Returns -1, which is also MAP_FAILED. */
static inline intptr_t fail_with(int error)
{
    *target_errno() = error;
    return -1;
}

static inline int or_errno(int error)
{
    return error == 0 ? 0 : (int)fail_with(error);
}

/* "heap+24". Valid until the next call. */
const char *describe_address(struct system *system, uintptr_t address);

/* Adds what came back to an entry of the journal, which may be NULL. */
void journal_result(struct system *system, struct entry *entry, uintptr_t address, size_t size);
void journal_memory(struct system *system, enum entry_type type, uintptr_t start, size_t size);

int simulated_prctl(int option);

/* For a crash: ends the sequence without a verdict if the allocator's author cannot mend it. */
void cut_if_libstdcxx_failed(struct system *system, uintptr_t instruction);

#endif
