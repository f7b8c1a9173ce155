/* An arena: blocks are cut from a buffer one after another, and are freed only together.
 * Its contracts are proved in proofs/arena/. docs/family.md is the manual. */
#ifndef HEAPPROOF_ARENA_H
#define HEAPPROOF_ARENA_H

#include "lock.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of hp_arena_malloc: enough for any standard type, and the same on every machine. */
#define HP_ARENA_ALIGN 16U

/* The fields are private. The arena never reads or writes its buffer. */
typedef struct hp_arena {
    uintptr_t base;
    size_t size;
    size_t used; /* the bytes from `base` on that are blocks or padding */
    hp_lock lock;
} hp_arena;

/* Makes an empty arena, with no lock, of a buffer at any address. For a buffer that is NULL, empty
 * or past the end of memory, returns false and leaves an arena on which every allocation fails. */
bool hp_arena_init(hp_arena *arena, void *memory, size_t size);

/* Call it before the arena is shared. */
void hp_arena_set_lock(hp_arena *arena, hp_lock lock);

/* Size 0 gets one byte, so that each block has an address of its own. A call that fails returns
 * NULL and changes nothing. The alignment must be a power of two, and may be as low as 1. */
void *hp_arena_malloc(hp_arena *arena, size_t size);
void *hp_arena_memalign(hp_arena *arena, size_t alignment, size_t size);

/* A mark is the number of bytes in use, padding included. */
size_t hp_arena_mark(const hp_arena *arena);

/* Frees every block made since the mark, and makes all later marks stale. A mark beyond the bytes
 * in use is surely stale: then it returns false and changes nothing. */
bool hp_arena_rewind(hp_arena *arena, size_t mark);

/* Frees every block. */
void hp_arena_reset(hp_arena *arena);

#ifdef __cplusplus
}
#endif
#endif
