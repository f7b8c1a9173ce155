/* The model: ghost variables that describe a heap, and the invariant that a heap keeps.
 * The invariant speaks of the model alone; the Stored... predicates tie it to real memory. */

#define MAX_CELLS ((HP_MAX_HEAP) / CELL) /* which is also NO_BLOCK */
#define NONE 0 /* no block starts at this cell */

/*@ ghost
  cell *g_cells;                     // the memory from g_base on, seen as cells
  uintptr_t g_base;                  // copies of the fields of hp_heap
  uint32_t g_top, g_limit, g_resume;
  uint32_t g_first[HP_BINS];

  unsigned char g_state[MAX_CELLS];  // NONE, or the hp_state of the block that starts here
  uint32_t g_end[MAX_CELLS];         // one past the block
  uint32_t g_before[MAX_CELLS];      // the block before it
  uint32_t g_bin[MAX_CELLS], g_next[MAX_CELLS], g_previous[MAX_CELLS];  // of a free block
  uint32_t g_rank[MAX_CELLS];        // falls along each list, so no list has a cycle
  uint32_t g_cells_below[MAX_CELLS + 1], g_blocks_below[MAX_CELLS + 1];  // live ones that start below i

  // Only the contracts of trusted.h change these, but an image or a region may bring a jump.
  bool g_stopped;                    // a call was stopped for misuse
  struct { hp_heap *heap; void *pointer; } g_misuse;  // what the hook was told then
  unsigned char \ghost *g_granted;   // for each address: the byte there is the heap's to use
  bool g_ever_jumped;
  struct {
    uintptr_t last_break;            // where the latest call left the break
    uint32_t denied;                 // the latest request that was refused or met out of reach
    bool jumped;                     // a grant did not start where the one before it ended
    bool withheld;                   // it would not take bytes back, or the break was not ours
    bool erratic;                    // a grant lay out of reach, or the break moved in mid-trim
  } g_source;                        // to ask about one call, clear denied, jumped and withheld first
*/

/* What the two hooks of an hp_heap point to. */
static inline block find_at_top(hp_heap *heap, cell_count cells);
static block find_by_policy(const hp_heap *heap, cell_count cells);

/* Macros rather than predicates, so that a prover instantiates a quantifier on g_state[i]. */
#define Block(i) (0 <= (i) < MAX_CELLS && g_state[i] != NONE)
#define Free(i)  (0 <= (i) < MAX_CELLS && g_state[i] == HP_FREE)
#define Live(i)  (0 <= (i) < MAX_CELLS && g_state[i] == HP_LIVE)
#define Gap(i)   (0 <= (i) < MAX_CELLS && g_state[i] == HP_GAP)
#define IsState(s) ((s) == HP_FREE || (s) == HP_LIVE || (s) == HP_END || (s) == HP_GAP)
#define Size(i)  (g_end[i] - (i))
#define Word(i, which) g_cells[i].which
#define StoredNext(b) Word((b) + 1, size) /* a link_pair lies over a cell */
#define StoredPrevious(b) Word((b) + 1, tag)
#define Address(i) (g_base + CELL * (i))

#define LIVE_CELLS g_cells_below[MAX_CELLS]
#define LIVE_BLOCKS g_blocks_below[MAX_CELLS]
#define LiveCellsAt(i) (Live(i) ? Size(i) : 0)
#define LiveBlocksAt(i) (Live(i) ? 1 : 0)
#define CountedCells(i) ((i) == NO_BLOCK ? 0 : g_cells_below[(i) + 1] - g_cells_below[i])
#define CountedBlocks(i) ((i) == NO_BLOCK ? 0 : g_blocks_below[(i) + 1] - g_blocks_below[i])

/* A fact about block i that mentions another block would send a prover from block to block for
 * ever. So each is a named predicate, opened only for those i of which Focus(i) is written.
 * z3 also unfolds a definition wherever it sees a term that holds all its parameters. MergedAt
 * mentions g_top only so that g_state[g_end[i]] is no such term. */
#define FocusIfAny(i) ((i) != NO_BLOCK ==> Focus(i))

