/* Contracts of the static functions of allocator/heap/heap.c. */

/*@ requires in_range: size <= HP_MAX_REQUEST;
    terminates \true;
    assigns \nothing;
    ensures cells: \result == CellsFor(size);
    ensures block_size: BlockSize(\result);
    ensures big_enough: size + CELL <= CELL * \result <= size + CELL + HP_ALIGN; */
static uint32_t cells_for(size_t size);

#define FAILS_ONLY_IF_FULL(cells) \
  ensures frugal: Frugal{Pre,Post}(cells); \
  ensures none_fits: \result == NO_BLOCK ==> \old(NoneFits(cells)); \
  ensures cannot_grow: \result == NO_BLOCK ==> CannotGrow(heap, cells)

#define REUSES(cells) \
  ensures reuses: g_limit != \old(g_limit) ==> \old(NoneInHigherBin(cells) && Missing(cells) > 0)

/* If a free block fits, the result is where the one that the policy prefers began. */
#define FOLLOWS_POLICY(possible, cells, b) \
  ensures policy: \let made = b; (possible) ==> \old(Chosen(heap->fit, cells, made))

#define NEW_BLOCK(cells) \
  ENSURES_UNTOUCHED_BUT(\result, \result); \
  ensures was_not_live: \let made = \result; \old(!Live(made)); \
  ensures tight: \result == NO_BLOCK || (Live(\result) && cells <= Size(\result) < cells + MIN_CELLS)

/*@ requires block_size: BlockSize(cells);
    MAY_GROW; FAILS_ONLY_IF_FULL(cells); REUSES(cells); FOLLOWS_POLICY(\true, cells, \result);
    ENSURES_UNTOUCHED;
    ensures fits: \result == NO_BLOCK || (Free(\result) && Size(\result) >= cells); */
static block find_or_grow(hp_heap *heap, uint32_t cells);

/*@ requires block_size: BlockSize(cells);
    MAY_GROW; FAILS_ONLY_IF_FULL(cells); REUSES(cells); NEW_BLOCK(cells);
    FOLLOWS_POLICY(\true, cells, \result); */
static block allocate(hp_heap *heap, uint32_t cells);

/*@ TAKES_A_LIVE_BLOCK;
    terminates \true;
    assigns g_cells[b + 1 .. g_end[b] - 1];
    ENSURES_STORED(heap);
    ensures zeroed: Zeroed(b);
    ensures contents_kept: ContentsKeptBut{Pre,Post}(b); */
static void zero_payload(hp_heap *heap, block b);

/*@ terminates \true;
    assigns \nothing;
    ensures exact: \result <==> count * size <= HP_MAX_REQUEST; */
static bool product_fits(size_t count, size_t size);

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
    ensures elsewhere: \result != b; */
static block relocate(hp_heap *heap, block b, uint32_t cells);

/*@ GROWS_IN_PLACE;
    ensures into_neighbour: !\result ==> \old(Size(b) < cells && Reach(b) - b < cells);
    ensures at_top: !\result && \old(Reach(b) == g_top && g_resume == 0) ==> Hampered(cells); */
static bool make_room_in_place(hp_heap *heap, block b, uint32_t cells);

/*@ RESIZES;
    ensures into_neighbour: \old(Reach(b)) - b >= cells ==> \result == b;
    ensures at_top: \old(Reach(b) == g_top && g_resume == 0) ==> \result == b || Hampered(cells); */
static block resize(hp_heap *heap, block b, uint32_t cells);

/*@ terminates \true;
    assigns \nothing;
    ensures exact: \result <==> PowerOfTwo(number); */
static bool is_power_of_two(size_t number);

#define LARGE_ALIGNMENT \
  requires alignment: HP_ALIGN < alignment <= HP_MAX_REQUEST && alignment % HP_ALIGN == 0

/*@ LARGE_ALIGNMENT;
    requires is_block: StoredExtent(heap) && Placed && CELL * (b + 1) <= g_limit && b % GRAIN == 0;
    terminates \true;
    assigns \nothing;
    ensures block_or_none: \result != 1 && \result % GRAIN == 0 && \result <= alignment / CELL + 1;
    ensures aligned: Aligned(Address(b + \result + 1), alignment); */
static uint32_t cells_to_skip(const hp_heap *heap, block b, uint32_t alignment);

/*@ TAKES_A_LIVE_BLOCK; LARGE_ALIGNMENT;
    requires room: BlockSize(cells) && Size(b) >= cells + alignment / CELL + MIN_CELLS;
    terminates \true;
    assigns BLOCKS(heap);
    ensures consistent: Consistent(heap);
    ENSURES_UNTOUCHED_BUT(b, \result);
    ensures tight: Live(\result) && cells <= Size(\result) < cells + MIN_CELLS;
    ensures moved: \let made = \result; made != b ==> !Live(b) && \old(!Live(made));
    ensures aligned: Aligned(Address(\result + 1), alignment); */
static block carve_aligned(hp_heap *heap, block b, uint32_t alignment, uint32_t cells);

/*@ LARGE_ALIGNMENT;
    requires block_size: BlockSize(cells) && BlockSize(cells + alignment / CELL + MIN_CELLS);
    MAY_GROW; NEW_BLOCK(cells);
    FAILS_ONLY_IF_FULL(cells + alignment / CELL + MIN_CELLS);
    REUSES(cells + alignment / CELL + MIN_CELLS);
    ensures aligned: \result != NO_BLOCK ==> Aligned(Address(\result + 1), alignment); */
static block allocate_aligned(hp_heap *heap, uint32_t alignment, uint32_t cells);

#define TRIMS_IF_IT_CAN \
  TRIMS; \
  ensures complete: \result == 0 && \old(Frontier < g_top) ==> g_source.withheld || heap->source_retired

/*@ requires well_formed: WellFormed(heap);
    terminates \true;
    TRIMS_IF_IT_CAN; */
static uint32_t trim_top(hp_heap *heap);
