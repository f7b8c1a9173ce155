/* Lemmas about multiples. Each is a ghost function, whose contract is the statement. */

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
