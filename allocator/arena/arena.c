/* A block has no header. All that the arena knows is how many bytes are used:
 *
 *   base                                    base + used              base + size
 *   | block | padding | block | block       | unused ...             |
 *
 * Comments that start with @ are for the prover. */
#include <heapproof/arena.h>

_Static_assert(HP_ARENA_ALIGN >= __alignof__(long double), "hp_arena_malloc must suit any type");

bool hp_arena_init(hp_arena *arena, void *memory, size_t size)
{
    uintptr_t base = (uintptr_t)memory;
    bool usable = base != 0 && size != 0 && size <= UINTPTR_MAX - base;
    arena->base = base;
    arena->size = usable ? size : 0;
    arena->used = 0;
    hp_arena_set_lock(arena, (hp_lock){NULL, NULL, NULL});
    return usable;
}

void hp_arena_set_lock(hp_arena *arena, hp_lock lock)
{
    arena->lock = lock;
}

/* It is the address that is aligned, not the offset, so the buffer may start anywhere. */
static inline size_t bump_padding(uintptr_t address, size_t alignment)
{
    size_t excess = address % alignment;
    //@ ghost arena_next_multiple(address, alignment);
    return excess == 0 ? 0 : alignment - excess;
}

/* Compares with what is left instead of adding to the top, since a sum could wrap. */
static inline void *bump(hp_arena *arena, size_t alignment, size_t size)
{
    uintptr_t top = arena->base + arena->used;
    size_t left = arena->size - arena->used;
    size_t padding = bump_padding(top, alignment);
    size_t bytes = size == 0 ? 1 : size;
    if (padding > left || bytes > left - padding)
        return NULL;
    arena->used += padding + bytes;
    //@ CASTS_KEEP_ADDRESSES;
    return (void *)(top + padding);
}

void *hp_arena_malloc(hp_arena *arena, size_t size)
{
    hp_lock_acquire(&arena->lock);
    void *block = bump(arena, HP_ARENA_ALIGN, size);
    hp_lock_release(&arena->lock);
    return block;
}

void *hp_arena_memalign(hp_arena *arena, size_t alignment, size_t size)
{
    if (alignment == 0 || (alignment & (alignment - 1)) != 0)
        return NULL;
    hp_lock_acquire(&arena->lock);
    void *block = bump(arena, alignment, size);
    hp_lock_release(&arena->lock);
    return block;
}

size_t hp_arena_mark(const hp_arena *arena)
{
    hp_lock_acquire(&arena->lock);
    size_t mark = arena->used;
    hp_lock_release(&arena->lock);
    return mark;
}

bool hp_arena_rewind(hp_arena *arena, size_t mark)
{
    hp_lock_acquire(&arena->lock);
    bool is_behind = mark <= arena->used;
    if (is_behind)
        arena->used = mark;
    hp_lock_release(&arena->lock);
    return is_behind;
}

void hp_arena_reset(hp_arena *arena)
{
    hp_arena_rewind(arena, 0);
}
