/* What the short //@ comments in allocator/buddy/ stand for. */

#define FOCUS_ROW(order) assert focus: BuddyRow(order)
#define FOCUS(n) assert focus: Of(AtNode, n)
#define MOVED_SINCE_THE_START(n, skip, moved) \
  assert so_far: None(moved) ? SameLive(Pre, Here) : Replaced(Pre, Here, n, moved) && \
    BuddyBytesCopied{Pre,Here}(Of(Start, n) + skip, Of(Start, moved), Of(End, n) - (Of(Start, n) + skip))
#define BLOCKS_UNTOUCHED_SO_FAR assert so_far: BuddyBytesKeptBut{Pre,Here}(0, 0)
#define SAME_TREE_IF_SAME_SIZE \
  assert same_tree: \at(BuddyTree, Pre) && g_units == \at(g_units, Pre) ==> \
    (\forall integer k; 0 <= k <= ORDERS ==> Length(k) == \at(Length(k), Pre)) && NodesArePlaced && MarksAreDue

/* ---- The model follows each step of the code. */

#define MODEL_MARK(n, mark) MarkOf(n) = (short)mark

#define MODEL_DROP_CHILDREN(n) \
  g_mark[n.order - 1][2 * n.index] = ABSENT; g_mark[n.order - 1][2 * n.index + 1] = ABSENT

#define MODEL_LAY_OUT(buddy) \
  g_pool = buddy->pool; g_units = buddy->units; measure_rows()

/* ---- Loops. */

#define UP_THE_ROWS(first, row) \
  loop invariant in_range: first <= row <= ORDERS; loop assigns row; loop variant ORDERS - row

#define TIGHTEST_ROOT_LOOP(wanted, row, best, least) \
  loop invariant found: None(best) || \
    (Of(AtNode, best) && Of(Present, best) && MarkOf(best) >= FREE(wanted)); \
  loop invariant none: None(best) ==> least == FREE(ORDERS) && \
    \forall integer k, i; k < row && Root(k, i) ==> g_mark[k][i] < FREE(wanted); \
  loop assigns best, least; \
  UP_THE_ROWS(wanted, row)

#define FIND_FREE_LOOP(n, wanted) \
  loop invariant has_room: Of(AtNode, n) && Of(Present, n) && MarkOf(n) >= FREE(wanted); \
  loop assigns n; \
  loop variant n.order

#define FIND_LOOP(n, unit) \
  loop invariant in_range: 0 < n.order <= ORDERS && n.index == (unit >> n.order); \
  loop invariant above_blocks: n.index >= Length(n.order) || Of(Split, n); \
  loop assigns n; \
  loop variant n.order

#define REFRESH_LOOP(buddy, n) \
  loop invariant present: Of(AtNode, n) && Of(Present, n); \
  loop invariant tree: BuddyDescribed(buddy) && MarksAreKnown && DueButAbove(n); \
  loop invariant same_live: SameLive(Pre, Here); \
  loop assigns n, TREE; \
  loop variant ORDERS - n.order

#define SHRINK_LOOP(buddy, n, wanted) \
  loop invariant intact: BuddyIntact(buddy); \
  loop invariant replaced: Replaced(Pre, Here, \at(n, Pre), n); \
  loop invariant in_place: wanted <= n.order && Of(Start, n) == \at(Of(Start, n), Pre); \
  loop assigns n, TREE; \
  loop variant n.order

#define GROW_LOOP(buddy, n, grown) \
  loop invariant intact: BuddyIntact(buddy); \
  loop invariant replaced: Replaced(Pre, Here, n, grown); \
  loop invariant in_place: n.order <= grown.order && Of(Start, grown) == Of(Start, n); \
  loop invariant untried: grown.order == n.order && \at(CanAbsorb(n), Pre) ==> CanAbsorb(grown); \
  loop assigns grown, TREE; \
  loop variant ORDERS - grown.order

#define ORDER_LOOP(order, skip, size) \
  loop invariant too_small: \forall integer k; 0 <= k < order ==> TooSmall(k, skip, size); \
  UP_THE_ROWS(0, order)

#define COUNT_ORDERS_LOOP(orders, rest) \
  loop invariant rest: rest == Length(orders); loop assigns rest; UP_THE_ROWS(0, orders)

#define MARK_ROOTS_LOOP(row) \
  loop invariant marked: \forall integer k, i; AtNode(k, i) && k < row && Root(k, i) ==> \
    Stored(k, i) == FREE(k); \
  loop assigns TREE_BYTES; \
  UP_THE_ROWS(0, row)

#define CHECK_ROOTS_LOOP(row) \
  loop invariant sound: \forall integer k, i; k < row && Root(k, i) ==> SoundFromNode(k, i); \
  UP_THE_ROWS(0, row)

#define HIGHEST_MARK_LOOP(row, highest) \
  loop invariant bound: \forall integer k, i; k < row && Root(k, i) ==> g_mark[k][i] <= highest; \
  loop invariant reached: highest == FULL || \exists integer k, i; Free(k, i) && FREE(k) == highest; \
  loop assigns highest; \
  UP_THE_ROWS(0, row)
