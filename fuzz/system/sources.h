/* The simulated sources of memory: the break, mappings, pools and libc's malloc. */
#ifndef SYSTEM_SOURCES_H
#define SYSTEM_SOURCES_H

#include "base/bytes.h"
#include "base/range_set.h"

struct system;

struct program_break {
    uintptr_t start, now;
    uintptr_t own_from; /* from here to the break, no one else's memory lies between */
    uint64_t jump_bytes, jump_after;
    size_t watched_call, grants_in_call;
    bool asked_since_grant;
};

void break_reset(struct system *system);
void *simulated_sbrk(intptr_t increment);

/* Someone else takes `bytes` with sbrk: now, or once one call has had `after` grants. */
void jump_break(struct system *system, uint64_t bytes, uint64_t after);

/* How much of a lab's heap can be simulated, in both word sizes. */
size_t simulated_lab_heap(void);

struct mappings {
    struct range_set mapped; /* by mmap, with or without access */
    struct range_set pieces; /* pools, and what request_piece gave */
    uintptr_t search_from;   /* spares a walk over the full part of the near area */
    size_t pool_size;
    struct bytes first_pool; /* empty while there is none */
};

void mappings_reset(struct system *system, size_t pool_size);

/* The pool for init, made on first use. */
struct bytes sequence_pool(struct system *system);

/* Memory apart from all other, `offset` bytes past a page boundary. 0 if there is no room. */
uintptr_t grant_pool(struct system *system, size_t size, size_t offset);

/* The same as a request that may be refused, as for a grow callback or a backing malloc. */
void *request_piece(size_t alignment, size_t size, bool is_zeroed);

/* The size of the pool or piece that starts here, or 0. */
size_t piece_size(uintptr_t start);
void release_piece(uintptr_t start);

#endif
