/* Contracts of the calls that start a heap, and of its settings. */

#define INITIALISES \
  requires handle: Handle(heap); \
  terminates \true; \
  ensures nothing_live: NoTally && \forall integer i; !Live(i); \
  ensures defaults: FRESH_SETTINGS(heap) && heap->lock.acquire == \null && heap->lock.release == \null; \
  ensures nothing_counted: heap->in_use == 0 && heap->peak == 0 && heap->failures == 0

#define FRESH_SETTINGS(heap) \
  (!heap->source_retired && heap->fit == HP_GOOD_FIT && heap->choose == \null && heap->on_misuse == \null)
#define USES_SOURCE(heap, source, context) (heap->source == source && heap->context == context && \
  (source == \null ? heap->grow == \null : HasSource(heap)))

/*@ INITIALISES;
    assigns *heap, MODEL;
    ENSURES_EACH_PART(heap);
    ensures empty: g_limit == 0 && NothingIdle && heap->grow == \null; */
static inline void reset(hp_heap *heap);

/*@ INITIALISES;
    assigns *heap, MODEL;
    ensures well_formed: WellFormed(heap);
    ensures empty: g_limit == 0;
    ensures source: USES_SOURCE(heap, source, context); */
void hp_init_source(hp_heap *heap, hp_source *source, void *context);

/*@ INITIALISES;
    assigns *heap, MODEL;
    ensures well_formed: WellFormed(heap);
    ensures empty: g_limit == 0;
    ensures source: heap->source == \null && heap->plain_source == sbrk_like &&
      (sbrk_like == \null || HasSource(heap)); */
void hp_init_sbrk(hp_heap *heap, void *(*sbrk_like)(intptr_t));

#define TAKES_A_BUFFER \
  requires buffer: (uintptr_t)memory != 0 ==> \
    (uintptr_t)memory + size <= UINTPTR_MAX && Granted((uintptr_t)memory, (uintptr_t)memory + size)

/*@ TAKES_A_BUFFER;
    INITIALISES;
    assigns *heap, MODEL, BLOCKS(heap);
    ensures well_formed: WellFormed(heap);
    ensures no_source: heap->grow == \null;
    ensures iff_a_block_fits: \result <==>
      (uintptr_t)memory != 0 && size >= PaddingAt((uintptr_t)memory) + (MIN_CELLS + 1) * CELL;
    ensures one_free_block: \result ? Free(0) && g_end[0] == g_top && g_resume == 0 : g_limit == 0;
    ensures whole_buffer: \result ==> g_base == (uintptr_t)memory + PaddingAt((uintptr_t)memory) &&
      g_base + g_limit == (uintptr_t)memory + \min(size, HP_MAX_HEAP); */
bool hp_init_buffer(hp_heap *heap, void *memory, size_t size);

#define HAS_LOCK(heap, hooks) (heap->lock.acquire == hooks.acquire && \
  heap->lock.release == hooks.release && heap->lock.context == hooks.context)

/*@ requires well_formed: WellFormed(heap);
    terminates \true;
    assigns heap->lock;
    ensures well_formed: WellFormed(heap);
    ensures lock: HAS_LOCK(heap, lock); */
void hp_set_lock(hp_heap *heap, hp_lock lock);

/*@ requires well_formed: WellFormed(heap);
    terminates \true;
    assigns heap->on_misuse;
    ensures well_formed: WellFormed(heap);
    ensures hook: heap->on_misuse == hook; */
void hp_set_misuse_hook(hp_heap *heap, hp_misuse_hook *hook);

/*@ requires well_formed: WellFormed(heap);
    requires policy: HP_GOOD_FIT <= fit <= HP_WORST_FIT;
    USES_LOCK;
    assigns heap->fit, heap->choose;
    ensures well_formed: WellFormed(heap);
    ensures policy: heap->fit == fit; */
void hp_set_fit(hp_heap *heap, hp_fit fit);
