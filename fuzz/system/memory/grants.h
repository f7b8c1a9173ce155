/* Which memory the target holds, and whether it gets more. Every simulated source goes through here. */
#ifndef SYSTEM_MEMORY_GRANTS_H
#define SYSTEM_MEMORY_GRANTS_H

#include "base/range_set.h"

#include <stdbool.h>

struct system;

struct grant_counts {
    size_t held, most_held; /* bytes */
    size_t later_peak;      /* the most held since a driver last lowered this */
    size_t grants, refusals, releases;
    size_t injected_refusals; /* those that a `refuse` line caused */
    size_t most_withheld;     /* the largest refused request that a system could have granted */
};

enum { FOUND_GRANTS = 1024, FOUND_SPACING = 4 << 10 };

struct grants {
    struct grant_counts counts;
    struct range_set held; /* from the sources, pools included */
    /* Parts of that set, by address. Those from before the latest release are out of date. */
    struct found_grant {
        uintptr_t start, end;
        uint64_t generation;
    } latest, found[FOUND_GRANTS];
    uint64_t generation;
    struct range_set canaries;
    bool is_generous; /* where no program could cope with a refusal, as in a signal handler */
    uint64_t refusals_due, grants_before_refusal;
};

/* Takes back all memory, in every source. */
void grants_reset(struct system *system);

/* Decides on a request for `size` more bytes; `has_room` is whether the source could place them. */
bool request_memory(struct system *system, size_t size, bool has_room);

/* Opens the bytes, and fills those that the target did not hold. */
void grant(struct system *system, uintptr_t start, uintptr_t end, uint8_t fill);
void take_back(struct system *system, uintptr_t start, uintptr_t end);

/* Only the bookkeeping of those two, for pages that the kernel guards. */
void count_granted(struct system *system, uintptr_t start, uintptr_t end);
void count_released(struct system *system, uintptr_t start, uintptr_t end);

/* How many bytes from here on are the target's, its own static objects included. */
size_t granted_from(struct system *system, uintptr_t address);

static inline bool has_bytes(const struct grants *grants, const struct found_grant *found,
                             uintptr_t address, size_t size)
{
    return found->generation == grants->generation && address >= found->start &&
           address < found->end && size <= found->end - address;
}

/* Whether these bytes are the target's, by what granted_from has found lately. */
static inline bool was_found_granted(const struct grants *grants, uintptr_t address, size_t size)
{
    return has_bytes(grants, &grants->latest, address, size) ||
           has_bytes(grants, &grants->found[address / FOUND_SPACING % FOUND_GRANTS], address, size);
}

/* Those that the target holds and has a way to give back: not a pool, and not a break that someone
   else has moved. */
size_t bytes_to_give_back(struct system *system);

/* Watches bytes beside a grant, where ASan cannot: it is absent, or they share 8 bytes with it. */
void add_canary(struct system *system, uintptr_t start, uintptr_t end);
void check_canaries(struct system *system);

#endif