/*@
predicate Focus(integer i) = 0 <= i < MAX_CELLS;

// ---- Blocks tile the heap, and no two free blocks touch.

predicate Bounds = \forall integer i; Block(i) ==> IsState(g_state[i]) &&
  (g_state[i] == HP_END ? i == g_top && g_end[i] == i + 1 : i + MIN_CELLS <= g_end[i] <= g_top);
predicate Ends = Block(0) && g_before[0] == 0 && Focus(g_top) && g_state[g_top] == HP_END;
predicate Grain = \forall integer i; Block(i) ==>
  i % GRAIN == 0 && (i != g_top ==> g_end[i] % GRAIN == 0);

predicate DisjointAt(integer i) = Block(i) ==>
  \forall integer j; Block(j) && j != i ==> g_end[i] <= j || g_end[j] <= i;
predicate FollowedAt(integer i) = Block(i) && i != g_top ==>
  Block(g_end[i]) && g_before[g_end[i]] == i;
predicate PrecededAt(integer i) = Block(i) && i > 0 ==>
  Block(g_before[i]) && g_end[g_before[i]] == i;
predicate MergedAt(integer i) = Free(i) && g_end[i] < g_top ==> !Free(g_end[i]);
predicate Disjoint = \forall integer i; Focus(i) ==> DisjointAt(i);
predicate Followed = \forall integer i; Focus(i) ==> FollowedAt(i);
predicate Preceded = \forall integer i; Focus(i) ==> PrecededAt(i);
predicate Merged   = \forall integer i; Focus(i) ==> MergedAt(i);

// ---- The bins hold exactly the free blocks.

logic integer BinFor(integer cells) = cells < 8 ? cells : 4 + BinFor(cells / 2);

predicate BinnedAt(integer i) = Free(i) ==> g_bin[i] < HP_BINS && g_bin[i] == BinFor(Size(i));
predicate ForwardAt(integer i) = Free(i) && g_next[i] != NO_BLOCK ==>
  Free(g_next[i]) && g_previous[g_next[i]] == i && g_bin[g_next[i]] == g_bin[i];
predicate BackwardAt(integer i) = Free(i) ==>
  (g_previous[i] == NO_BLOCK ? g_first[g_bin[i]] == i :
     Free(g_previous[i]) && g_next[g_previous[i]] == i && g_bin[g_previous[i]] == g_bin[i] &&
     g_rank[i] < g_rank[g_previous[i]]);
predicate Binned   = \forall integer i; Focus(i) ==> BinnedAt(i);
predicate Forward  = \forall integer i; Focus(i) ==> ForwardAt(i);
predicate Backward = \forall integer i; Focus(i) ==> BackwardAt(i);
predicate Firsts = \forall integer bin; 0 <= bin < HP_BINS && g_first[bin] != NO_BLOCK ==>
  Free(g_first[bin]) && g_previous[g_first[bin]] == NO_BLOCK && g_bin[g_first[bin]] == bin;
predicate Pair(integer i, integer j) = 0 <= i < MAX_CELLS && 0 <= j < MAX_CELLS && i != j; // as Focus
predicate Ranked = (\forall integer i; 0 <= i < MAX_CELLS ==> 0 <= g_rank[i] < MAX_CELLS) &&
  \forall integer i, j; Pair(i, j) ==> g_rank[i] != g_rank[j];

// ---- Every block, and what lies ready beyond the last one, is granted memory.

predicate Granted(integer from, integer to) = \forall integer a; from <= a < to ==> g_granted[a] != 0;

predicate Placed = g_limit <= HP_MAX_HEAP &&
  (g_limit > 0 ? 0 < g_base <= UINTPTR_MAX - g_limit && Address(1) % HP_ALIGN == 0 : g_base == 0);
predicate Extent = Placed &&
  (g_limit == 0 ? g_top == 0 && g_resume == 0 : CELL * (g_top + 1) <= g_limit) &&
  (g_resume != 0 ==> g_top + MIN_CELLS <= g_resume && g_resume % GRAIN == 0 &&
                     CELL * g_resume < g_limit + HP_ALIGN && g_ever_jumped);
predicate BlocksGranted = \forall integer i, a; g_limit > 0 && Block(i) &&
  Address(i) <= a < Address(g_state[i] == HP_GAP ? i + 1 : g_end[i]) ==> g_granted[a] != 0;
predicate ReserveGranted = Granted(Address(g_resume != 0 ? g_resume : g_top), g_base + g_limit);
predicate GapsAreJumps = \forall integer i; Gap(i) ==> g_ever_jumped;

// ---- Memory holds what the model says.

predicate Bit(integer bits, integer position) = (bits & (1 << position)) != 0;
predicate Marked(hp_heap *heap, integer bin) = Bit(heap->occupied[bin / 32], bin % 32);
predicate HeaderAt(integer i) = Word(i, size) == (g_state[i] == HP_END ? FORMAT : CELL * Size(i)) &&
  Word(i, tag) == CELL * (i - g_before[i]) + g_state[i];
predicate LinksAt(integer i) = StoredNext(i) == CELL * g_next[i] && StoredPrevious(i) == CELL * g_previous[i];

predicate Handle(hp_heap *heap) = \valid(heap) && \base_addr(heap) != \base_addr(g_cells);
predicate StoredExtent(hp_heap *heap) = Handle(heap) &&
  heap->base == g_base && heap->top == g_top && heap->limit == g_limit && heap->resume == g_resume;
predicate StoredFirsts(hp_heap *heap) =
  \forall integer bin; 0 <= bin < HP_BINS ==> heap->bins[bin] == g_first[bin];
predicate StoredBits(hp_heap *heap) = HP_BINS > 32 ==>
  \forall integer bin; 0 <= bin < HP_BINS ==> (g_first[bin] != NO_BLOCK <==> Marked(heap, bin));
predicate StoredHeaders = \forall integer i; g_limit > 0 && Block(i) ==> HeaderAt(i);
predicate StoredLinks = \forall integer i; Free(i) ==> LinksAt(i);

// ---- The invariant. Consistent holds between any two steps inside a call, and AllButLists even
// while a list is relinked.

predicate AllButLists(hp_heap *heap) =
  Bounds && Ends && Grain && Disjoint && Followed && Preceded && Merged &&
  Extent && BlocksGranted && ReserveGranted && GapsAreJumps &&
  StoredExtent(heap) && StoredFirsts(heap) && StoredBits(heap) && StoredHeaders && StoredLinks;
predicate Consistent(hp_heap *heap) = AllButLists(heap) && Binned && Forward && Backward && Firsts && Ranked;

// What was granted and is in no block is too little to start a block, or to lengthen the last.
predicate NothingIdle = g_resume != 0 || g_top == 0 ?
  g_limit < CELL * (g_resume + MIN_CELLS + 1) : g_limit < CELL * (g_top + 1) + HP_ALIGN;
predicate RetiredForCause(hp_heap *heap) = heap->source_retired ==> g_source.erratic;
predicate HasSource(hp_heap *heap) =
  heap->grow == find_at_top && heap->grow != \null && (heap->source != \null || heap->plain_source != \null);
predicate Hooked(hp_heap *heap) = (heap->grow == \null || HasSource(heap)) &&
  (heap->fit == HP_GOOD_FIT ? heap->choose == \null : heap->choose == find_by_policy && heap->choose != \null);
predicate Settled(hp_heap *heap) = Consistent(heap) && NothingIdle && RetiredForCause(heap) && Hooked(heap);

// ---- The totals of the live blocks. Only the public calls bring them up to date.

predicate TalliedAt(integer i) = CountedCells(i) == LiveCellsAt(i) && CountedBlocks(i) == LiveBlocksAt(i);
predicate TalliedBut(integer x, integer y) = g_cells_below[0] == 0 && g_blocks_below[0] == 0 &&
  \forall integer i; Focus(i) && i != x && i != y ==> TalliedAt(i);
predicate Tallied = TalliedBut(NO_BLOCK, NO_BLOCK) &&
  \forall integer i; Focus(i) ==> 0 <= g_cells_below[i] && g_cells_below[i + 1] <= LIVE_CELLS;
predicate NoTally = \forall integer i; 0 <= i <= MAX_CELLS ==> g_cells_below[i] == 0 && g_blocks_below[i] == 0;
predicate Accounted(hp_heap *heap) = Tallied && heap->in_use == CELL * LIVE_CELLS <= heap->peak;

// What holds between calls.
predicate WellFormed(hp_heap *heap) = Settled(heap) && Accounted(heap);
*/

