/* Contracts of allocator/heap/image.c, in the words of health.h. */

/*@ INSPECTS;
    ensures size: \result.size == (g_limit == 0 ? 0 : CELL * (g_top + 1));
    ensures start: g_limit == 0 ? \result.start == \null : (uintptr_t)\result.start == g_base;
    ensures is_image: g_limit > 0 ==> IsImage(\result.size); */
hp_image hp_image_of(const hp_heap *heap);

#define TAKES_MEMORY \
  requires handle: Handle(heap); \
  requires in_range: 0 < start <= UINTPTR_MAX - bytes && PaddingAt(start) + CELL <= bytes <= HP_MAX_HEAP; \
  requires granted: Granted(start, start + bytes)

#define Spans(start, bytes) (g_base == start + PaddingAt(start) && g_base + g_limit == start + bytes)
#define Looking(heap) (g_untrusted && AllGranted(heap) && heap->top + 1 == g_limit / CELL)

/*@ TAKES_MEMORY;
    terminates \true;
    assigns heap->base, heap->limit, heap->top, g_base, g_limit, g_untrusted;
    ensures looking: Looking(heap) && Spans(start, bytes);
    ensures same_image: \old(IsImage(bytes - PaddingAt(start))) ==> IsImage(g_limit);
    ensures untouched: SameFrom{Pre,Post}(0); */
static void look_at(hp_heap *heap, uintptr_t start, byte_count bytes);

/*@ requires looking: Looking(heap);
    terminates \true;
    assigns \nothing;
    ensures end: \result <= heap->top && Leads(heap, 0, \result) && !SoundBlock(heap, \result);
    ensures marker: IsImage(g_limit) ==> \result == g_top; */
static block end_of_sound_blocks(const hp_heap *heap);

/*@ requires looking: Looking(heap) && marker <= heap->top;
    terminates \true;
    assigns \nothing;
    ensures exact: \result == (Word(0, tag) / CELL != 0 || StoredState(marker) != HP_END ? HP_DAMAGED :
      Word(marker, size) == FORMAT ? HP_REOPENED : HP_OTHER_FORMAT);
    ensures no_false_alarm: IsImage(g_limit) && marker == g_top ==> \result == HP_REOPENED; */
static hp_verdict judge_ends(const hp_heap *heap, block marker);

/*@ requires consistent: Consistent(heap) && g_resume == 0 && g_ever_jumped;
    requires state: IsState(state) && state != HP_END && (state == HP_FREE ==> !Free(g_before[g_top]));
    requires room: after >= g_top + MIN_CELLS && after % GRAIN == 0 && CELL * (after + 1) <= g_limit;
    terminates \true;
    assigns BLOCKS(heap), TOP(heap);
    ensures consistent: Consistent(heap) && g_resume == 0;
    ensures raised: g_top == after && g_before[after] == \old(g_top);
    ensures made: g_state[\old(g_top)] == state && g_end[\old(g_top)] == after;
    ensures only_that: \forall integer i; Block(i) && i < after && i != \old(g_top) ==>
      i < \old(g_top) && g_state[i] == \old(g_state[i]) && g_end[i] == \old(g_end[i]);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures payload_kept: state == HP_LIVE ==>
      \forall integer j; Cell(j) && \old(g_top) < j < after ==> SameCell{Pre,Post}(j, j);
    ensures rest_untouched: SameFrom{Pre,Post}(after + 1); */
static void restore_block(hp_heap *heap, uint32_t state, block after);

/*@ TAKES_MEMORY;
    requires looking: Looking(heap) && Spans(start, bytes);
    requires marker: Leads(heap, 0, marker);
    terminates \true;
    assigns *heap, MODEL, BLOCKS(heap), g_ever_jumped;
    ensures consistent: Consistent(heap) && g_resume == 0 && Spans(start, bytes);
    ensures settings: FRESH_SETTINGS(heap) && USES_SOURCE(heap, source, context) && heap->failures == 0;
    ensures restored: g_top == marker && Restored{Pre,Post}(marker);
    ensures contents: PayloadsAsStored{Pre,Post}; */
