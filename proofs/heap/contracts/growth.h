/* Contracts of allocator/heap/growth.h. */

/*@ requires consistent: Consistent(heap);
    requires last: Focus(b) && (b == g_top || (Live(b) && g_end[b] == g_top));
    requires granted: CELL * (top + 1) <= g_limit;
    requires higher: top >= b + MIN_CELLS && top >= g_top && top % GRAIN == 0;
    requires gap_iff_jump: state == HP_GAP ? b == g_top && (g_resume == 0 ? g_ever_jumped != 0 : top == g_resume)
                                           : state == HP_LIVE && g_resume == 0;
    terminates \true;
    assigns ALL(g_cells), TOP(heap), g_state[g_top], g_state[b], g_state[top], g_end[b], g_end[top],
            g_before[top];
    ENSURES_EACH_PART(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures raised: g_top == top && g_resume == 0 && g_state[b] == state && g_end[b] == top &&
      g_before[top] == b && g_state[top] == HP_END;
    ensures only_headers: \forall integer j; Cell(j) && j != b && j != top ==> SameCell{Pre,Post}(j, j);
    ensures old_marker: b < \old(g_top) < top ==> g_state[\old(g_top)] == NONE; */
static inline void raise_top(hp_heap *heap, block b, uint32_t state, block top);

/*@ requires started: \valid_read(heap) && heap->limit == g_limit >= CELL;
    terminates \true;
    assigns \nothing;
    ensures highest: \result % GRAIN == 0 && 0 <= g_limit - CELL * (\result + 1) < HP_ALIGN; */
static inline block highest_top(const hp_heap *heap);

/*@ requires consistent: Consistent(heap);
    terminates \true;
    assigns \nothing;
    ensures frontier: \result == Frontier;
    ensures in_range: \result % GRAIN == 0 && CELL * \result < g_limit + HP_ALIGN;
    ensures last: \result < g_top ==> Focus(\result) && Free(\result) && g_end[\result] == g_top; */
static inline block frontier(const hp_heap *heap);

/*@ requires in_range: \valid_read(heap) && heap->limit == g_limit;
    requires near: BlockSize(cells) && CELL * b < g_limit + HP_ALIGN;
    terminates \true;
    assigns \nothing;
    ensures missing: \result == \max(0, CELL * (b + cells + 1) - g_limit); */
static inline byte_count shortfall(const hp_heap *heap, block b, cell_count cells);

/*@ requires consistent: Consistent(heap);
    requires room: b == Frontier && Missing(MIN_CELLS) <= 0;
    terminates \true;
    assigns BLOCKS(heap), TOP(heap);
    ensures consistent: Consistent(heap);
    ENSURES_UNTOUCHED_BUT(b, b);
    ensures free_kept: FreeKept{Pre,Post};
    ensures nothing_idle: NothingIdle && g_resume == 0;
    ensures last: Live(b) && \old(!Live(b)) && g_end[b] == g_top && g_before[g_top] == b;
    ensures below_kept: \old(g_resume) == 0 ==> SameBelow{Pre,Post}(b);
    ensures previous_not_free: !Free(g_before[b]); */
static inline void annex(hp_heap *heap, block b);

/*@ requires consistent: Consistent(heap);
    requires no_stray_cell: Missing(MIN_CELLS) <= 0 || g_resume != 0 || g_top == 0 || NothingIdle;
    terminates \true;
    assigns BLOCKS(heap), TOP(heap);
    ensures consistent: Consistent(heap);
    ENSURES_UNTOUCHED;
    ensures free_kept: FreeKept{Pre,Post};
    ensures nothing_idle: NothingIdle;
    ensures below_kept: \old(g_resume) == 0 ==> SameBelow{Pre,Post}(Frontier);
    ensures same_frontier: Frontier == \old(Frontier);
    ensures block_iff_room: \old(Missing(MIN_CELLS)) <= 0 ?
      Free(Frontier) && g_end[Frontier] == g_top : g_top == \old(g_top); */
static inline void use_granted(hp_heap *heap);

#define MAY_GROW \
  requires settled: Settled(heap); \
  terminates \true; \
  assigns EVERYTHING(heap); \
  ensures settled: Settled(heap); \
  ensures in_pieces: GrewInPieces{Pre,Post}; \
  ensures stays_in_buffer: heap->grow == \null ==> SameMemory{Pre,Post}

/*@ requires block_size: BlockSize(cells) && HasSource(heap);
    MAY_GROW;
    ENSURES_UNTOUCHED;
    ensures free_kept: FreeKept{Pre,Post};
    ensures frugal: Frugal{Pre,Post}(cells);
    ensures fits: \result == NO_BLOCK || (Free(\result) && Size(\result) >= cells);
    ensures cannot_grow: \result == NO_BLOCK ==> CannotGrow(heap, cells);
    ensures was_needed: \result == NO_BLOCK || g_limit != \old(g_limit) ==> \old(Missing(cells)) > 0; */
static inline block find_at_top(hp_heap *heap, cell_count cells);

/* It either succeeds, or leaves b and the choice of free blocks as they were. */
/*@ requires live: Focus(b) && Live(b) && BlockSize(cells) && Reach(b) < b + cells;
    MAY_GROW;
    ENSURES_UNTOUCHED_BUT(b, b);
    ensures live: Live(b) && g_end[b] >= \old(g_end[b]);
    ensures frugal: Frugal{Pre,Post}(cells);
    ensures room: \result ==> Reach(b) - b >= cells;
    ensures unchanged: !\result ==> g_end[b] == \old(g_end[b]) &&
      (g_source.jumped || (g_limit == \old(g_limit) && Frontier == \old(Frontier)));
    ensures same_blocks: !\result && !g_source.jumped ==> SameBelow{Pre,Post}(MAX_CELLS);
    ensures no_fit_lost: !\result && NoneFits(cells) ==> \old(NoneFits(cells));
    ensures hampered: !\result && \old(Reach(b) == g_top && g_resume == 0) ==> Hampered(heap, cells); */
static inline bool extend_at_top(hp_heap *heap, block b, cell_count cells);
