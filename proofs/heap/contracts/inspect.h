/* Contracts of allocator/heap/inspect.c: the walker and the statistics. */

#define INSPECTS \
  requires settled: Settled(heap); \
  terminates \true; \
  assigns \nothing

#define DESCRIBES(b) \
  ensures is_block: Block(b) && \result.offset == CELL * (b); \
  ensures state: \result.state == g_state[b]; \
  ensures size: \result.size == ((b) == g_top ? 0 : CELL * Size(b)); \
  ensures payload: Live(b) ? IsPayload(\result.payload) && BlockOf(\result.payload) == (b) \
                           : \result.payload == \null

/*@ requires is_block: Focus(b) && Block(b);
    INSPECTS; DESCRIBES(b); */
static hp_block describe(const hp_heap *heap, block b);

/*@ INSPECTS; DESCRIBES(0); */
hp_block hp_first_block(const hp_heap *heap);

#define CURRENT (current.offset / CELL)

/*@ requires is_block: Focus(CURRENT) && Block(CURRENT) && CURRENT < g_top;
    requires unchanged: current.offset % CELL == 0 && current.size == CELL * Size(CURRENT);
    INSPECTS; DESCRIBES(g_end[CURRENT]); */
hp_block hp_next_block(const hp_heap *heap, hp_block current);

/*@ requires well_formed: WellFormed(heap);
    USES_LOCK;
    ensures in_use: \result.in_use == Bytes(HP_LIVE, g_top) <= \result.peak;
    ensures as_counted: \result.peak == heap->peak && \result.failures == heap->failures; */
hp_usage hp_usage_of(const hp_heap *heap);

/*@ requires well_formed: WellFormed(heap);
    USES_LOCK;
    assigns heap->peak;
    ensures well_formed: WellFormed(heap);
    ensures reset: heap->peak == heap->in_use; */
void hp_reset_peak(hp_heap *heap);

/*@ requires state: IsState(state) && state != HP_END;
    INSPECTS;
    ensures blocks: \result.blocks == Count(state, g_top);
    ensures bytes: \result.bytes == Bytes(state, g_top);
    ensures largest: Largest(\result.largest, state, g_top); */
static tally tally_of(const hp_heap *heap, uint32_t state);

/*@ requires settled: Settled(heap);
    USES_LOCK;
    ensures live: \result.live_blocks == Count(HP_LIVE, g_top) && \result.live_bytes == Bytes(HP_LIVE, g_top);
    ensures free: \result.free_blocks == Count(HP_FREE, g_top) && \result.free_bytes == Bytes(HP_FREE, g_top);
    ensures gaps: \result.gaps == Count(HP_GAP, g_top) && \result.gap_bytes == Bytes(HP_GAP, g_top);
    ensures largest_free: Largest(\result.largest_free, HP_FREE, g_top); */
hp_stats hp_statistics(const hp_heap *heap);