static void restore_blocks(hp_heap *heap, uintptr_t start, byte_count bytes, block marker,
                           hp_source *source, void *context);

/*@ requires consistent: Consistent(heap) && g_resume == 0 && g_limit > 0;
    terminates \true;
    assigns BLOCKS(heap), TOP(heap), heap->limit, g_limit;
    ensures consistent: Consistent(heap) && NothingIdle && heap->failures == \old(heap->failures);
    ENSURES_UNTOUCHED;
    ensures same_frontier: Frontier == \old(Frontier) <= \old(g_top);
    ensures below_kept: SameBelow{Pre,Post}(Frontier);
    ensures little_lost: 0 <= \old(g_limit) - g_limit < CELL * MIN_CELLS; */
static void use_the_rest(hp_heap *heap);

/*@ requires consistent: Consistent(heap);
    terminates \true;
    assigns TALLY, heap->in_use, heap->peak;
    ensures consistent: Consistent(heap);
    ensures accounted: Accounted(heap) && heap->failures == \old(heap->failures);
    ensures untouched: SameFrom{Pre,Post}(0); */
static void count_live_bytes(hp_heap *heap);

/* From the frontier on, the image had nothing but its end marker, or a free block and that. */
#define REOPENS(start, bytes) \
  ensures well_formed: \result == HP_REOPENED ==> WellFormed(heap); \
  ensures whole_memory: \result == HP_REOPENED ==> g_base == start + PaddingAt(start) && \
    0 <= start + bytes - (g_base + g_limit) < CELL * MIN_CELLS; \
  ensures same_blocks: \result == HP_REOPENED ==> Restored{Pre,Post}(Frontier); \
  ensures all_blocks: \result == HP_REOPENED ==> \let last = Frontier; \old(EndsImage(last)); \
  ensures same_contents: \result == HP_REOPENED ==> PayloadsAsStored{Pre,Post}; \
  ensures known_verdict: \result == HP_REOPENED || \result == HP_DAMAGED || \result == HP_OTHER_FORMAT; \
  ensures refusal_writes_nothing: \result != HP_REOPENED ==> SameFrom{Pre,Post}(0); \
  ensures other_format: \result == HP_OTHER_FORMAT ==> \old(\exists integer b; IsOtherMarker(b)); \
  ensures no_false_alarm: start != 0 && \old(IsImage(bytes - PaddingAt(start))) ==> \result == HP_REOPENED

/*@ predicate IsMarker(integer b) = Cell(b) && StoredState(b) == HP_END && Word(b, size) == FORMAT;
    predicate IsOtherMarker(integer b) = Cell(b) && StoredState(b) == HP_END && Word(b, size) != FORMAT;
    predicate EndsImage(integer b) =
      IsMarker(b) || (Cell(b) && StoredState(b) == HP_FREE && IsMarker(b + StoredCells(b))); */

/*@ TAKES_MEMORY;
    terminates \true;
    assigns *heap, MODEL, BLOCKS(heap), g_ever_jumped, g_untrusted;
    REOPENS(start, bytes);
    ensures settings: \result == HP_REOPENED ==>
      FRESH_SETTINGS(heap) && USES_SOURCE(heap, source, context) && heap->failures == 0; */
static hp_verdict open_image(hp_heap *heap, uintptr_t start, byte_count bytes, hp_source *source, void *context);

/*@ TAKES_A_BUFFER;
    requires handle: Handle(heap);
    terminates \true;
    assigns *heap, MODEL, BLOCKS(heap), g_ever_jumped, g_untrusted;
    REOPENS((uintptr_t)memory, \min(size, HP_MAX_HEAP));
    ensures refusal_is_empty: \result != HP_REOPENED ==> WellFormed(heap) && g_limit == 0 && heap->grow == \null;
    ensures settings: FRESH_SETTINGS(heap) && HAS_LOCK(heap, lock);
    ensures source: \result == HP_REOPENED ==> USES_SOURCE(heap, source, context); */
hp_verdict hp_reopen(hp_heap *heap, void *memory, size_t size, hp_source *source, void *context, hp_lock lock);
