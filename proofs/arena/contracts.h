/* The contracts of the static functions. */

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
    requires held: g_lock.is_held;
    terminates \true;
    ARENA_ALLOCATES(alignment, \true); */
static inline void *bump(hp_arena *arena, size_t alignment, size_t size);
