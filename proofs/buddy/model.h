/* The model of a buddy pool, its invariant, and the words that contracts use.
 * Throughout, (k, i) is node i of order k. docs/proof.md explains the idioms. */

#define ABSENT (-1000) /* the node is not part of the tree at present; no char has this value */

/*@ ghost
  char *g_pool;                     // copies of the fields of hp_buddy
  size_t g_units;
  int g_orders;
  size_t g_length[ORDERS + 1];      // of each row
  struct {                          // in a struct, because WP cannot assign two ranges at once
    short mark[ORDERS][MAX_UNITS];  // each node's mark, or ABSENT
  } g_tree;
  node g_given;                     // the block that the latest call returned, or NO_NODE
  node g_taken;                     // the block that the latest realloc was given, or NO_NODE
*/

#define g_mark g_tree.mark

/* Macros rather than predicates, so that a prover instantiates a quantifier on g_mark[k][i]. */
#define InRange(k, i) (0 <= (k) < ORDERS && 0 <= (i) < MAX_UNITS)
#define Present(k, i) (InRange(k, i) && g_mark[k][i] != ABSENT)
#define Live(k, i)    (InRange(k, i) && g_mark[k][i] == LIVE)
#define Free(k, i)    (InRange(k, i) && g_mark[k][i] == FREE(k))
#define Split(k, i)   (InRange(k, i) && LIVE < g_mark[k][i] < FREE(k))
#define Block(k, i)   (InRange(k, i) && (g_mark[k][i] == LIVE || g_mark[k][i] == FREE(k)))

#define Length(k)    g_length[k]
#define Fits(k, i)   (InRange(k, i) && (i) < Length(k))
#define Root(k, i)   (Fits(k, i) && (i) >= 2 * Length((k) + 1))
#define Bytes(k)     (UNIT * (1 << (k)))
#define Start(k, i)  (UNIT * ((i) << (k)))
#define End(k, i)    (Start(k, i) + Bytes(k))
#define InPool(k, i) (0 <= Start(k, i) < End(k, i) <= BLOCKS_END)
#define Holds(k, i, offset) (Start(k, i) <= (offset) < End(k, i))
#define Apart(k, i, j, m)   (End(k, i) <= Start(j, m) || End(j, m) <= Start(k, i))
#define Stored(k, i) g_pool[UNIT * g_units + Length(k) + (i)]

#define BLOCKS_END (UNIT * g_units)
#define POOL_END ((UNIT + 2) * g_units)
#define OffsetOf(pointer) ((uintptr_t)(pointer) - (uintptr_t)g_pool)
#define TooSmall(k, skip, size) (Bytes(k) <= (skip) || Bytes(k) - (skip) < (size))

/* The same words for a C variable of type node: Of(Live, n). */
#define Of(word, n) word((n).order, (n).index)
#define MarkOf(n) g_mark[(n).order][(n).index]
#define Is(n, k, i) ((n).order == (k) && (n).index == (i))
#define CanAbsorb(n) \
  ((n).index % 2 == 0 && AtNode((n).order, (n).index + 1) && Free((n).order, (n).index + 1))
#define None(n) ((n).order == NO_ORDER)

