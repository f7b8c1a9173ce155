/* Contracts of allocator/heap/trim.c. */

/*@ requires consistent: Consistent(heap) && g_limit > 0 && HasSource(heap);
    terminates \true;
    assigns SOURCE, ALL(g_cells);
    ENSURES_GRANTS; ENSURES_STORED(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures remembers: Remembers{Pre,Post};
    ensures ours: \result ? g_source.last_break == g_base + g_limit : g_source.withheld != 0; */
static inline bool break_is_ours(const hp_heap *heap);

/*@ TAKES_A_LIVE_BLOCK;
    requires last: g_end[b] == g_top && g_resume == 0;
    terminates \true;
    assigns Word(b, size), Word(b, tag), heap->top, g_top, g_state[g_top], g_state[b], g_end[b];
    ENSURES_EACH_PART(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures lowered: g_top == b && g_state[b] == HP_END && g_state[\old(g_top)] == NONE; */
static inline void lower_top(hp_heap *heap, block b);

/*@ requires consistent: Consistent(heap) && RetiredForCause(heap) && HasSource(heap);
    requires surplus: g_resume == 0 && 0 < g_limit - CELL * (g_top + 1) <= INTPTR_MAX;
    requires at_the_break: g_source.last_break == g_base + g_limit;
    terminates \true;
    assigns SOURCE, heap->source_retired, heap->limit, heap->resume, g_limit, g_resume, ALL(g_cells);
    ENSURES_GRANTS; ENSURES_STORED(heap);
    ensures retired_for_cause: RetiredForCause(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures amount: \result == \old(g_limit) - g_limit && g_resume == 0;
    ensures all_or_withheld: \result == 0 ? g_source.withheld != 0 : g_limit == CELL * (g_top + 1);
    ensures gone: !heap->source_retired ==>
      \forall integer a; g_base + g_limit <= a < g_base + \old(g_limit) ==> g_granted[a] == 0; */
static inline byte_count give_back_surplus(hp_heap *heap);

/* Only free memory goes back: the live blocks stay, and Settled says that they are granted. */
#define TRIMS \
  assigns BLOCKS(heap), TOP(heap), SOURCE, heap->source_retired, heap->limit, g_limit; \
  ensures settled: Settled(heap); \
  ENSURES_UNTOUCHED; \
  ensures amount: \result == \old(g_limit) - g_limit; \
  ensures whole_top: \result > 0 ==> g_top == \old(Frontier) && g_limit == CELL * (g_top + 1); \
  ensures given_back: !heap->source_retired ==> \
    \forall integer a; g_base + g_limit <= a < g_base + \old(g_limit) ==> g_granted[a] == 0

/*@ requires last: last == Frontier && Focus(last) && Free(last) && g_end[last] == g_top;
    requires at_the_break: g_source.last_break == g_base + g_limit && HasSource(heap);
    requires settled: Settled(heap) && g_limit - CELL * last <= INTPTR_MAX;
    terminates \true;
    TRIMS;
    ensures complete: \result == 0 ==> g_source.withheld; */
static inline byte_count give_back_block(hp_heap *heap, block last);

#define TRIMS_IF_IT_CAN \
  TRIMS; \
  ensures stays_in_buffer: heap->grow == \null ==> SameMemory{Pre,Post}; \
  ensures complete: \result == 0 && \old(Frontier < g_top && g_limit - CELL * Frontier <= INTPTR_MAX) ==> \
    heap->grow == \null || g_source.withheld || heap->source_retired

/*@ requires settled: Settled(heap);
    terminates \true;
    TRIMS_IF_IT_CAN; */
static byte_count trim_top(hp_heap *heap);

/*@ requires well_formed: WellFormed(heap);
    USES_LOCK; TRIMS_IF_IT_CAN;
    ensures well_formed: WellFormed(heap); */
size_t hp_trim(hp_heap *heap);
