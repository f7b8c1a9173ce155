/* Contracts of allocator/heap/source.h. */

/*@ terminates \true;
    assigns \nothing;
    ensures padding: \result == PaddingAt(address);
    ensures aligns: \result < HP_ALIGN && (address + \result + CELL) % HP_ALIGN == 0; */
static inline byte_count padding_at(uintptr_t address);

/*@ requires consistent: Consistent(heap);
    requires empty: g_limit == 0;
    requires in_range: 0 < start <= UINTPTR_MAX - bytes && PaddingAt(start) + CELL <= bytes <= HP_MAX_HEAP;
    requires granted: Granted(start, start + bytes);
    terminates \true;
    assigns heap->base, heap->limit, g_base, g_limit, Word(0, size), Word(0, tag);
    ENSURES_GRANTS; ENSURES_STORED(heap);
    ensures placed: g_base == start + PaddingAt(start) && g_base + g_limit == start + bytes;
    ensures little_lost: bytes - HP_ALIGN < g_limit <= bytes; */
static inline void settle_at(hp_heap *heap, uintptr_t start, byte_count bytes);

/*@ requires handle: Handle(heap) && RetiredForCause(heap) && HasSource(heap);
    requires at_the_break: g_source.last_break == end && 0 < bytes < end && bytes <= \min(HP_MAX_HEAP, INTPTR_MAX);
    requires ours: Granted(end - bytes, end);
    terminates \true;
    assigns SOURCE, g_cells[g_top + 1 .. MAX_CELLS - 1], heap->source_retired;
    ensures rest_stays: \forall integer a; \old(g_granted[a]) != 0 &&
      !(\result && end - bytes <= a < end) ==> g_granted[a] != 0;
    ensures gone: \result && !heap->source_retired ==>
      \forall integer a; end - bytes <= a < end || \old(g_granted[a]) == 0 ==> g_granted[a] == 0;
    ensures withheld: !\result ==> g_source.withheld;
    ensures retired_for_cause: RetiredForCause(heap);
    ensures remembers: Remembers{Pre,Post} && (\old(g_ever_jumped) ==> g_ever_jumped);
    ensures denied: g_source.denied == \old(g_source.denied) || g_source.denied == bytes; */
static inline bool give_back(hp_heap *heap, uintptr_t end, byte_count bytes);

/*@ // Between `least` and `most` bytes came: the first, or next to the last, or after a jump.
    predicate Received{A,B}(integer least, integer most) =
      \at(g_limit, A) == 0 ?
        \at(g_resume == 0 && least - HP_ALIGN < g_limit <= most, B) :
      (\at(g_resume, B) == \at(g_resume, A) && least <= \at(g_limit, B) - \at(g_limit, A) <= most) ||
      (\at(g_resume, B) >= \at(g_resume, A) &&
       \at(g_source.jumped && g_resume != 0 && least - HP_ALIGN < g_limit - CELL * g_resume, B)); */

/*@ requires consistent: Consistent(heap);
    requires in_range: 0 < start <= UINTPTR_MAX - bytes && 0 < bytes <= HP_MAX_HEAP;
    requires enough: g_limit == 0 ==> bytes >= (MIN_CELLS + 1) * CELL;
    requires granted: Granted(start, start + bytes);
    requires jumped: g_limit != 0 && start != g_base + g_limit ==> g_ever_jumped;
    terminates \true;
    assigns heap->base, heap->limit, heap->resume, g_base, g_limit, g_resume, ALL(g_cells);
    ENSURES_GRANTS; ENSURES_STORED(heap);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures only_grew: OnlyGrew{Pre,Post};
    ensures iff_in_reach: \result <==>
      \old(g_limit == 0 || g_base + g_limit <= start <= g_base + HP_MAX_HEAP - bytes);
    ensures received: \result && \old(g_limit == 0 || start == g_base + g_limit || g_source.jumped) ==>
      Received{Pre,Post}(bytes, bytes);
    ensures end: \result ==> g_base + g_limit == start + bytes && g_limit > 0 &&
      g_limit - CELL * (g_resume != 0 ? g_resume : g_top) > bytes - HP_ALIGN;
    ensures unchanged: !\result ==> g_limit == \old(g_limit) && g_resume == \old(g_resume); */
static inline bool accept_grant(hp_heap *heap, uintptr_t start, byte_count bytes);

#define ASKS_THE_SOURCE \
  requires consistent: Consistent(heap) && RetiredForCause(heap) && HasSource(heap); \
  requires enough: 0 < bytes <= INTPTR_MAX && (g_limit == 0 ==> bytes >= (MIN_CELLS + 1) * CELL); \
  terminates \true; \
  assigns GRANTS(heap), heap->resume, g_resume, ALL(g_cells); \
  ensures consistent: Consistent(heap); \
  ensures retired_for_cause: RetiredForCause(heap); \
  ensures contents_kept: ContentsKept{Pre,Post}; \
  ensures in_pieces: GrewInPieces{Pre,Post}; \
  ensures denied: !\result ==> \
    Denied(heap, bytes) && g_limit == \old(g_limit) && g_resume == \old(g_resume)

/*@ requires whole_piece_first: bytes >= HP_PIECE || Denied(heap, HP_PIECE);
    ASKS_THE_SOURCE;
    ensures nothing_lost: !\result && !heap->source_retired ==>
      \forall integer a; \old(g_granted[a]) == 0 ==> g_granted[a] == 0;
    ensures received: \result ==> Received{Pre,Post}(bytes, bytes); */
static inline bool request(hp_heap *heap, byte_count bytes);

/*@ ASKS_THE_SOURCE;
    ensures received: \result ==> Received{Pre,Post}(bytes, \max(bytes, HP_PIECE)); */
static inline bool obtain(hp_heap *heap, byte_count bytes);