/* Consistent, one clause for each part. A function that writes memory or the model itself ensures
 * the parts that it could break: its goals are small, and an open one names what broke. */
#define ENSURES_TILING \
  ensures bounds: Bounds; ensures ends: Ends; ensures grain: Grain; ensures disjoint: Disjoint; \
  ensures followed: Followed; ensures preceded: Preceded; ensures merged: Merged
#define ENSURES_BINS \
  ensures binned: Binned; ensures forward: Forward; ensures backward: Backward; \
  ensures firsts: Firsts; ensures ranked: Ranked
#define ENSURES_GRANTS \
  ensures extent: Extent; ensures blocks_granted: BlocksGranted; \
  ensures reserve_granted: ReserveGranted; ensures gaps_are_jumps: GapsAreJumps
#define ENSURES_STORED(heap) \
  ensures stored_extent: StoredExtent(heap); ensures stored_firsts: StoredFirsts(heap); \
  ensures stored_bits: StoredBits(heap); ensures stored_headers: StoredHeaders; \
  ensures stored_links: StoredLinks
#define ENSURES_EACH_PART(heap) ENSURES_TILING; ENSURES_BINS; ENSURES_GRANTS; ENSURES_STORED(heap)

/* What calls may assign. */
#define ALL(array) array[0 .. MAX_CELLS - 1]
#define BITMAP(heap) heap->occupied[0 .. HP_BINS / 32 - 1]
#define FIRSTS(heap) heap->bins[0 .. HP_BINS - 1], BITMAP(heap), g_first[0 .. HP_BINS - 1]
#define LISTS(heap) FIRSTS(heap), ALL(g_bin), ALL(g_next), ALL(g_previous), ALL(g_rank)
#define BLOCKS(heap) ALL(g_cells), LISTS(heap), ALL(g_state), ALL(g_end), ALL(g_before)
#define TOP(heap) heap->top, heap->resume, g_top, g_resume
#define STOP g_stopped, g_misuse
#define SOURCE g_granted[0 .. UINTPTR_MAX], g_source, g_ever_jumped
#define GRANTS(heap) SOURCE, heap->source_retired, heap->base, heap->limit, g_base, g_limit
#define EVERYTHING(heap) BLOCKS(heap), TOP(heap), GRANTS(heap)
#define TALLY g_cells_below[0 .. MAX_CELLS], g_blocks_below[0 .. MAX_CELLS]
#define USAGE(heap) TALLY, heap->in_use, heap->peak, heap->failures
#define MODEL TALLY, g_base, g_top, g_limit, g_resume, g_first[0 .. HP_BINS - 1], \
  ALL(g_state), g_end[0], g_before[0], ALL(g_rank)
