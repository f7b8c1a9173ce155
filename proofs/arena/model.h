/* The words of the arena's contracts. It needs no ghost model: live blocks lie below the top. */

#define ArenaTop(arena) ((arena)->base + (arena)->used)
#define ArenaEnd(arena) ((arena)->base + (arena)->size)
#define ArenaBytes(size) ((size) == 0 ? 1 : (size))

/*@ predicate ArenaMultiple(integer address, integer alignment) =
      alignment * (address / alignment) == address;

    predicate ArenaOneBit(integer n) = n > 0 && (n & (n - 1)) == 0;

    predicate ArenaWellFormed(hp_arena *arena) =
      \valid(arena) && arena->used <= arena->size && ArenaEnd(arena) <= UINTPTR_MAX &&
      (arena->size > 0 ==> arena->base > 0);

    // No aligned place for the block lies between the top and the end.
    predicate ArenaLacksRoom(hp_arena *arena, integer alignment, integer size) =
      \forall integer address; ArenaMultiple(address, alignment) && address >= ArenaTop(arena) ==>
        address + ArenaBytes(size) > ArenaEnd(arena); */
