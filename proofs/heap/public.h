/* What the calls of <heapproof/heap.h> that allocate and free promise. model/ defines the
 * words, and contracts/ the macros that are not here. */

#define ALLOCATES \
  requires well_formed: WellFormed(heap); \
  USES_LOCK; \
  assigns EVERYTHING(heap); \
  assigns \result \from *heap, size; \
  ensures well_formed: WellFormed(heap); \
  ensures in_pieces: GrewInPieces{Pre,Post}; \
  ensures contents_kept: ContentsKept{Pre,Post}

/* A result that is not NULL is a payload for `bytes`. */
#define RETURNS_PAYLOAD(bytes) \
  ensures live: \result != \null ==> IsPayload(\result); \
  ensures aligned: \result != \null ==> Aligned((uintptr_t)\result, HP_ALIGN); \
  ensures big_enough: \result != \null ==> UsableSize(\result) >= bytes; \
  ensures tight: \result != \null ==> Size(BlockOf(\result)) < CellsFor(bytes) + MIN_CELLS; \
  ensures granted: \result != \null ==> \
    Granted((uintptr_t)\result, (uintptr_t)\result + UsableSize(\result)); \
  ensures no_overlap: \result != \null ==> \forall integer i; Live(i) && i != BlockOf(\result) ==> \
    g_end[i] <= BlockOf(\result) || g_end[BlockOf(\result)] <= i

#define RETURNS_NEW_PAYLOAD(bytes) \
  RETURNS_PAYLOAD(bytes); \
  ensures was_not_live: \let made = BlockOf(\result); \old(!Live(made)); \
  ensures same_live_blocks: SameLiveBut{Pre,Post}(BlockOf(\result), NO_BLOCK)

/* A request that is not `possible` fails and costs nothing. Any other fails only if no free block
 * has `cells` and the heap cannot grow. */
#define FAILS_ONLY_IF(possible, cells) \
  ensures impossible: !(possible) ==> \result == \null && g_limit == \old(g_limit); \
  ensures none_fits: (possible) && \result == \null ==> \old(NoneFits(cells)); \
  ensures cannot_grow: (possible) && \result == \null ==> CannotGrow(heap, cells); \
  ensures frugal: Frugal{Pre,Post}(cells)

/*@ ALLOCATES;
    RETURNS_NEW_PAYLOAD(size);
    FAILS_ONLY_IF(size <= HP_MAX_REQUEST, CellsFor(size));
    REUSES(CellsFor(size));
    FOLLOWS_POLICY(size <= HP_MAX_REQUEST, CellsFor(size), BlockOf(\result)); */
void *hp_malloc(hp_heap *heap, size_t size);

/*@ ALLOCATES;
    RETURNS_NEW_PAYLOAD(count * size);
    FAILS_ONLY_IF(count * size <= HP_MAX_REQUEST, CellsFor(count * size));
    REUSES(CellsFor(count * size));
    FOLLOWS_POLICY(count * size <= HP_MAX_REQUEST, CellsFor(count * size), BlockOf(\result));
    ensures zeroed: \result != \null ==> Zeroed(BlockOf(\result)); */
void *hp_calloc(hp_heap *heap, size_t count, size_t size);

/*@ // An alignment beyond the heap's own needs room to slide, and for a free block in front.
    logic integer Slack(integer alignment) = alignment <= HP_ALIGN ? 0 : alignment / CELL + MIN_CELLS; */

/*@ ALLOCATES;
    RETURNS_NEW_PAYLOAD(size);
    FAILS_ONLY_IF(PowerOfTwo(alignment) && size + CELL * Slack(alignment) <= HP_MAX_REQUEST,
                  CellsFor(size) + Slack(alignment));
    REUSES(CellsFor(size) + Slack(alignment));
    ensures aligned_as_asked: \result != \null ==> Aligned((uintptr_t)\result, alignment); */
void *hp_memalign(hp_heap *heap, size_t alignment, size_t size);

#define OLD_BLOCK \old(BlockOf(payload))

/*@ requires payload: payload == \null || IsPayload(payload);
    ALLOCATES;
    RETURNS_PAYLOAD(size);
    FAILS_ONLY_IF(size <= HP_MAX_REQUEST, CellsFor(size));
    ensures same_live_blocks: SameLiveBut{Pre,Post}(OLD_BLOCK, BlockOf(\result));
    ensures failure_keeps_block: payload != \null && \result == \null ==>
      IsPayload(payload) && UsableSize(payload) == \old(UsableSize(payload));
    ensures moved: \let made = BlockOf(\result); \result != \null && made != OLD_BLOCK ==>
      !Live(OLD_BLOCK) && \old(!Live(made));
    ensures prefix: payload != \null && \result != \null ==>
      Copied{Pre,Post}(OLD_BLOCK, BlockOf(\result), \min(\old(Size(BlockOf(payload))), CellsFor(size)));
    ensures into_neighbour: payload != \null && size <= HP_MAX_REQUEST &&
      \old(Reach(BlockOf(payload))) - OLD_BLOCK >= CellsFor(size) ==> BlockOf(\result) == OLD_BLOCK;
    ensures at_top: payload != \null && size <= HP_MAX_REQUEST &&
      \old(Reach(BlockOf(payload)) == g_top && g_resume == 0) ==>
      BlockOf(\result) == OLD_BLOCK || Hampered(CellsFor(size)); */
void *hp_realloc(hp_heap *heap, void *payload, size_t size);

/*@ requires well_formed: WellFormed(heap);
    requires payload: payload == \null || IsPayload(payload);
    USES_LOCK;
    assigns BLOCKS(heap);
    ensures well_formed: WellFormed(heap);
    ENSURES_UNTOUCHED_BUT(BlockOf(payload), NO_BLOCK);
    ensures not_live: !Live(BlockOf(payload));
    ensures reusable: payload != \null ==> \exists integer i;
      Free(i) && i <= BlockOf(payload) && \old(g_end[BlockOf(payload)]) <= g_end[i]; */
void hp_free(hp_heap *heap, void *payload);

/*@ requires well_formed: WellFormed(heap);
    requires payload: payload == \null || IsPayload(payload);
    terminates \true;
    assigns \nothing;
    ensures exact: \result == (payload == \null ? 0 : UsableSize(payload)); */
size_t hp_usable_size(const hp_heap *heap, const void *payload);

/*@ requires well_formed: WellFormed(heap);
    USES_LOCK; TRIMS_IF_IT_CAN; */
size_t hp_trim(hp_heap *heap);
