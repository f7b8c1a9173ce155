/* Sums over all blocks, for the statistics and the checker. */

/* Sorts the free blocks in the order in which hp_check meets them, highest first. */
#define Place(bin, rank) ((HP_BINS - (bin)) * MAX_CELLS + (rank))
#define PlaceOf(i) Place(g_bin[i], g_rank[i])

/*@ // Over the blocks that start below cell n.
    logic integer Count(integer state, integer n) =
      n <= 0 ? 0 : Count(state, n - 1) + (g_state[n - 1] == state ? 1 : 0);
    logic integer Bytes(integer state, integer n) =
      n <= 0 ? 0 : Bytes(state, n - 1) + (g_state[n - 1] == state ? CELL * Size(n - 1) : 0);
    logic integer FreeUpTo(integer place, integer n) =
      n <= 0 ? 0 : FreeUpTo(place, n - 1) + (Free(n - 1) && PlaceOf(n - 1) <= place ? 1 : 0);

    // The free blocks of higher bins, and those of this bin from `rank` down.
    logic integer Unseen(integer bin, integer rank) = FreeUpTo(Place(bin, rank), g_top); */

/*@ // The size of the largest block in this state below cell n, or 0.
    predicate Largest(integer bytes, integer state, integer n) =
      (\forall integer i; 0 <= i < n && g_state[i] == state ==> CELL * Size(i) <= bytes) &&
      (bytes == 0 || \exists integer i; 0 <= i < n && g_state[i] == state && CELL * Size(i) == bytes); */

/*@ ghost
  /@ requires Bounds && Disjoint && Focus(b) && Block(b) && b < g_top < MAX_CELLS && state != NONE;
     terminates \true; assigns \nothing;
     ensures count: Count(state, g_end[b]) == Count(state, b) + (g_state[b] == state ? 1 : 0);
     ensures bytes: Bytes(state, g_end[b]) == Bytes(state, b) + (g_state[b] == state ? CELL * Size(b) : 0); @/
  void tally_one_block(uint32_t b, uint32_t state)
  {
    /@ loop invariant in_range: b < n <= g_end[b];
       loop invariant same_count: Count(state, n) == Count(state, b + 1);
       loop invariant same_bytes: Bytes(state, n) == Bytes(state, b + 1);
       loop assigns n; loop variant g_end[b] - n; @/
    for (uint32_t n = b + 1; n < g_end[b]; n++) {}
  }

  /@ requires Ranked && Binned && g_top < MAX_CELLS; terminates \true; assigns \nothing;
     ensures all: Unseen(0, MAX_CELLS - 1) == Count(HP_FREE, g_top);
     ensures none: Unseen(HP_BINS, MAX_CELLS - 1) == 0; @/
  void unseen_at_both_ends(void)
  {
    /@ loop invariant in_range: n <= g_top;
       loop invariant all: FreeUpTo(Place(0, MAX_CELLS - 1), n) == Count(HP_FREE, n);
       loop invariant none: FreeUpTo(Place(HP_BINS, MAX_CELLS - 1), n) == 0;
       loop assigns n; loop variant g_top - n; @/
    for (uint32_t n = 0; n < g_top; n++) {
      /@ assert focus: Focus(n); @/
    }
  }

  // Between two ranks of a bin lies just the block `only`, or none if that is NO_BLOCK.
  /@ requires Ranked && -1 <= low <= high < MAX_CELLS && g_top < MAX_CELLS;
     requires \forall integer i; Free(i) && g_bin[i] == bin && low < g_rank[i] <= high ==> i == only;
     requires only == NO_BLOCK ||
       (only < g_top && Free(only) && g_bin[only] == bin && low < g_rank[only] <= high);
     terminates \true; assigns \nothing;
     ensures difference: Unseen(bin, high) == Unseen(bin, low) + (only == NO_BLOCK ? 0 : 1);
     ensures not_negative: Unseen(bin, low) >= 0; @/
  void unseen_between(uint32_t bin, int64_t low, int64_t high, uint32_t only)
  {
    /@ loop invariant in_range: n <= g_top && FreeUpTo(Place(bin, low), n) >= 0;
       loop invariant difference:
         FreeUpTo(Place(bin, high), n) == FreeUpTo(Place(bin, low), n) + (only < n ? 1 : 0);
       loop assigns n; loop variant g_top - n; @/
    for (uint32_t n = 0; n < g_top; n++) {}
  }

  /@ requires Backward && Ranked && Binned && Firsts && g_top < MAX_CELLS && bin < HP_BINS;
     terminates \true; assigns \nothing;
     ensures same: Unseen(bin, MAX_CELLS - 1) == Unseen(bin, RankOf(g_first[bin])); @/
  void unseen_at_first(uint32_t bin)
  {
    bins_are_complete();
    unseen_between(bin, g_first[bin] == NO_BLOCK ? -1 : (int64_t)g_rank[g_first[bin]], MAX_CELLS - 1, NO_BLOCK);
  }

  /@ requires Forward && Backward && Ranked && Focus(b) && Free(b) && b < g_top < MAX_CELLS;
     terminates \true; assigns \nothing;
     ensures one_fewer: Unseen(g_bin[b], g_rank[b]) == Unseen(g_bin[b], RankOf(g_next[b])) + 1 > 0;
     ensures focus: FocusIfAny(g_next[b]); @/
  void unseen_at_next(uint32_t b)
  {
    next_skips_nothing(b);
    unseen_between(g_bin[b], g_next[b] == NO_BLOCK ? -1 : (int64_t)g_rank[g_next[b]], g_rank[b], b);
  }
*/
