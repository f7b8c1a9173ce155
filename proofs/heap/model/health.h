/* What hp_check may be given, and what its answer means. It is proved for two cases, and its caller
 * picks one with g_untrusted: a well-formed heap, or one whose headers, links, bins and top hold
 * anything at all. In the second the heap must have no gap, for a damaged size could lead there. */

/*@ ghost bool g_untrusted; */

#define StoredCells(b) (Word(b, size) / CELL)
#define StoredState(b) (Word(b, tag) % CELL)

/*@
predicate AllGranted(hp_heap *heap) = Handle(heap) && Placed &&
  heap->base == g_base && heap->limit == g_limit && Granted(g_base, g_base + g_limit);
predicate Checkable(hp_heap *heap) =
  g_untrusted ? AllGranted(heap) && (heap->top == 0 || heap->top < g_limit / CELL) : Consistent(heap);

// What "healthy" means, said of memory alone.
predicate NextAgrees(hp_heap *heap, integer b) =
  MIN_CELLS <= StoredCells(b) <= heap->top - b && Word(b + StoredCells(b), tag) / CELL == StoredCells(b);
predicate SoundSize(hp_heap *heap, integer b) =
  b < heap->top && Word(b, size) % HP_ALIGN == 0 && NextAgrees(heap, b);
predicate SoundBlock(hp_heap *heap, integer b) = SoundSize(heap, b) &&
  IsState(StoredState(b)) && StoredState(b) != HP_END &&
  !(StoredState(b) == HP_FREE && StoredState(b + StoredCells(b)) == HP_FREE);
predicate SoundEnds(hp_heap *heap) = heap->limit == 0 ? heap->top == 0 :
  heap->top < heap->limit / CELL && Word(0, tag) / CELL == 0 &&
  Word(heap->top, size) == FORMAT && StoredState(heap->top) == HP_END;
predicate SoundMember(hp_heap *heap, integer b, integer bin, integer previous) = SoundSize(heap, b) &&
  StoredState(b) == HP_FREE && BinFor(StoredCells(b)) == bin &&
  StoredPrevious(b) == CELL * previous && StoredNext(b) % CELL == 0;
predicate SoundBit(hp_heap *heap, integer bin) = HP_BINS > 32 ==> (Marked(heap, bin) <==> heap->bins[bin] != NO_BLOCK);

// Sound blocks lead from b to the top; how many of them are free.
predicate SoundChain(hp_heap *heap, integer b) =
  b >= heap->top || (SoundBlock(heap, b) && SoundChain(heap, b + StoredCells(b)));
logic integer FreeInChain(hp_heap *heap, integer b) = b >= heap->top || StoredCells(b) <= 0 ? 0 :
  (StoredState(b) == HP_FREE ? 1 : 0) + FreeInChain(heap, b + StoredCells(b));

// Sound blocks lead from b to `last`.
predicate Leads(hp_heap *heap, integer b, integer last) =
  b == last || (SoundBlock(heap, b) && Leads(heap, b + StoredCells(b), last));

// The rest of this list from b, and the lists of all higher bins, are n sound members.
predicate SoundLists(hp_heap *heap, integer bin, integer b, integer previous, integer n) =
  bin >= HP_BINS ? n == 0 :
  b == NO_BLOCK ? SoundLists(heap, bin + 1, heap->bins[bin + 1], NO_BLOCK, n) :
  n > 0 && SoundMember(heap, b, bin, previous) && SoundLists(heap, bin, StoredNext(b) / CELL, b, n - 1);
predicate SoundBinsFrom(hp_heap *heap, integer bin, integer n) =
  SoundLists(heap, bin, heap->bins[bin], NO_BLOCK, n);

// ---- Images.

// The cells are a copy of a heap's, with at least `bytes` of room. The model is still that of the
// original, and these parts of its invariant mention no address.
predicate IsImage(integer bytes) = Bounds && Ends && Grain && Followed && Merged &&
  CELL * (g_top + 1) <= bytes && \forall integer i; Block(i) ==> HeaderAt(i);

// At B, each block below `top` has the state and size that its header had at A. As blocks tile the
// heap, they are then exactly those that the headers at A chain together.
predicate Restored{A,B}(integer top) = \forall integer i; \at(Block(i), B) && i < top ==>
  \at(g_state[i], B) == \at(StoredState(i), A) && \at(Size(i), B) == \at(StoredCells(i), A);
predicate PayloadAt{A,B}(integer i, integer j) = \at(Live(i) && j < g_end[i], B) ==> SameCell{A,B}(j, j);
predicate PayloadsAsStored{A,B} = \forall integer i, j; Inside(i, j) && Cell(j) ==> PayloadAt{A,B}(i, j);
*/
