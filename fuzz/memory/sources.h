/* The simulated sources of memory. The simulated_* names replace libc's in the target's objects. */
#ifndef MEMORY_SOURCES_H
#define MEMORY_SOURCES_H

#include "memory/grants.h"
#include "model/finding.h"

/* Where the break started and where it is. */
extern uintptr_t break_start, break_now;

void break_reset(void);
void *simulated_sbrk(intptr_t increment);

/* Someone else takes `bytes` with sbrk: now, or once one call has had `after` grants. */
void jump_break(uint64_t bytes, uint64_t after);

/* The pool that init got. Empty while there is none. */
extern struct bytes first_pool;

void mappings_reset(void);

/* Memory apart from all other, `offset` bytes past a page boundary. 0 if there is no room. */
uintptr_t grant_pool(size_t size, size_t offset);

/* The same as a request that may be refused, as for a grow callback or a backing malloc. */
void *request_piece(size_t alignment, size_t size, uint8_t fill);

/* The size of the pool or piece that starts here, or 0. */
size_t piece_size(uintptr_t start);
void release_piece(uintptr_t start);

#endif
