/* What the calls of <heapproof/heap.h> that allocate and free promise. model/ defines the words.
 * clients/caller.h has the shorter contracts that a program is proved against. */

/*@ requires well_formed: WellFormed(heap);
    USES_LOCK;
    assigns EVERYTHING(heap), USAGE(heap);
    assigns \result \from *heap, size;

    // Whatever happens, the heap stays in order, and every other block stays as it was.
    ensures well_formed: WellFormed(heap);
    ensures same_live_blocks: SameLiveBut{Pre,Post}(BlockOf(\result), NO_BLOCK);
    ensures contents_kept: ContentsKept{Pre,Post};
    ensures stays_in_buffer: heap->grow == \null ==> SameMemory{Pre,Post};
    ensures counted: \result == \null ? CountsFailure{Pre,Post}(heap) :
      CountsBlock{Pre,Post}(heap, UsableSize(\result) + CELL, 1);

    // A result that is not NULL is a new block, in memory that the heap was given.
    ensures live: \result != \null ==> IsPayload(\result) && IsItsAddress(\result);
    ensures was_not_live: \let made = BlockOf(\result); \old(!Live(made));
    ensures aligned: \result != \null ==> Aligned((uintptr_t)\result, HP_ALIGN);
    ensures big_enough: \result != \null ==> UsableSize(\result) >= size;
    ensures tight: \result != \null ==> CellsFor(size) <= Size(BlockOf(\result)) < CellsFor(size) + MIN_CELLS;
    ensures granted: \result != \null ==>
      Granted((uintptr_t)\result, (uintptr_t)\result + UsableSize(\result));
    ensures no_overlap: \result != \null ==> \forall integer i; Live(i) && i != BlockOf(\result) ==>
      g_end[i] <= BlockOf(\result) || g_end[BlockOf(\result)] <= i;

    // The heap grows only if the bins and the top fall short, in pieces, and by little more than it must.
    ensures reuses: g_limit != \old(g_limit) ==> size <= HP_MAX_REQUEST &&
      \old(NoneInHigherBin(CellsFor(size)) && Missing(CellsFor(size)) > 0);
    ensures in_pieces: GrewInPieces{Pre,Post};
    ensures frugal: Frugal{Pre,Post}(CellsFor(size));

    behavior success: // a free block is large enough
      assumes size <= HP_MAX_REQUEST && !NoneFits(CellsFor(size));
      ensures succeeds: \result != \null;
      ensures policy: \let made = BlockOf(\result); \old(Chosen(heap->fit, CellsFor(size), made));

    behavior failure: // the request is too large, or no block fits and there is no source
      assumes size > HP_MAX_REQUEST || (NoneFits(CellsFor(size)) && heap->grow == \null);
      ensures fails: \result == \null;

    behavior growth: // the source decides
      assumes size <= HP_MAX_REQUEST && NoneFits(CellsFor(size)) && heap->grow != \null;
      ensures cannot_grow: \result == \null ==> CannotGrow(heap, CellsFor(size));

    complete behaviors;
    disjoint behaviors; */
void *hp_malloc(hp_heap *heap, size_t size);

/*@ requires well_formed: WellFormed(heap);
    requires payload: IsCorrect(payload) || IsMisuse(payload);
    USES_LOCK;
    assigns BLOCKS(heap), TALLY, heap->in_use, STOP;
    ensures well_formed: WellFormed(heap);

    behavior success: // the payload is NULL or a live block
      assumes IsCorrect(payload);
      ensures never_stopped: g_stopped == \old(g_stopped);
      ensures not_live: !Live(BlockOf(payload));
      ensures same_live_blocks: SameLiveBut{Pre,Post}(BlockOf(payload), NO_BLOCK);
      ensures contents_kept: ContentsKept{Pre,Post};
      ensures reusable: payload != \null ==> \exists integer i;
        Free(i) && i <= BlockOf(payload) && \old(g_end[BlockOf(payload)]) <= g_end[i];
      ensures not_counted: payload == \null ==> CountsBlock{Pre,Post}(heap, 0, 0);
      ensures counted: payload != \null ==>
        CountsBlock{Pre,Post}(heap, -\old(UsableSize(payload) + CELL), -1);

    behavior failure: // it is a free block, or lies outside the heap
      assumes !IsCorrect(payload);
      assigns g_lock, STOP;
      ensures stopped: Stopped(heap, payload);

    complete behaviors;
    disjoint behaviors; */
void hp_free(hp_heap *heap, void *payload);

/* The other calls that allocate promise much the same as hp_malloc, so these macros repeat it. */

