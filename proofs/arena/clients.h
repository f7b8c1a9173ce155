/* Proved callers. They show that the contracts can be met, and are strong enough to use. */

/* A block lies in the buffer. One made before a mark overlaps none made after a rewind to it. */
/*@ requires well_formed: ArenaWellFormed(arena);
    CALLS_ALLOCATOR;
    assigns arena->used; */
void arena_client_disjoint(hp_arena *arena, size_t kept_size, size_t alignment, size_t size)
{
    void *kept = hp_arena_malloc(arena, kept_size);
    size_t mark = hp_arena_mark(arena);
    hp_arena_malloc(arena, size);
    hp_arena_rewind(arena, mark);
    void *later = hp_arena_memalign(arena, alignment, size);
    /*@ assert disjoint_in_buffer: kept != \null && later != \null ==>
          arena->base <= (uintptr_t)kept < (uintptr_t)later &&
          (uintptr_t)kept + kept_size <= (uintptr_t)later <= ArenaEnd(arena) - size; */
}

/* A rewind loses nothing: the same request gets the same answer again. */
/*@ requires well_formed: ArenaWellFormed(arena);
    CALLS_ALLOCATOR;
    assigns arena->used;
    ensures same: \result; */
bool arena_client_again(hp_arena *arena, size_t size)
{
    size_t mark = hp_arena_mark(arena);
    uintptr_t first = (uintptr_t)hp_arena_malloc(arena, size);
    hp_arena_rewind(arena, mark);
    return (uintptr_t)hp_arena_malloc(arena, size) == first;
}

/* From nothing but a buffer: after a reset, every byte of it can be had. */
/*@ requires handle: \valid(arena);
    requires buffer: 0 < (uintptr_t)memory && 0 < size <= UINTPTR_MAX - (uintptr_t)memory;
    CALLS_ALLOCATOR;
    assigns *arena;
    ensures whole: (uintptr_t)\result == (uintptr_t)memory; */
void *arena_client_whole_buffer(hp_arena *arena, void *memory, size_t size)
{
    hp_arena_init(arena, memory, size);
    hp_arena_malloc(arena, 1);
    hp_arena_reset(arena);
    //@ assert fits: ArenaMultiple(ArenaTop(arena), 1);
    return hp_arena_memalign(arena, 1, size);
}
