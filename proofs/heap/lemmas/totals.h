/* The totals of the live blocks, which hp_heap keeps up to date and a pool is sized by. */

/* What the blocks at x and y, if they start below n, add to the total that was last counted. */
#define Change(Now, Counted, i, n) ((i) < (n) ? Now(i) - \at(Counted(i), Pre) : 0)
#define Changed(below, Now, Counted, x, y, n) (below[n] == \at(below, Pre)[n] + \
  Change(Now, Counted, x, n) + (x == y ? 0 : Change(Now, Counted, y, n)))
#define BothChanged(x, y, n) (Changed(g_cells_below, LiveCellsAt, CountedCells, x, y, n) && \
  Changed(g_blocks_below, LiveBlocksAt, CountedBlocks, x, y, n))

#define Tiled (Bounds && Ends && Disjoint && Followed && Merged && GapsAreJumps && !g_ever_jumped)

#define NoneLarger(bytes) (\forall integer i; Live(i) ==> CELL * Size(i) <= (bytes))

/*@ ghost
  // Writing a counter changes nothing else. One goal for each part is much easier than one for all.
  /@ requires StoredExtent(heap); requires StoredFirsts(heap); requires StoredBits(heap);
     requires StoredHeaders; requires StoredLinks; terminates \true; assigns \nothing; @/
  void still_stored(hp_heap *heap) {}

  // A step of the model. If only the blocks at x and y have changed, it also says by how much.
  /@ requires Bounds && Disjoint && g_top < MAX_CELLS; terminates \true; assigns TALLY;
     ensures tallied: Tallied && LIVE_CELLS <= g_top;
     ensures change: \old(TalliedBut(x, y)) ==> BothChanged(x, y, MAX_CELLS); @/
  void recount(uint32_t x, uint32_t y)
  {
    uint32_t end = 0; // of the latest live block
    g_cells_below[0] = g_blocks_below[0] = 0;
    /@ loop invariant in_range: n <= MAX_CELLS && g_cells_below[0] == 0 && g_blocks_below[0] == 0 &&
         0 <= g_blocks_below[n] <= g_cells_below[n] <= end <= g_top;
       loop invariant apart: \forall integer i; Block(i) && i >= n ==> i >= end;
       loop invariant tallied: \forall integer i; Focus(i) && i < n ==>
         TalliedAt(i) && 0 <= g_cells_below[i] && g_cells_below[i + 1] <= g_cells_below[n];
       loop invariant change: \at(TalliedBut(x, y), Pre) ==> BothChanged(x, y, n);
       loop assigns n, end, TALLY; loop variant MAX_CELLS - n; @/
    for (uint32_t n = 0; n < MAX_CELLS; n++) {
      /@ assert focus: Focus(n); @/
      uint32_t cells = 0, blocks = 0;
      if (g_state[n] == HP_LIVE) {
        end = g_end[n];
        cells = end - n;
        blocks = 1;
      }
      g_cells_below[n + 1] = g_cells_below[n] + cells;
      g_blocks_below[n + 1] = g_blocks_below[n] + blocks;
    }
  }

  /@ requires Tallied && Bounds && g_top < MAX_CELLS; terminates \true; assigns \nothing;
     ensures sums: CELL * LIVE_CELLS == Bytes(HP_LIVE, g_top) && LIVE_BLOCKS == Count(HP_LIVE, g_top); @/
  void totals_are_sums(void)
  {
    /@ loop invariant so_far: n <= MAX_CELLS && \let m = \min(n, g_top);
         CELL * g_cells_below[n] == Bytes(HP_LIVE, m) && g_blocks_below[n] == Count(HP_LIVE, m);
       loop assigns n; loop variant MAX_CELLS - n; @/
    for (uint32_t n = 0; n < MAX_CELLS; n++) {
      /@ assert focus: Focus(n); @/
    }
  }

  // Free blocks never touch, so a heap without gaps has at most one more of them than live ones.
  /@ requires Tiled && cells > 0; terminates \true; assigns \nothing;
     ensures tiled: CELL * g_top == Bytes(HP_LIVE, g_top) + Bytes(HP_FREE, g_top) && Bytes(HP_FREE, g_top) >= 0;
     ensures small: NoneFits(cells) ==> Bytes(HP_FREE, g_top) < CELL * cells * Count(HP_LIVE, g_top) + CELL * cells; @/
  void holes_are_few(uint32_t cells)
  {
    /@ loop invariant is_block: Focus(b) && Block(b) && b <= g_top;
       loop invariant tiled: CELL * b == Bytes(HP_LIVE, b) + Bytes(HP_FREE, b) && Bytes(HP_FREE, b) >= 0;
       loop invariant small: NoneFits(cells) ==>
         Bytes(HP_FREE, b) <= CELL * cells * Count(HP_LIVE, b) + (Free(b) ? 0 : CELL * cells - 1);
       loop assigns b; loop variant g_top - b; @/
    for (uint32_t b = 0; b < g_top; b = g_end[b]) {
      tally_one_block(b, HP_LIVE);
      tally_one_block(b, HP_FREE);
    }
  }

  /@ requires more == times + 1; terminates \true; assigns \nothing;
     ensures product: more * bytes == times * bytes + bytes; @/
  void one_more_time(uint32_t times, uint32_t more, uint32_t bytes) {}

  /@ requires Tallied && NoneLarger(bytes); terminates \true; assigns \nothing;
     ensures bounded: CELL * LIVE_CELLS <= LIVE_BLOCKS * bytes; @/
  void totals_are_bounded(uint32_t bytes)
  {
    /@ loop invariant so_far: n <= MAX_CELLS && CELL * g_cells_below[n] <= g_blocks_below[n] * bytes;
       loop assigns n; loop variant MAX_CELLS - n; @/
    for (uint32_t n = 0; n < MAX_CELLS; n++) {
      /@ assert focus: Focus(n); @/
      if (g_state[n] == HP_LIVE) one_more_time(g_blocks_below[n], g_blocks_below[n + 1], bytes);
    }
  }

  // The rule for sizing a pool.
  /@ requires Tallied && Tiled && size <= HP_MAX_REQUEST; terminates \true; assigns \nothing;
     ensures room: LIVE_CELLS + (LIVE_BLOCKS + 1) * CellsFor(size) <= g_top ==> !NoneFits(CellsFor(size)); @/
  void pool_has_room(size_t size)
  {
    uint32_t cells = size == 0 ? MIN_CELLS : (uint32_t)((size + CELL + HP_ALIGN - 1) / HP_ALIGN * GRAIN);
    /@ assert cells: cells == CellsFor(size) > 0; @/
    totals_are_sums();
    holes_are_few(cells);
  }

  /@ requires Tallied && Tiled; terminates \true; assigns \nothing;
     ensures fit: LIVE_CELLS <= g_top; @/
  void totals_fit(void)
  {
    totals_are_sums();
    holes_are_few(1);
  }
*/
