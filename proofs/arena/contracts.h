/* No `assigns` clause here names the buffer, so no call changes a byte of any block. */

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

/*@ requires alignment > 0;
    terminates \true;
    assigns \nothing;
    ensures aligned: \result < alignment && ArenaMultiple(address + \result, alignment);
    ensures least: \forall integer n;
      ArenaMultiple(n, alignment) && n >= address ==> n >= address + \result; */
static inline size_t bump_padding(uintptr_t address, size_t alignment);

#define ARENA_BLOCK ((uintptr_t)\result)

#define ARENA_ALLOCATES(alignment, is_valid) \
  assigns arena->used; \
  ensures well_formed: ArenaWellFormed(arena); \
  ensures aligned: \result != \null ==> ArenaMultiple(ARENA_BLOCK, alignment); \
  ensures above_live_blocks: \result != \null ==> ARENA_BLOCK >= \old(ArenaTop(arena)); \
  ensures least_padding: \result != \null ==> ARENA_BLOCK < \old(ArenaTop(arena)) + alignment; \
  ensures ends_at_top: \result != \null ==> ARENA_BLOCK + ArenaBytes(size) == ArenaTop(arena); \
  ensures fails_only_if_it_must: \result == \null <==> \
    !(is_valid) || \old(ArenaLacksRoom(arena, alignment, size)); \
  ensures failure_changes_nothing: \result == \null ==> arena->used == \old(arena->used)

/*@ requires well_formed: ArenaWellFormed(arena) && alignment > 0;
    requires held: g_locked;
    terminates \true;
    ARENA_ALLOCATES(alignment, \true); */
static inline void *bump(hp_arena *arena, size_t alignment, size_t size);

/*@ requires well_formed: ArenaWellFormed(arena);
    USES_LOCK;
    ARENA_ALLOCATES(HP_ARENA_ALIGN, \true); */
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
