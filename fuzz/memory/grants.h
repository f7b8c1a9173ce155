/* Which memory the target holds, and whether it gets more. Every simulated source goes through here. */
#ifndef MEMORY_GRANTS_H
#define MEMORY_GRANTS_H

#include "memory/space.h"
#include "trace/trace.h"

struct grant_counts {
    size_t held; /* bytes */
    size_t grants, refusals, releases;
    size_t injected_refusals; /* those that a `refuse` line caused */
    size_t most_withheld;     /* the largest refused request that a system could have granted */
};

extern struct grant_counts granted;

/* Takes back all memory, in every source. */
void memory_reset(const struct environment *environment);

/* The environment of this sequence. */
const struct environment *memory_environment(void);

/* Grants `after` more requests, then refuses `count`. */
void refuse_requests(uint64_t count, uint64_t after);

/* Decides on a request for `size` more bytes; `has_room` is whether the source could place them. */
bool request_memory(size_t size, bool has_room);

void grant(uintptr_t start, uintptr_t end, uint8_t fill);

/* Reports a live block in the range. */
void take_back(uintptr_t start, uintptr_t end);

/* How many bytes from here on are the target's, its own static objects included. */
size_t granted_from(uintptr_t address);

/* Watches bytes beside a grant, where ASan cannot: it is absent, or they share 8 bytes with it. */
void add_canary(uintptr_t start, uintptr_t end);
void check_canaries(void);

/* All that the target holds from the sources, pools included. */
const struct range_set *granted_ranges(void);

#endif
