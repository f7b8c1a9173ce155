/* Contracts of the static functions of allocator/heap/heap.c. */

/*@ requires in_range: size <= HP_MAX_REQUEST;
    terminates \true;
    assigns \nothing;
    ensures cells: \result == CellsFor(size);
    ensures block_size: BlockSize(\result);
    ensures big_enough: size + CELL <= CELL * \result <= size + CELL + HP_ALIGN; */
static cell_count cells_for(size_t size);

#define FAILS_ONLY_IF_FULL(cells) \
  ensures frugal: Frugal{Pre,Post}(cells); \
  ensures none_fits: \result == NO_BLOCK ==> \old(NoneFits(cells)); \
  ensures cannot_grow: \result == NO_BLOCK ==> CannotGrow(heap, cells)

#define REUSES(cells) \
  ensures reuses: g_limit != \old(g_limit) ==> \old(NoneInHigherBin(cells) && Missing(cells) > 0)

/* If a free block fits, the result is where the one that the policy prefers began. */
#define FOLLOWS_POLICY(possible, cells, b) \
  ensures policy: \let made = b; (possible) ==> \old(Chosen(heap->fit, cells, made))

#define FAILS_IF_FULL(cells) \
  ensures full: heap->grow == \null && \old(NoneFits(cells)) ==> \result == NO_BLOCK

#define NEW_BLOCK(cells) \
  ENSURES_UNTOUCHED_BUT(\result, \result); \
  ensures was_not_live: \let made = \result; \old(!Live(made)); \
  ensures tight: \result == NO_BLOCK || (Live(\result) && cells <= Size(\result) < cells + MIN_CELLS)

/*@ requires block_size: BlockSize(cells);
    MAY_GROW; FAILS_ONLY_IF_FULL(cells); FAILS_IF_FULL(cells); REUSES(cells); FOLLOWS_POLICY(\true, cells, \result);
    ENSURES_UNTOUCHED;
    ensures fits: \result == NO_BLOCK || (Free(\result) && Size(\result) >= cells); */
static block find_or_grow(hp_heap *heap, cell_count cells);

#define TAKES_A_FREE_BLOCK \
  requires block_size: BlockSize(cells); \
  MAY_GROW; FAILS_ONLY_IF_FULL(cells); FAILS_IF_FULL(cells); REUSES(cells); FOLLOWS_POLICY(\true, cells, \result); \
  ENSURES_UNTOUCHED_BUT(\result, \result); \
  ensures was_not_live: \let made = \result; \old(!Live(made)); \
  ensures fits: \result == NO_BLOCK || (Live(\result) && Size(\result) >= cells && !Free(g_end[\result]))

/*@ TAKES_A_FREE_BLOCK; */
static block take_any(hp_heap *heap, cell_count cells);

/*@ TAKES_A_FREE_BLOCK; */
static inline block take(hp_heap *heap, cell_count cells);

/*@ requires block_size: BlockSize(cells);
    MAY_GROW; FAILS_ONLY_IF_FULL(cells); FAILS_IF_FULL(cells); REUSES(cells); NEW_BLOCK(cells);
    FOLLOWS_POLICY(\true, cells, \result); */
static inline block allocate(hp_heap *heap, cell_count cells);

/*@ requires settled: Settled(heap);
    requires failed: b == NO_BLOCK ==> Accounted(heap);
    requires made: b != NO_BLOCK ==> Focus(b) && Live(b) && replaced <= NO_BLOCK && TalliedBut(replaced, b);
    requires uncounted: Focus(b) && FocusIfAny(replaced) ==>
      heap->in_use == CELL * (LIVE_CELLS - CountedCells(replaced)) &&
      (b == replaced || (!Live(replaced) && CountedCells(b) == 0 && CountedBlocks(b) == 0));
    terminates \true;
    assigns USAGE(heap);
    assigns \result \from heap->base, b;
    ensures settled: Settled(heap);
    ensures accounted: Accounted(heap);
    ensures contents_kept: ContentsKept{Pre,Post} && SameFrom{Pre,Post}(0);
    ensures inverse: BlockOf(\result) == b && (\result == \null <==> b == NO_BLOCK);
    ensures payload: b != NO_BLOCK ==> IsPayload(\result) && IsItsAddress(\result) &&
      (uintptr_t)\result == Address(b + 1) && Aligned((uintptr_t)\result, HP_ALIGN);
    ensures counted: b == NO_BLOCK ? CountsFailure{Pre,Post}(heap) :
      CountsBlock{Pre,Post}(heap, CELL * Size(b), 1 - \old(CountedBlocks(replaced))); */
