/* The words in which contracts make their promises. {A,B} are two moments, such as {Pre,Post}. */

#define Fits(i, cells) (Free(i) && Size(i) >= (cells))

/*@
// ---- Sizes and addresses.

logic integer CellsFor(integer size) =
  size == 0 ? MIN_CELLS : (size + CELL + HP_ALIGN - 1) / HP_ALIGN * GRAIN;
predicate BlockSize(integer cells) = MIN_CELLS <= cells <= HP_MAX_REQUEST / CELL + 2 && cells % GRAIN == 0;
logic integer PaddingAt(integer address) = (2 * HP_ALIGN - CELL - address % HP_ALIGN) % HP_ALIGN;
predicate Aligned(integer address, integer alignment) = alignment * (address / alignment) == address;
predicate PowerOfTwo(integer n) = n == 1 || (n > 1 && n % 2 == 0 && PowerOfTwo(n / 2));

logic integer BlockOf(void *payload) =
  payload == \null ? NO_BLOCK : ((uintptr_t)payload - g_base) / CELL - 1;
predicate IsPayload(void *payload) =
  payload != \null && Focus(BlockOf(payload)) && Live(BlockOf(payload)) &&
  (uintptr_t)payload == Address(BlockOf(payload) + 1);
// WP does not know that pointers with one address are one pointer.
predicate IsItsAddress(void *pointer) = pointer == (void *)(uintptr_t)pointer;
predicate IsCorrect(void *payload) = payload == \null || IsPayload(payload);
// It lies outside the heap, is not aligned, or follows a header that is not a live block's.
predicate IsMisuse(void *pointer) = \let address = (uintptr_t)pointer;
  address <= g_base || address > Address(g_top) || address % HP_ALIGN != 0 ||
  (Focus(BlockOf(pointer)) && Block(BlockOf(pointer)) && !Live(BlockOf(pointer)));
logic integer UsableSize(void *payload) = CELL * (Size(BlockOf(payload)) - 1);

predicate Stopped(hp_heap *heap, void *pointer) =
  g_stopped && g_misuse.heap == heap && g_misuse.pointer == pointer;

// These cells may be read and written.
predicate Usable(hp_heap *heap, integer first, integer count) =
  Handle(heap) && heap->base == g_base && Placed && count > 0 && CELL * (first + count) <= g_limit &&
  Granted(Address(first), Address(first + count));

// ---- What a call leaves alone.

// Inside(i, j) and Offset(j) steer the provers, as Focus(i) does.
predicate Inside(integer i, integer j) = 0 <= i < j;
predicate Offset(integer j) = 1 <= j < MAX_CELLS;

predicate SameCell{A,B}(integer from, integer to) =
  \at(Word(from, size), A) == \at(Word(to, size), B) && \at(Word(from, tag), A) == \at(Word(to, tag), B);
predicate KeptAt{A,B}(integer i, integer j) =
  \at(Live(i) && j < g_end[i], A) && \at(Live(i) && j < g_end[i], B) ==> SameCell{A,B}(j, j);

// A block that is live at both moments has kept the payload cells that it had at both.
predicate ContentsKept{A,B} = \forall integer i, j; Inside(i, j) ==> KeptAt{A,B}(i, j);
predicate ContentsKeptBut{A,B}(integer b) =
  \forall integer i, j; Inside(i, j) && i != b ==> KeptAt{A,B}(i, j);

// Apart from x and y, the same blocks are live, with the same sizes.
predicate SameLiveBut{A,B}(integer x, integer y) = \forall integer i; i != x && i != y ==>
  (\at(Live(i), A) <==> \at(Live(i), B)) && (\at(Live(i), A) ==> \at(g_end[i], A) == \at(g_end[i], B));

// The payload of `to` at B starts as that of `from` did at A, for a block of `cells`.
predicate Copied{A,B}(integer from, integer to, integer cells) = \forall integer j;
  Offset(j) && j < cells && Inside(from, from + j) && Inside(to, to + j) ==>
  SameCell{A,B}(from + j, to + j);
predicate Zeroed(integer b) = \forall integer j; b < j < g_end[b] ==> Word(j, size) == 0 && Word(j, tag) == 0;

// No cell from `first` on has changed. Cell(j) steers the provers.
predicate Cell(integer j) = 0 <= j < MAX_CELLS;
predicate SameFrom{A,B}(integer first) = \forall integer j; Cell(j) && j >= first ==> SameCell{A,B}(j, j);

// ---- What hp_usage_of will report.

predicate CountsBlock{A,B}(hp_heap *heap, integer bytes, integer blocks) =
  \at(heap->in_use, B) == \at(heap->in_use, A) + bytes && \at(LIVE_BLOCKS, B) == \at(LIVE_BLOCKS, A) + blocks &&
  \at(heap->peak, B) == \max(\at(heap->peak, A), \at(heap->in_use, B)) &&
  \at(heap->failures, B) == \at(heap->failures, A);
predicate CountsFailure{A,B}(hp_heap *heap) =
  \at(heap->in_use, B) == \at(heap->in_use, A) && \at(LIVE_BLOCKS, B) == \at(LIVE_BLOCKS, A) &&
  \at(heap->peak, B) == \at(heap->peak, A) && \at(heap->failures, B) == \min(\at(heap->failures, A) + 1, UINT32_MAX);

// ---- Which block a policy chooses.

predicate NoWorse(integer fit, integer b, integer i) =
  fit == HP_FIRST_FIT ? b <= i : fit == HP_BEST_FIT ? Size(b) <= Size(i) : Size(b) >= Size(i);
logic integer Cost(integer fit, integer b) =
  b == NO_BLOCK || fit == HP_FIRST_FIT ? b : fit == HP_BEST_FIT ? Size(b) : NO_BLOCK - Size(b);
predicate FitsIfAny(integer b, integer cells) = b == NO_BLOCK || (Focus(b) && Fits(b, cells));
predicate Chosen(integer fit, integer cells, integer b) = fit != HP_GOOD_FIT ==>
  \forall integer i; Fits(i, cells) ==> Fits(b, cells) && NoWorse(fit, b, i);
predicate CutFromChosen(integer fit, integer cells, integer b, integer slack) =
  \exists integer i; Chosen(fit, cells, i) && i <= b <= i + slack;

// ---- When a call may fail.

predicate NoneFits(integer cells) = \forall integer i; Free(i) ==> Size(i) < cells;
predicate NoneInHigherBin(integer cells) = \forall integer i; Free(i) ==> g_bin[i] <= BinFor(cells);

// Where block b could end by taking in a free neighbour.
logic integer Reach(integer b) = g_end[b] < g_top && Free(g_end[b]) ? g_end[g_end[b]] : g_end[b];

// Where the unused memory at the top begins, and the bytes it lacks for a block and an end marker.
logic integer Frontier = g_resume != 0 ? g_resume : Free(g_before[g_top]) ? g_before[g_top] : g_top;
logic integer Missing(integer cells) = CELL * (Frontier + cells + 1) - g_limit;
logic integer EnoughAnywhere(integer cells) = CELL * (cells + 1) + HP_ALIGN - 1;

// There is no source, or it denied this many bytes or fewer, or is retired, or they would pass HP_MAX_HEAP.
predicate Denied(hp_heap *heap, integer bytes) = heap->grow == \null ||
  0 < g_source.denied <= bytes || heap->source_retired || g_limit + bytes > HP_MAX_HEAP;
predicate CannotGrow(hp_heap *heap, integer cells) =
  Denied(heap, Missing(cells)) || (g_source.jumped && Denied(heap, EnoughAnywhere(cells)));
predicate Hampered(hp_heap *heap, integer cells) = heap->grow == \null ||
  g_source.denied > 0 || g_source.jumped || g_source.erratic || g_limit + EnoughAnywhere(cells) > HP_MAX_HEAP;

// ---- How a call may grow the heap.

predicate Remembers{A,B} = (\at(g_source.denied, A) > 0 ==> \at(g_source.denied, B) > 0) &&
  (\at(g_source.jumped, A) ==> \at(g_source.jumped, B)) &&
  (\at(g_source.erratic, A) ==> \at(g_source.erratic, B));
predicate SameBase{A,B} = \at(g_limit, A) > 0 ==> \at(g_base, A) == \at(g_base, B);
predicate SameMemory{A,B} = \at(g_base, A) == \at(g_base, B) && \at(g_limit, A) == \at(g_limit, B) &&
  \at(g_top, A) == \at(g_top, B) && \at(g_ever_jumped, A) == \at(g_ever_jumped, B);
predicate OnlyGrew{A,B} = Remembers{A,B} && SameBase{A,B} && \at(g_limit, A) <= \at(g_limit, B);

// The heap grew by a whole piece or not at all, unless the source or HP_MAX_HEAP was in the way.
predicate InPieces{A,B} = \at(g_limit, B) == \at(g_limit, A) ||
  \at(g_limit, B) > \at(g_limit, A) + HP_PIECE - HP_ALIGN ||
  \at(g_source.denied > 0 || g_source.jumped || g_source.erratic || g_limit + HP_PIECE > HP_MAX_HEAP, B);
predicate GrewInPieces{A,B} = OnlyGrew{A,B} && InPieces{A,B};

// Unless the break jumped, the heap grew by less than a piece beyond what was missing.
predicate Frugal{A,B}(integer cells) = \at(g_source.jumped, B) ||
  \at(g_limit, B) == \at(g_limit, A) || \at(g_limit, B) < \at(g_limit + Missing(cells), A) + HP_PIECE;

predicate SameBelow{A,B}(integer top) = \forall integer i; 0 <= i < top ==>
  \at(g_state[i], A) == \at(g_state[i], B) && \at(g_end[i], A) == \at(g_end[i], B);

// Growth changes no free block but the one at the frontier.
predicate FreeKept{A,B} = \forall integer i; \at(Free(i) && i < Frontier, A) ==>
  \at(Free(i), B) && \at(g_end[i], A) == \at(g_end[i], B) && \at(g_bin[i], A) == \at(g_bin[i], B);
*/

/* Every live block but x and y keeps its size and contents, and no other block becomes live. */
#define ENSURES_UNTOUCHED_BUT(x, y) \
  ensures same_live_blocks: SameLiveBut{Pre,Post}(x, y); \
  ensures contents_kept: ContentsKept{Pre,Post}
#define ENSURES_UNTOUCHED ENSURES_UNTOUCHED_BUT(NO_BLOCK, NO_BLOCK)