#define ALLOCATES \
  requires well_formed: WellFormed(heap); \
  USES_LOCK; \
  assigns EVERYTHING(heap), USAGE(heap); \
  assigns \result \from *heap, size; \
  ensures well_formed: WellFormed(heap); \
  ensures in_pieces: GrewInPieces{Pre,Post}; \
  ensures stays_in_buffer: heap->grow == \null ==> SameMemory{Pre,Post}; \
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
  ensures counted: \result == \null ? CountsFailure{Pre,Post}(heap) : \
    CountsBlock{Pre,Post}(heap, UsableSize(\result) + CELL, 1); \
  ensures same_live_blocks: SameLiveBut{Pre,Post}(BlockOf(\result), NO_BLOCK)

/* A request that is not `possible` fails and costs nothing. Any other fails only if no free block
 * has `cells` and the heap cannot grow. */
#define FAILS_ONLY_IF(possible, cells) \
  ensures impossible: !(possible) ==> \result == \null && g_limit == \old(g_limit); \
  ensures none_fits: (possible) && \result == \null ==> \old(NoneFits(cells)); \
  ensures cannot_grow: (possible) && \result == \null ==> CannotGrow(heap, cells); \
  ensures frugal: Frugal{Pre,Post}(cells)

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
    ensures policy: \let made = BlockOf(\result); \result != \null ==>
      \old(CutFromChosen(heap->fit, CellsFor(size) + Slack(alignment), made, Slack(alignment)));
    ensures aligned_as_asked: \result != \null ==> Aligned((uintptr_t)\result, alignment); */
void *hp_memalign(hp_heap *heap, size_t alignment, size_t size);

#define OLD_BLOCK \old(BlockOf(payload))

/*@ requires payload: IsCorrect(payload) || IsMisuse(payload);
    ALLOCATES;
    assigns STOP;
    RETURNS_PAYLOAD(size);
    FAILS_ONLY_IF(size <= HP_MAX_REQUEST && \old(IsCorrect(payload)), CellsFor(size));
    ensures same_live_blocks: SameLiveBut{Pre,Post}(OLD_BLOCK, BlockOf(\result));
    ensures failure_keeps_block: \old(IsPayload(payload)) && \result == \null ==>
      IsPayload(payload) && UsableSize(payload) == \old(UsableSize(payload));
    ensures moved: \let made = BlockOf(\result); \result != \null && made != OLD_BLOCK ==>
      !Live(OLD_BLOCK) && \old(!Live(made));
    FOLLOWS_POLICY(\result != \null && made != OLD_BLOCK && !g_source.jumped, CellsFor(size), BlockOf(\result));
    ensures prefix: payload != \null && \result != \null ==>
      Copied{Pre,Post}(OLD_BLOCK, BlockOf(\result), \min(\old(Size(BlockOf(payload))), CellsFor(size)));
    ensures into_neighbour: \old(IsPayload(payload)) && size <= HP_MAX_REQUEST &&
      \old(Reach(BlockOf(payload))) - OLD_BLOCK >= CellsFor(size) ==> BlockOf(\result) == OLD_BLOCK;
    ensures at_top: size <= HP_MAX_REQUEST &&
      \old(IsPayload(payload) && Reach(BlockOf(payload)) == g_top && g_resume == 0) ==>
      BlockOf(\result) == OLD_BLOCK || Hampered(heap, CellsFor(size));
    ensures never_stopped: \old(IsCorrect(payload)) ==> g_stopped == \old(g_stopped);
    ensures stopped: \old(!IsCorrect(payload)) ==> Stopped(heap, payload) && \result == \null &&
      SameLiveBut{Pre,Post}(NO_BLOCK, NO_BLOCK) && SameFrom{Pre,Post}(0);
    ensures counted_failure: \old(IsCorrect(payload)) && \result == \null ==> CountsFailure{Pre,Post}(heap);
    ensures counted_new: payload == \null && \result != \null ==>
      CountsBlock{Pre,Post}(heap, UsableSize(\result) + CELL, 1);
    ensures counted_resized: payload != \null && \result != \null ==>
      CountsBlock{Pre,Post}(heap, UsableSize(\result) - \old(UsableSize(payload)), 0); */
void *hp_realloc(hp_heap *heap, void *payload, size_t size);

/*@ requires well_formed: WellFormed(heap);
    requires payload: payload == \null || IsPayload(payload);
    terminates \true;
    assigns \nothing;
    ensures exact: \result == (payload == \null ? 0 : UsableSize(payload)); */
size_t hp_usable_size(const hp_heap *heap, const void *payload);
