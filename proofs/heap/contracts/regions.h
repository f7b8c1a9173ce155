/* Contracts of allocator/heap/regions.c. */

#define IN_REACH(start, bytes) (g_limit == 0 || g_base + g_limit <= start <= g_base + HP_MAX_HEAP - bytes)

#define ADDS_REGION(start, bytes) \
  assigns BLOCKS(heap), TOP(heap), heap->base, heap->limit, g_base, g_limit, g_ever_jumped; \
  ENSURES_UNTOUCHED; \
  ensures added: \result ==> g_base + g_limit == start + bytes; \
  ensures refused: !\result ==> g_limit == \old(g_limit); \
  ensures same_base: SameBase{Pre,Post}

/*@ requires settled: Settled(heap);
    requires region: 0 < start <= UINTPTR_MAX - bytes && HP_MIN_BUFFER <= bytes <= HP_MAX_HEAP &&
      Granted(start, start + bytes);
    terminates \true;
    ADDS_REGION(start, bytes);
    ensures settled: Settled(heap);
    ensures iff_in_reach: \result <==> \old(IN_REACH(start, bytes)); */
static bool add_region(hp_heap *heap, uintptr_t start, byte_count bytes);

/*@ requires well_formed: WellFormed(heap);
    TAKES_A_BUFFER;
    USES_LOCK;
    ADDS_REGION((uintptr_t)memory, size);
    ensures well_formed: WellFormed(heap);
    ensures iff_usable: \result <==> heap->grow == \null && (uintptr_t)memory != 0 &&
      HP_MIN_BUFFER <= size <= HP_MAX_HEAP && \old(IN_REACH((uintptr_t)memory, size)); */
bool hp_add_region(hp_heap *heap, void *memory, size_t size);
