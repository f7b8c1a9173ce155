/* The simulated sources of memory other than mappings: the break, pools and libc's malloc. */
#ifndef SYSTEM_MEMORY_SOURCES_H
#define SYSTEM_MEMORY_SOURCES_H

#include "system/memory/space.h"
#include "trace/operations.h"

struct system;

struct program_break {
    struct area *area;
    uintptr_t start, now;
    uintptr_t own_from; /* from here to the break, no one else's memory lies between */
    uint64_t jump_bytes, jump_after;
    size_t watched_call, grants_in_call;
    bool asked_since_grant;
};

void break_reset(struct system *system);
void *simulated_sbrk(intptr_t increment);
int simulated_brk(void *address);

/* Someone else takes `bytes` with sbrk: now, or once one call has had `after` grants. */
void jump_break(struct system *system, uint64_t bytes, uint64_t after);

/* How much of a lab's heap can be simulated, in both word sizes. */
size_t simulated_lab_heap(void);

/* Pools, and what request_piece gave. They lie among the mappings. */
struct pieces {
    struct range_set ranges;
    size_t pool_size;
    struct bytes first_pool; /* starts at 0 while there is none */
    size_t pool_room;        /* the size to which that can grow */
    struct bytes pools;      /* from the start of the lowest to the end of the highest */
    size_t lent;             /* bytes that the target has no way to give back */
};

void pieces_reset(struct pieces *pieces, size_t pool_size);

/* The pool for init, made on first use. */
struct bytes sequence_pool(struct system *system);

/* A further pool. One that touches no other starts `offset` bytes past a page boundary. 0 if there
   is no room. */
uintptr_t grant_region(struct system *system, size_t size, size_t offset, enum region_place place);

/* Moves the end of the first pool, within its room. */
void resize_pool(struct system *system, size_t size);

/* The same as a request that may be refused, as for a grow callback or a backing malloc. */
void *request_piece(size_t alignment, size_t size, bool is_zeroed);

/* The size of the pool or piece that starts here, or 0. */
size_t piece_size(uintptr_t start);
void release_piece(uintptr_t start);

void *simulated_memalign(size_t alignment, size_t size);
void simulated_free(void *block);

/* C++'s new. The first two throw where the last gives NULL. */
void *simulated_new(size_t size);
void *simulated_aligned_new(size_t size, size_t alignment);
void *simulated_nothrow_aligned_new(size_t size, size_t alignment);

#endif
