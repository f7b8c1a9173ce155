/* Contracts of allocator/heap/blocks.h. */

#define TAKES_A_LIVE_BLOCK \
  requires consistent: Consistent(heap); \
  requires live: Focus(b) && Live(b)

/*@ TAKES_A_LIVE_BLOCK;
    requires two_blocks: b + MIN_CELLS <= rest <= g_end[b] - MIN_CELLS && rest % GRAIN == 0;
    terminates \true;
    assigns ALL(g_cells), g_state[rest], g_end[b], g_end[rest], ALL(g_before);
    ENSURES_EACH_PART(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures cut: g_state[rest] == HP_LIVE && g_end[b] == rest && g_end[rest] == \old(g_end[b]);
    ensures before: g_before[rest] == b;
    ensures was_no_block: \old(!Block(rest)); */
static inline void split(hp_heap *heap, block b, block rest);

/*@ TAKES_A_LIVE_BLOCK;
    requires next: Focus(next) && Live(next) && g_end[b] == next;
    terminates \true;
    assigns ALL(g_cells), g_state[next], g_end[b], ALL(g_before);
    ENSURES_EACH_PART(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures joined: g_state[next] == NONE && g_end[b] == \old(g_end[next]);
    ensures wiped: Word(next, tag) == 0;
    ensures same_before: g_before[b] == \old(g_before[b]); */
static inline void merge(hp_heap *heap, block b, block next);

/*@ TAKES_A_LIVE_BLOCK;
    terminates \true;
    assigns BLOCKS(heap);
    ensures consistent: Consistent(heap);
    ENSURES_UNTOUCHED_BUT(b, b);
    ensures end: Live(b) && g_end[b] == \old(Reach(b)) >= \old(g_end[b]);
    ensures next_not_free: !Free(g_end[b]); */
static inline void absorb_next(hp_heap *heap, block b);

/*@ TAKES_A_LIVE_BLOCK;
    requires next_not_free: !Free(g_end[b]);
    terminates \true;
    assigns BLOCKS(heap);
    ensures consistent: Consistent(heap);
    ENSURES_UNTOUCHED_BUT(b, \result);
    ensures end: Live(\result) && \result <= b && g_end[\result] == \old(g_end[b]);
    ensures no_free_neighbour: !Free(g_end[\result]) && !Free(g_before[\result]);
    ensures moved: \let start = \result; start == b || (!Live(b) && \old(!Live(start))); */
static inline block absorb_previous(hp_heap *heap, block b);

/*@ TAKES_A_LIVE_BLOCK;
    terminates \true;
    assigns BLOCKS(heap);
    ensures consistent: Consistent(heap);
    ENSURES_UNTOUCHED_BUT(b, b);
    ensures not_live: !Live(b);
    ensures reusable: \exists integer i; Free(i) && i <= b && \old(g_end[b]) <= g_end[i]; */
static inline void release(hp_heap *heap, block b);

/*@ TAKES_A_LIVE_BLOCK;
    requires big_enough: BlockSize(cells) && cells <= Size(b);
    requires next_not_free: !Free(g_end[b]);
    terminates \true;
    assigns BLOCKS(heap);
    ensures consistent: Consistent(heap);
    ENSURES_UNTOUCHED_BUT(b, b);
    ensures tight: Live(b) && cells <= Size(b) < cells + MIN_CELLS && g_end[b] <= \old(g_end[b]); */
static inline void release_tail(hp_heap *heap, block b, cell_count cells);

/*@ TAKES_A_LIVE_BLOCK;
    terminates \true;
    assigns \nothing;
    ensures reach: b + \result == Reach(b);
    ensures in_range: g_end[b] <= Reach(b) <= g_top; */
static inline cell_count cells_within_reach(const hp_heap *heap, block b);

/*@ TAKES_A_LIVE_BLOCK;
    requires within_reach: BlockSize(cells) && cells <= Reach(b) - b;
    terminates \true;
    assigns BLOCKS(heap);
    ensures consistent: Consistent(heap);
    ENSURES_UNTOUCHED_BUT(b, b);
    ensures tight: Live(b) && cells <= Size(b) < cells + MIN_CELLS; */
static inline void refit(hp_heap *heap, block b, cell_count cells);