static inline void *hand_out(hp_heap *heap, block b) /*@ ghost (block replaced) */;

/* Without gaps it is safe on any pointer, but a payload that imitates two headers can fool it. */
/*@ requires consistent: Consistent(heap);
    requires pointer: pointer != \null &&
      (IsPayload(pointer) || IsMisuse(pointer) || Granted(g_base, g_base + g_limit));
    terminates \true;
    assigns \nothing;
    ensures exact: IsPayload(pointer) || IsMisuse(pointer) ==> (\result <==> IsPayload(pointer)); */
static inline bool is_live(const hp_heap *heap, const void *pointer);

/*@ requires consistent: Consistent(heap);
    requires live: Focus(to) && Live(from) && Live(to) && from != to && Size(from) <= Size(to);
    terminates \true;
    assigns g_cells[to + 1 .. to + Size(from) - 1];
    ENSURES_STORED(heap);
    ensures copied: Copied{Pre,Post}(from, to, Size(from));
    ensures contents_kept: ContentsKeptBut{Pre,Post}(to); */
static void copy_payload(hp_heap *heap, block to, block from);

#define RESIZES \
  requires live: Focus(b) && Live(b) && BlockSize(cells); \
  MAY_GROW; FAILS_ONLY_IF_FULL(cells); \
  ENSURES_UNTOUCHED_BUT(b, \result); \
  ensures failed: \result == NO_BLOCK ==> Live(b) && g_end[b] == \old(g_end[b]); \
  ensures tight: \result == NO_BLOCK || (Live(\result) && cells <= Size(\result) < cells + MIN_CELLS); \
  ensures moved: \let made = \result; made != NO_BLOCK && made != b ==> !Live(b) && \old(!Live(made)); \
  ensures prefix: \result != NO_BLOCK ==> Copied{Pre,Post}(b, \result, \min(\old(Size(b)), cells))

/*@ requires larger: Size(b) < cells;
    RESIZES;
    FOLLOWS_POLICY(\true, cells, \result);
    ensures elsewhere: \result != b; */
static block relocate(hp_heap *heap, block b, cell_count cells);

/*@ RESIZES;
    FOLLOWS_POLICY(made != \old(b) && !g_source.jumped, cells, \result);
    ensures into_neighbour: \old(Reach(b)) - b >= cells ==> \result == b;
    ensures at_top: \old(Reach(b) == g_top && g_resume == 0) ==> \result == b || Hampered(heap, cells); */
static block resize(hp_heap *heap, block b, cell_count cells);

/*@ terminates \true;
    assigns \nothing;
    ensures exact: \result <==> PowerOfTwo(number); */
static bool is_power_of_two(size_t number);

#define LARGE_ALIGNMENT \
  requires alignment: HP_ALIGN < alignment <= HP_MAX_REQUEST && alignment % HP_ALIGN == 0

/*@ TAKES_A_LIVE_BLOCK; LARGE_ALIGNMENT;
    requires room: Size(b) >= alignment / CELL + 2 * MIN_CELLS;
    terminates \true;
    assigns BLOCKS(heap);
    ensures consistent: Consistent(heap);
    ENSURES_UNTOUCHED_BUT(b, \result);
    ensures live: Live(\result) && g_end[\result] == \old(g_end[b]) && b <= \result <= b + alignment / CELL + 1;
    ensures moved: \let made = \result; made != b ==> !Live(b) && \old(!Live(made));
    ensures aligned: Aligned(Address(\result + 1), alignment); */
static block release_head(hp_heap *heap, block b, byte_count alignment);

/*@ LARGE_ALIGNMENT;
    requires block_size: BlockSize(cells) && BlockSize(cells + alignment / CELL + MIN_CELLS);
    MAY_GROW; NEW_BLOCK(cells);
    FAILS_ONLY_IF_FULL(cells + alignment / CELL + MIN_CELLS);
    REUSES(cells + alignment / CELL + MIN_CELLS);
    ensures policy: \let made = \result; \let slack = alignment / CELL + MIN_CELLS;
      made != NO_BLOCK ==> \old(CutFromChosen(heap->fit, cells + slack, made, slack));
    ensures aligned: \result != NO_BLOCK ==> Aligned(Address(\result + 1), alignment); */
static block allocate_aligned(hp_heap *heap, byte_count alignment, cell_count cells);
