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

/*@ ghost
  /@ requires unit > 0; terminates \true; assigns \nothing;
     ensures multiple: ArenaMultiple(unit * times, unit); @/
  void arena_multiple(size_t unit, uintptr_t times) {}

  /@ requires unit > 0; terminates \true; assigns \nothing;
     ensures none_between: \forall integer n;
       ArenaMultiple(n, unit) ==> n <= unit * times || n >= unit * times + unit; @/
  void arena_no_multiple_between(size_t unit, uintptr_t times) {}

  /@ requires unit > 0; terminates \true; assigns \nothing;
     ensures excess: 0 <= address % unit < unit;
     ensures multiple: \forall integer n; \let ahead = n - (address - address % unit);
       ahead == 0 || ahead == unit ==> ArenaMultiple(n, unit);
     ensures none_between: \forall integer n; \let ahead = n - (address - address % unit);
       ArenaMultiple(n, unit) ==> ahead <= 0 || ahead >= unit; @/
  void arena_next_multiple(uintptr_t address, size_t unit)
  {
    uintptr_t times = address / unit;
    /@ assert division: address == unit * times + address % unit; @/
    arena_multiple(unit, times);
    if (times < UINTPTR_MAX) arena_multiple(unit, times + 1);
    arena_no_multiple_between(unit, times);
  }
*/
