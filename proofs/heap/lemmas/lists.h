/* The invariant only relates a free block to its neighbours in a list. These lemmas conclude that
 * the list of a bin is all the free blocks of its sizes, in falling rank. */

#define RankOf(b) ((b) == NO_BLOCK ? -1 : g_rank[b])
#define SameBin(i, b) (Free(i) && g_bin[i] == g_bin[b])
#define NotBeforeFirst(i) (g_rank[i] <= RankOf(g_first[g_bin[i]]))
#define NotSkipped(i, b) (g_rank[i] < g_rank[b] ==> g_rank[i] <= RankOf(g_next[b]))

/*@ ghost
  /@ requires Ranked && b < MAX_CELLS; terminates \true; assigns \nothing;
     ensures unique: \forall integer i; 0 <= i < MAX_CELLS && g_rank[i] == g_rank[b] ==> i == b; @/
  void rank_is_unique(uint32_t b)
  {
    /@ loop invariant so_far: \forall integer i; 0 <= i < n && g_rank[i] == g_rank[b] ==> i == b;
       loop assigns n; loop variant MAX_CELLS - n; @/
    for (uint32_t n = 0; n < MAX_CELLS; n++) {
      /@ assert pair: n == b || Pair(n, b); @/
    }
  }

  /@ requires Backward && Ranked && Focus(i) && Free(i);
     terminates \true; decreases MAX_CELLS - g_rank[i]; assigns \nothing;
     ensures listed: NotBeforeFirst(i); @/
  void block_is_listed(uint32_t i)
  {
    if (g_previous[i] != NO_BLOCK) block_is_listed(g_previous[i]);
  }

  /@ requires Backward && Ranked && Binned; terminates \true; assigns \nothing;
     ensures listed: \forall integer i; Free(i) ==>
       g_bin[i] < HP_BINS && g_first[g_bin[i]] != NO_BLOCK && NotBeforeFirst(i); @/
  void bins_are_complete(void)
  {
    /@ loop invariant so_far: \forall integer i; i < n && Free(i) ==>
         g_bin[i] < HP_BINS && g_first[g_bin[i]] != NO_BLOCK && NotBeforeFirst(i);
       loop assigns n; loop variant MAX_CELLS - n; @/
    for (uint32_t n = 0; n < MAX_CELLS; n++)
      if (g_state[n] == HP_FREE) block_is_listed(n);
  }

  /@ requires Backward && Ranked && Focus(b) && Focus(i) && Free(b) && SameBin(i, b);
     terminates \true; decreases 2 * MAX_CELLS - g_rank[i] - g_rank[b]; assigns \nothing;
     ensures not_skipped: NotSkipped(i, b); @/
  void block_is_not_skipped(uint32_t i, uint32_t b)
  {
    uint32_t previous = g_previous[i];
    /@ assert pair: previous == NO_BLOCK || previous == b || Pair(previous, b); @/
    if (previous == NO_BLOCK) block_is_listed(b);
    else if (g_rank[previous] < g_rank[b]) block_is_not_skipped(previous, b);
    else if (g_rank[previous] > g_rank[b]) block_is_not_skipped(b, previous);
  }

  /@ requires Forward && Backward && Ranked && Focus(b) && Free(b);
     terminates \true; assigns \nothing;
     ensures not_skipped: \forall integer i; SameBin(i, b) ==> NotSkipped(i, b);
     ensures rank_is_unique: \forall integer i; Free(i) && g_rank[i] == g_rank[b] ==> i == b;
     ensures rank_falls: FocusIfAny(g_next[b]) && -1 <= RankOf(g_next[b]) < g_rank[b]; @/
  void next_skips_nothing(uint32_t b)
  {
    /@ assert next: FocusIfAny(g_next[b]); @/
    rank_is_unique(b);
    /@ loop invariant so_far: \forall integer i; i < n && SameBin(i, b) ==> NotSkipped(i, b);
       loop assigns n; loop variant MAX_CELLS - n; @/
    for (uint32_t n = 0; n < MAX_CELLS; n++)
      if (g_state[n] == HP_FREE && g_bin[n] == g_bin[b]) block_is_not_skipped(n, b);
  }

  /@ requires Binned && Bounds; terminates \true; assigns \nothing;
     ensures lower: \forall integer i; Free(i) && g_bin[i] < BinFor(cells) ==> Size(i) < cells;
     ensures higher: \forall integer i; Free(i) && g_bin[i] > BinFor(cells) ==> Size(i) > cells; @/
  void bins_are_ordered(uint32_t cells)
  {
    /@ loop invariant so_far: \forall integer i; i < n && Free(i) ==>
         (g_bin[i] < BinFor(cells) ==> Size(i) < cells) && (g_bin[i] > BinFor(cells) ==> Size(i) > cells);
       loop assigns n; loop variant MAX_CELLS - n; @/
    for (uint32_t n = 0; n < MAX_CELLS; n++)
      if (g_state[n] == HP_FREE) {
        /@ assert focus: Focus(n); @/
        bin_is_monotonic(cells, g_end[n] - n);
        bin_is_monotonic(g_end[n] - n, cells);
      }
  }

  // Not a lemma but a step of the model: b gets the highest rank, and the others keep their order.
  /@ requires Ranked && b < MAX_CELLS;
     terminates \true; assigns ALL(g_rank);
     ensures ranked: Ranked;
     ensures highest: \forall integer i; 0 <= i < MAX_CELLS && i != b ==> g_rank[i] < g_rank[b];
     ensures same_order: \forall integer i; 0 <= i < MAX_CELLS && i != b ==>
       g_rank[i] == \old(g_rank[i] > g_rank[b] ? g_rank[i] - 1 : g_rank[i]) && \old(g_rank[i] != g_rank[b]); @/
  void rank_first(uint32_t b)
  {
    uint32_t vacated = g_rank[b];
    rank_is_unique(b);
    /@ loop invariant so_far: \forall integer i; 0 <= i < MAX_CELLS ==>
         g_rank[i] == \at(g_rank[i], Pre) - (i < n && \at(g_rank[i], Pre) > vacated ? 1 : 0);
       loop assigns n, ALL(g_rank); loop variant MAX_CELLS - n; @/
    for (uint32_t n = 0; n < MAX_CELLS; n++)
      if (g_rank[n] > vacated) g_rank[n]--;
    g_rank[b] = MAX_CELLS - 1;
  }

  // The model of a heap that has no memory yet.
  /@ terminates \true; assigns MODEL;
     ensures empty: g_top == 0 && g_limit == 0 && g_resume == 0 && g_base == 0;
     ensures marker: g_state[0] == HP_END && g_end[0] == 1 && g_before[0] == 0;
     ensures no_block: \forall integer i; Block(i) ==> i == 0;
     ensures no_first: \forall integer bin; 0 <= bin < HP_BINS ==> g_first[bin] == NO_BLOCK;
     ensures no_bit: \forall integer k; !Bit(0, k);
     ensures no_tally: NoTally;
     ensures ranked: Ranked; @/
  void model_reset(void)
  {
    /@ loop invariant so_far: \forall integer i; 0 <= i < n ==> g_state[i] == NONE && g_rank[i] == i;
       loop assigns n, ALL(g_state), ALL(g_rank); loop variant MAX_CELLS - n; @/
    for (uint32_t n = 0; n < MAX_CELLS; n++) {
      g_state[n] = NONE;
      g_rank[n] = n;
    }
    /@ loop invariant so_far: \forall integer k; 0 <= k < bin ==> g_first[k] == NO_BLOCK;
       loop assigns bin, g_first[0 .. HP_BINS - 1]; loop variant HP_BINS - bin; @/
    for (uint32_t bin = 0; bin < HP_BINS; bin++)
      g_first[bin] = NO_BLOCK;
    /@ loop invariant so_far: \forall integer i; 0 <= i < n ==> g_cells_below[i] == 0 && g_blocks_below[i] == 0;
       loop assigns n, TALLY; loop variant MAX_CELLS + 1 - n; @/
    for (uint32_t n = 0; n <= MAX_CELLS; n++)
      g_cells_below[n] = g_blocks_below[n] = 0;
    g_state[0] = HP_END;
    g_end[0] = 1;
    g_base = g_top = g_limit = g_resume = g_before[0] = 0;
  }
*/
