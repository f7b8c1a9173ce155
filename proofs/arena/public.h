/* What the calls of <heapproof/arena.h> promise. No `assigns` clause names the buffer, so no call
 * changes a byte of any block. */

/*@ requires handle: \valid(arena);
    terminates \true;
    assigns *arena;
    ensures well_formed: ArenaWellFormed(arena);
    ensures accepts: \result <==> (uintptr_t)memory != 0 && 0 < size <= UINTPTR_MAX - (uintptr_t)memory;
    ensures whole_buffer: arena->base == (uintptr_t)memory && arena->size == (\result ? size : 0);
    ensures empty: arena->used == 0;
    ensures no_lock: arena->lock.acquire == \null && arena->lock.release == \null; */
bool hp_arena_init(hp_arena *arena, void *memory, size_t size);

/*@ requires handle: \valid(arena);
    terminates \true;
    assigns arena->lock;
    ensures stored: arena->lock == lock; */
void hp_arena_set_lock(hp_arena *arena, hp_lock lock);

/*@ requires well_formed: ArenaWellFormed(arena);
    USES_LOCK;
    ARENA_ALLOCATES(16, \true); */
void *hp_arena_malloc(hp_arena *arena, size_t size);

/*@ requires well_formed: ArenaWellFormed(arena);
    USES_LOCK;
    ARENA_ALLOCATES(alignment, ArenaOneBit(alignment)); */
void *hp_arena_memalign(hp_arena *arena, size_t alignment, size_t size);

/*@ requires well_formed: ArenaWellFormed(arena);
    USES_LOCK;
    ensures used: \result == arena->used; */
size_t hp_arena_mark(const hp_arena *arena);

/*@ requires well_formed: ArenaWellFormed(arena);
    USES_LOCK;
    assigns arena->used;
    ensures well_formed: ArenaWellFormed(arena);
    ensures never_forward: \result <==> mark <= \old(arena->used);
    ensures rewound: arena->used == (\result ? mark : \old(arena->used)); */
bool hp_arena_rewind(hp_arena *arena, size_t mark);

/*@ requires well_formed: ArenaWellFormed(arena);
    USES_LOCK;
    assigns arena->used;
    ensures well_formed: ArenaWellFormed(arena);
    ensures empty: arena->used == 0; */
void hp_arena_reset(hp_arena *arena);
