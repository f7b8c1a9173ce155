/* What a repro.c is written in. Each checked_ function calls the allocator's function of that name,
   then applies the rules. The program exits with 1 and a message if the finding is still there. */
#ifndef REPRO_REPRO_H
#define REPRO_REPRO_H

#include "model/rules.h"
#include "trace/trace.h"

typedef uint32_t block;
#define NO_BLOCK UINT32_MAX /* NULL */

void begin(enum kind expected, struct environment environment);
int finish(void);

block checked_malloc(uint64_t size);
block checked_calloc(uint64_t count, uint64_t size);
block checked_memalign(uint64_t alignment, uint64_t size);
block checked_posix_memalign(uint64_t alignment, uint64_t size);
block checked_aligned_alloc(uint64_t alignment, uint64_t size);
block checked_realloc(block old, uint64_t size);
void checked_free(block old);
void checked_trim(void);
void checked_region(uint64_t size, uint64_t offset);

/* The system refuses `count` requests for memory, once it has granted `after` more. */
void refuse(uint64_t count, uint64_t after);

/* Someone else calls sbrk(bytes): now, or once one call has had `after` grants. */
void jump(uint64_t bytes, uint64_t after);

/* The calls that follow are made by this thread. With threads or `repeat`, finish() makes them. */
void on_thread(uint8_t thread);

#endif
