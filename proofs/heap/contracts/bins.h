/* Contracts of allocator/heap/bins.h. */

/*@ requires in_range: cells < MAX_CELLS;
    terminates \true;
    assigns \nothing;
    ensures bin: \result == BinFor(cells);
    ensures in_range: \result < HP_BINS; */
static inline uint32_t bin_for(cell_count cells);

#define SETS_FIRST(b) \
  requires in_range: \valid(heap) && bin < HP_BINS && b <= NO_BLOCK; \
  requires stored: heap->bins[bin] == g_first[bin] && StoredBits(heap); \
  terminates \true; \
  assigns heap->bins[bin], BITMAP(heap), g_first[bin]; \
  ensures first: heap->bins[bin] == b && g_first[bin] == b; \
  ensures stored_bits: StoredBits(heap)

/*@ requires is_block: b != NO_BLOCK;
    SETS_FIRST(b); */
static inline void push_first(hp_heap *heap, uint32_t bin, block b);

/*@ requires occupied: g_first[bin] != NO_BLOCK;
    SETS_FIRST(next); */
static inline void drop_first(hp_heap *heap, uint32_t bin, block next);

/*@ requires in_range: \valid_read(heap) && bin <= HP_BINS;
    requires stored_bits: StoredBits(heap);
    terminates \true;
    assigns \nothing;
    ensures in_range: bin <= \result <= HP_BINS;
    ensures occupied: HP_BINS == 32 ? \result == bin : \result < HP_BINS ==> g_first[\result] != NO_BLOCK;
    ensures lowest: \forall integer k; bin <= k < \result ==> g_first[k] == NO_BLOCK; */
static inline uint32_t next_occupied(const hp_heap *heap, uint32_t bin);

#define FreeIfAny(b) ((b) == NO_BLOCK || (Focus(b) && Free(b)))

/*@ requires all_but_lists: AllButLists(heap);
    requires free: FreeIfAny(b) && previous <= NO_BLOCK;
    terminates \true;
    assigns ALL(g_cells), g_previous[b];
    ENSURES_STORED(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures rest_untouched: SameFrom{Pre,Post}(g_top);
    ensures linked: b != NO_BLOCK ==> g_previous[b] == previous; */
static inline void link_back(hp_heap *heap, block b, block previous);

/*@ requires all_but_lists: AllButLists(heap);
    requires free: FreeIfAny(previous) && next <= NO_BLOCK;
    requires occupied: bin < HP_BINS && (previous == NO_BLOCK ==> g_first[bin] != NO_BLOCK);
    terminates \true;
    assigns ALL(g_cells), heap->bins[bin], BITMAP(heap), g_first[bin], g_next[previous];
    ENSURES_STORED(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures linked: previous != NO_BLOCK ==> g_next[previous] == next;
    ensures first: g_first[bin] == (previous == NO_BLOCK ? next : \old(g_first[bin])); */
static inline void link_past(hp_heap *heap, uint32_t bin, block previous, block next);

/*@ requires all_but_lists: AllButLists(heap);
    requires live: Focus(b) && Live(b) && next <= NO_BLOCK;
    requires no_free_neighbour: !Free(g_end[b]) && !Free(g_before[b]);
    terminates \true;
    assigns ALL(g_cells), g_state[b], g_next[b], g_previous[b];
    ENSURES_TILING; ENSURES_GRANTS; ENSURES_STORED(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures rest_untouched: SameFrom{Pre,Post}(g_top);
    ensures free: g_state[b] == HP_FREE && g_next[b] == next && g_previous[b] == NO_BLOCK; */
static inline void mark_free(hp_heap *heap, block b, block next);

/*@ requires all_but_lists: AllButLists(heap);
    requires free: Focus(b) && Free(b);
    terminates \true;
    assigns ALL(g_cells), g_state[b];
    ENSURES_TILING; ENSURES_GRANTS; ENSURES_STORED(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures live: g_state[b] == HP_LIVE; */
static inline void mark_live(hp_heap *heap, block b);

/*@ requires consistent: Consistent(heap);
    requires live: Focus(b) && Live(b);
    requires no_free_neighbour: !Free(g_end[b]) && !Free(g_before[b]);
    terminates \true;
    assigns ALL(g_cells), LISTS(heap), g_state[b];
    ENSURES_EACH_PART(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures rest_untouched: SameFrom{Pre,Post}(g_top);
    ensures free: g_state[b] == HP_FREE;
    ensures same_bins: \forall integer i; 0 <= i < MAX_CELLS && i != b ==> g_bin[i] == \old(g_bin[i]); */
static inline void bin_insert(hp_heap *heap, block b);

#define REMOVES_FROM_BIN \
  requires consistent: Consistent(heap); \
  requires free: Focus(b) && Free(b); \
  terminates \true; \
  assigns ALL(g_cells), FIRSTS(heap), ALL(g_next), ALL(g_previous), g_state[b]; \
  ensures contents_kept: ContentsKept{Pre,Post}; \
  ensures live: g_state[b] == HP_LIVE && !Free(g_end[b])

/*@ requires place: bin == g_bin[b] && previous == g_previous[b];
    REMOVES_FROM_BIN;
    ENSURES_EACH_PART(heap); */
static inline void unlink_block(hp_heap *heap, block b, uint32_t bin, block previous);

/*@ REMOVES_FROM_BIN;
    ensures consistent: Consistent(heap); */
static inline void bin_remove(hp_heap *heap, block b);

#define FirstFits(bin, cells) (g_first[bin] != NO_BLOCK && Size(g_first[bin]) >= cells)

/*@ requires consistent: Consistent(heap) && bin < HP_BINS;
    terminates \true;
    assigns \nothing;
    ensures exact: \result <==> FirstFits(bin, cells); */
static inline bool first_fits(const hp_heap *heap, uint32_t bin, cell_count cells);

/*@ requires consistent: Consistent(heap);
    requires block_size: BlockSize(cells);
    terminates \true;
    assigns \nothing;
    ensures fits: HAS_BITMAP && \result < HP_BINS ==> FirstFits(\result, cells);
    ensures own_bin_first: FirstFits(BinFor(cells), cells) ==> \result == BinFor(cells);
    ensures lowest_bin: \forall integer bin; BinFor(cells) < bin < \result ==> g_first[bin] == NO_BLOCK; */
static inline uint32_t bin_that_fits(const hp_heap *heap, cell_count cells);

#define FINDS_A_BLOCK \
  requires consistent: Consistent(heap); \
  requires block_size: BlockSize(cells); \
  terminates \true; \
  assigns \nothing; \
  ensures fits: \result == NO_BLOCK || (Free(\result) && Size(\result) >= cells)

/*@ FINDS_A_BLOCK;
    ensures complete: \result == NO_BLOCK ==> NoneInHigherBin(cells);
    ensures own_bin_first: \let first = g_first[BinFor(cells)];
      first != NO_BLOCK && Size(first) >= cells ==> \result == first;
    ensures lowest_bin: \result != NO_BLOCK ==>
      \forall integer bin; BinFor(cells) < bin < g_bin[\result] ==> g_first[bin] == NO_BLOCK; */
static inline block find_quickly(const hp_heap *heap, cell_count cells);

/*@ requires last_resort: CannotGrow(heap, cells);
    FINDS_A_BLOCK;
    ensures complete: \result == NO_BLOCK ==>
      \forall integer i; Free(i) && g_bin[i] <= BinFor(cells) ==> Size(i) < cells; */
static inline block search_own_bin(const hp_heap *heap, cell_count cells);