/*@
// As Focus in the heap's proof: a fact that leads to another node opens only where this is written.
predicate AtNode(integer k, integer i) = InRange(k, i);

// ---- Where things lie. Only setting up a pool changes this.

// A prover that sees shifts of shifts multiplies them without end, so g_length stands in for them.
predicate BuddyRow(integer k) = 0 <= k <= ORDERS;
predicate BuddyRowIsShift(integer k) = Length(k) == g_units >> k;
predicate BuddyRows = Length(0) == g_units <= MAX_UNITS && 0 <= g_orders <= ORDERS && Length(g_orders) == 0 &&
  (\forall integer k; BuddyRow(k) ==> BuddyRowIsShift(k)) &&
  \forall integer j, k; 0 <= j < k <= ORDERS ==>
    0 <= 2 * Length(k) <= Length(j) && (k <= j + 1 ==> Length(j) <= 2 * Length(k) + 1);

predicate BuddyMemory(hp_buddy *buddy, char *memory, integer size) =
  \valid(memory + (0 .. size - 1)) && \separated(buddy, memory + (0 .. size - 1));
predicate BuddyLayout(hp_buddy *buddy) = \valid(buddy) && BuddyRows &&
  buddy->pool == g_pool && buddy->units == g_units && buddy->orders == g_orders &&
  (g_units > 0 ==> BuddyMemory(buddy, g_pool, POOL_END));

// WP knows nothing of addresses, so whoever sets up a pool has to say this of it.
predicate BuddyFlat(char *memory, integer size) = (uintptr_t)memory > 0 &&
  \forall char *p; \base_addr(p) == \base_addr(memory) && 0 <= p - memory < size ==>
    (uintptr_t)p == (uintptr_t)memory + (p - memory);
predicate BuddyAddressed = g_units > 0 ==> BuddyFlat(g_pool, POOL_END) && (uintptr_t)g_pool % UNIT == 0;

// ---- The tree is the roots and the children of split nodes, and memory holds its marks.

predicate NodeIsPlaced(integer k, integer i) =
  Present(k, i) <==> i < Length(k) && (i >= 2 * Length(k + 1) || Split(k + 1, i / 2));
predicate NodesArePlaced = \forall integer k, i; AtNode(k, i) ==> NodeIsPlaced(k, i);
predicate MarkIsStored(integer k, integer i) = Present(k, i) ==>
  i < Length(k) && Stored(k, i) == g_mark[k][i];
predicate MarksAreStored = \forall integer k, i; AtNode(k, i) ==> MarkIsStored(k, i);

// Any bytes at all have such a description: see read_marks_into_model.
predicate BuddyDescribed(hp_buddy *buddy) = BuddyLayout(buddy) && NodesArePlaced && MarksAreStored;

// ---- The marks make sense.

predicate MarksAreKnown = \forall integer k, i; Present(k, i) ==>
  Block(k, i) || (k > 0 && Split(k, i));

logic integer DueMark(integer k, integer left, integer right) =
  left == FREE(k - 1) && right == left ? FREE(k) : \max(FULL, \max(left, right));
#define Due(k, i) DueMark(k, g_mark[(k) - 1][2 * (i)], g_mark[(k) - 1][2 * (i) + 1])

predicate MarkIsDue(integer k, integer i) = k > 0 && Split(k, i) && i < Length(k) ==>
  g_mark[k][i] == Due(k, i);
predicate MarksAreDue = \forall integer k, i; AtNode(k, i) ==> MarkIsDue(k, i);
predicate MarksAreDueBut(integer j, integer m) =
  \forall integer k, i; AtNode(k, i) && (k != j || i != m) ==> MarkIsDue(k, i);

// ---- The invariant.

predicate BuddyTree = BuddyRows && NodesArePlaced && MarksAreKnown && MarksAreDue;
predicate BuddyIntact(hp_buddy *buddy) = BuddyDescribed(buddy) && MarksAreKnown && MarksAreDue;
predicate BuddyWellFormed(hp_buddy *buddy) = BuddyIntact(buddy) && BuddyAddressed;

// ---- What follows from it: see lemmas/theorems.h.

predicate BuddyInPool = \forall integer k, i; Block(k, i) ==> InPool(k, i);
predicate NodeIsAlone(integer k, integer i) = Block(k, i) ==> InPool(k, i) &&
  \forall integer j, m; Block(j, m) && AtNode(j, m) && (k != j || i != m) ==> Apart(k, i, j, m);
predicate BuddyDisjoint = \forall integer k, i; AtNode(k, i) ==> NodeIsAlone(k, i);
predicate BuddyMerged = \forall integer k, i; Free(k, i) && i % 2 == 0 ==> !Free(k, i + 1);
predicate BuddyAsNew = \forall integer k, i; InRange(k, i) ==>
  g_mark[k][i] == (Root(k, i) ? FREE(k) : ABSENT);

// ---- What a call changes. {A,B} are two moments.

// Live block (j, m) has given way to (k, i), which may be the same. NO_ORDER stands for none.
predicate BuddyReplaced{A,B}(integer j, integer m, integer k, integer i) =
  (\forall integer r, x; (r != j || x != m) && (r != k || x != i) ==>
     (\at(Live(r, x), A) <==> \at(Live(r, x), B))) &&
  (j != k || m != i ==> \at(!Live(j, m), B) && \at(!Live(k, i), A)) &&
  (k != NO_ORDER ==> AtNode(k, i) && \at(Live(k, i), B));

predicate BuddyBytesKeptBut{A,B}(integer from, integer to) =
  \forall integer a; 0 <= a < \at(BLOCKS_END, A) && !(from <= a < to) ==>
    \at(g_pool[a], A) == \at(g_pool[a], B);
predicate BuddyBytesCopied{A,B}(integer from, integer to, integer count) =
  \forall integer a; to <= a < to + count ==> \at(g_pool[a], B) == \at(g_pool[a - to + from], A);

predicate BuddyMultiple(integer x, integer of) = of * (x / of) == x;
logic integer BuddySkip(integer address, integer alignment) =
  address % alignment == 0 ? 0 : alignment - address % alignment;

// What the checker looks for, at and below a node.
predicate SoundFromNode(integer k, integer i) = Block(k, i) ||
  (k > 0 && Split(k, i) && i < Length(k) && g_mark[k][i] == Due(k, i) &&
   SoundFromNode(k - 1, 2 * i) && SoundFromNode(k - 1, 2 * i + 1));
*/

#define DueButAbove(n) MarksAreDueBut((n).order + 1, (n).index / 2)
#define Replaced(A, B, before, after) \
  BuddyReplaced{A,B}((before).order, (before).index, (after).order, (after).index)
#define Added(A, B, n)   BuddyReplaced{A,B}(NO_ORDER, 0, (n).order, (n).index)
#define Removed(A, B, n) BuddyReplaced{A,B}((n).order, (n).index, NO_ORDER, 0)
#define SameMarks(A, B) \
  (\forall integer k, i; InRange(k, i) ==> \at(g_mark[k][i], A) == \at(g_mark[k][i], B))
#define SameLive(A, B) (\forall integer k, i; \at(Live(k, i), A) <==> \at(Live(k, i), B))

/* What calls may assign. */
#define TREE_BYTES g_pool[BLOCKS_END .. POOL_END - 1]
#define TREE TREE_BYTES, g_tree
#define BLOCK_BYTES g_pool[0 .. BLOCKS_END - 1]
