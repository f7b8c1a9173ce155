#include "programs/triage/watch.h"

#include "base/process.h"
#include "system/memory/access.h"

#include <execinfo.h>

enum { STACK_SIZE = 8 << 20 };

extern const char __executable_start[], etext[];
void simulated_edge(void);

static struct watch *watching;

struct watch *the_watch(void)
{
    if (watching == NULL)
        watching = shared_memory(sizeof *watching + (size_t)(etext - __executable_start));
    return watching;
}

void forget_branches(struct watch *watch)
{
    while (watch->branch_count > 0)
        watch->has_run[watch->branches[--watch->branch_count] - (uintptr_t)__executable_start] = 0;
}

static bool is_watched_call(void)
{
    return context.in_target && context.phase != IN_CHECKER && !current_system->verdict->is_probing;
}

void simulated_watched_branch(void)
{
    size_t offset = CALLER - (uintptr_t)__executable_start;
    if (watching != NULL && watching->notes_branches && !watching->has_run[offset] &&
        watching->branch_count < MOST_BRANCHES && is_watched_call()) {
        watching->has_run[offset] = true;
        watching->branches[watching->branch_count++] = (uint32_t)CALLER;
    }
    if (has_threads())
        simulated_edge();
}

static void note_store(const void *address, size_t size, uintptr_t site)
{
    bool is_local = (uintptr_t)address - (uintptr_t)__builtin_frame_address(0) < STACK_SIZE;
    if (is_local || context.number > watching->last_call || !is_watched_call())
        return;
    watching->stores[watching->store_count++ % LATEST_STORES] =
        (struct store){(uint32_t)site, context.number, {(uintptr_t)address, size}};
    if (watching->bad - (uintptr_t)address < size) {
        watching->writer_call = context.number;
        watching->writer_depth = (size_t)backtrace(watching->writer, MAX_FRAMES);
    }
}

#define NOTE_STORE(address, size)                                                                  \
    (watching != NULL && watching->notes_stores ? note_store(address, size, CALLER) : (void)0)

#define WATCH_STORE(size)                                                                          \
    void simulated_watched_store##size(const void *address)                                        \
    {                                                                                              \
        NOTE_STORE(address, size);                                                                 \
    }

WATCH_STORE(1)
WATCH_STORE(2)
WATCH_STORE(4)
WATCH_STORE(8)
WATCH_STORE(16)

void *simulated_watched_memcpy(void *to, const void *from, size_t size)
{
    NOTE_STORE(to, size);
    return simulated_memcpy(to, from, size);
}

void *simulated_watched_memmove(void *to, const void *from, size_t size)
{
    NOTE_STORE(to, size);
    return simulated_memmove(to, from, size);
}

void *simulated_watched_memset(void *to, int byte, size_t size)
{
    NOTE_STORE(to, size);
    return simulated_memset(to, byte, size);
}

/* UBSan reports each place once in a process, so these stand in for its handlers. The first
   argument of each starts like this. */
struct checked_place {
    const char *file;
    uint32_t line;
};

static void note_undefined(const struct checked_place *place, enum rule rule)
{
    note_at(current_system->verdict, (struct site){0, place->file, place->line}, rule, NO_BYTES,
            "UBSan objects");
}

void simulated_watched_misaligned(const struct checked_place *place)
{
    if (!profile.machine.allows_misaligned_access)
        note_undefined(place, RULE_MISALIGNED_ACCESS);
}

void simulated_watched_index(const struct checked_place *place)
{
    /* Only UBSan's own message would tell an array that may be longer than it is declared. */
    if (profile.open_arrays == NULL || profile.open_arrays->element == NULL)
        note_undefined(place, RULE_BAD_INDEX);
}

void simulated_watched_undefined(const struct checked_place *place)
{
    note_undefined(place, RULE_UNDEFINED);
}
