/* The contracts of the static functions, in the order of the sources. */

#define PURE terminates \true; assigns \nothing

/* Every function that keeps the invariant. */
#define KEEPS_TREE \
  requires intact: BuddyIntact(buddy); \
  terminates \true; \
  assigns TREE; \
  ensures intact: BuddyIntact(buddy)

#define NoneOr(word, n) (None(n) || (Of(AtNode, n) && Of(word, n)))

/* ---- tree.h */

/*@ requires 0 <= order < ORDERS;
    PURE;
    ensures \result == Bytes(order) && \result >= UNIT; */
static inline size_t bytes_in(int order);

/*@ requires BuddyRows && Of(Fits, n);
    PURE;
    ensures \result == Of(Start, n) && Of(InPool, n); */
static inline size_t start_of_node(node n);

/*@ requires BuddyLayout(buddy) && 0 <= order < ORDERS;
    PURE;
    ensures \result == Length(order); */
static inline size_t row_length(const hp_buddy *buddy, int order);

/*@ requires BuddyLayout(buddy) && 0 <= order < ORDERS;
    PURE;
    ensures None(\result) ? Length(order) == 2 * Length(order + 1) :
      Is(\result, order, 2 * Length(order + 1)) && Of(AtNode, \result) && Length(order) == \result.index + 1; */
static inline node row_root(const hp_buddy *buddy, int order);

/*@ requires BuddyLayout(buddy) && Of(InRange, n);
    PURE;
    ensures \result <==> Fits(n.order + 1, n.index / 2); */
static inline bool has_parent(const hp_buddy *buddy, node n);

/*@ requires Of(InRange, n) && n.order < ORDERS - 1;
    PURE;
    ensures Is(\result, n.order + 1, n.index / 2) && Of(AtNode, \result); */
static inline node parent_of(node n);

/*@ requires BuddyRows && Of(Fits, n) && n.order > 0 && side <= RIGHT;
    PURE;
    ensures Is(\result, n.order - 1, 2 * n.index + side) && Of(AtNode, \result) &&
      2 * n.index + 1 < Length(\result.order); */
static inline node child_of(node n, size_t side);

/*@ requires BuddyLayout(buddy) && Of(Fits, n);
    PURE;
    ensures \result == BLOCKS_END + Length(n.order) + n.index && BLOCKS_END <= \result < POOL_END; */
static inline size_t place_of_mark(const hp_buddy *buddy, node n);

/*@ requires BuddyLayout(buddy) && MarksAreStored;
    requires present: Of(AtNode, n) && Of(Present, n);
    PURE;
    ensures \result == MarkOf(n); */
static inline int mark_of(const hp_buddy *buddy, node n);

/*@ requires BuddyLayout(buddy) && MarksAreStored;
    requires fits: Of(Fits, n) && LIVE <= mark <= FREE(n.order);
    terminates \true;
    assigns TREE_BYTES, MarkOf(n);
    ensures marked: MarkOf(n) == mark;
    ensures stored: MarksAreStored; */
static inline void set_mark(hp_buddy *buddy, node n, int mark);

/*@ requires BuddyLayout(buddy) && MarksAreStored;
    requires present: Of(AtNode, n) && Of(Present, n);
    PURE;
    ensures \result <==> Of(Split, n); */
static inline bool is_split_node(const hp_buddy *buddy, node n);

/*@ requires BuddyDescribed(buddy);
    requires split: Of(AtNode, n) && Of(Split, n) && n.order > 0;
    PURE;
    ensures due: \result == Of(Due, n);
    ensures children: Present(n.order - 1, 2 * n.index) && Present(n.order - 1, 2 * n.index + 1); */
static inline int due_mark(const hp_buddy *buddy, node n);

/* ---- search.h */

/*@ requires BuddyIntact(buddy) && 0 <= order <= ORDERS;
    PURE;
    ensures found: !None(\result) ==>
      Of(AtNode, \result) && Of(Present, \result) && MarkOf(\result) >= FREE(order);
    ensures none: None(\result) ==> \forall integer k, i; Root(k, i) ==> g_mark[k][i] < FREE(order); */
static inline node tightest_root(const hp_buddy *buddy, int order);

/*@ requires BuddyIntact(buddy) && 0 <= order <= ORDERS;
    PURE;
    ensures found: NoneOr(Free, \result) && (None(\result) || \result.order >= order);
    ensures none: None(\result) ==> \forall integer k, i; Free(k, i) ==> k < order; */
static inline node find_free_node(const hp_buddy *buddy, int order);

/*@ requires BuddyIntact(buddy) && offset < BLOCKS_END;
    PURE;
    ensures block: Of(AtNode, \result) && Of(Block, \result);
    ensures holds: Holds(\result.order, \result.index, offset); */
static inline node find_node(const hp_buddy *buddy, size_t offset);

/* n is the one live block that holds the byte at `pointer`, or there is none. */
#define IsLiveBlockAt(n, pointer) (NoneOr(Live, n) && \
  (None(n) || Holds((n).order, (n).index, OffsetOf(pointer))) && \
  \forall integer k, i; Live(k, i) && Holds(k, i, OffsetOf(pointer)) ==> Is(n, k, i))

/*@ requires BuddyIntact(buddy);
    PURE;
    ensures found: IsLiveBlockAt(\result, payload); */
static inline node find_live_node(const hp_buddy *buddy, const void *payload);

/* ---- blocks.h */

/*@ requires BuddyDescribed(buddy) && MarksAreKnown && Of(MarksAreDueBut, n);
    requires split: Of(AtNode, n) && Of(Split, n);
    terminates \true;
    assigns TREE;
    ensures stored: MarksAreStored;
    ensures placed: NodesArePlaced && Of(Present, n);
    ensures known: MarksAreKnown;
    ensures due: DueButAbove(n);
    ensures settled: !\result ==> MarksAreDue;
    ensures same_live: SameLive(Pre, Post); */
static inline bool refresh_mark(hp_buddy *buddy, node n);

/*@ requires layout: BuddyLayout(buddy) && Of(AtNode, n) && Of(Present, n);
    requires stored: MarksAreStored;
    requires placed: NodesArePlaced;
    requires known: MarksAreKnown;
    requires due: DueButAbove(n);
    terminates \true;
    assigns TREE;
    ensures intact: BuddyIntact(buddy);
    ensures same_live: SameLive(Pre, Post); */
static inline void refresh_above(hp_buddy *buddy, node n);

/*@ requires flips: Of(AtNode, n) && (mark == LIVE ? Of(Free, n) : mark == FREE(n.order) && Of(Live, n));
    KEEPS_TREE;
    ensures flipped: mark == LIVE ? Added(Pre, Post, n) : Removed(Pre, Post, n); */
static inline void mark_block(hp_buddy *buddy, node n, int mark);

/* The live block n has become the result, which starts where it did. */
#define RESIZES(n) \
  requires live: Of(AtNode, n) && Of(Live, n); \
  KEEPS_TREE; \
  ensures replaced: Replaced(Pre, Post, n, \result); \
  ensures in_place: Of(Start, \result) == Of(Start, n)

/*@ requires n.order > 0;
    RESIZES(n);
    ensures halved: \result.order == n.order - 1; */
static inline node split_off_buddy(hp_buddy *buddy, node n);

/*@ requires BuddyIntact(buddy) && Of(AtNode, n) && Of(Live, n);
    PURE;
    ensures \result <==> CanAbsorb(n); */
static inline bool can_absorb_buddy(const hp_buddy *buddy, node n);

/*@ requires free_buddy: CanAbsorb(n);
    RESIZES(n);
    ensures doubled: \result.order == n.order + 1; */
static inline node absorb_buddy(hp_buddy *buddy, node n);

/*@ requires smaller: 0 <= order <= n.order;
    RESIZES(n);
    ensures shrunk: \result.order == order; */
static inline node shrink_node(hp_buddy *buddy, node n, int order);

/*@ requires 0 <= order <= ORDERS;
    requires live: Of(AtNode, n) && Of(Live, n);
    KEEPS_TREE;
    ensures resized: \result.order == order ==> Replaced(Pre, Post, n, \result) && Of(Start, \result) == Of(Start, n);
    ensures or_not: \result.order != order ==> n.order < order && SameLive(Pre, Post);
    ensures doubles: order == n.order + 1 && \old(CanAbsorb(n)) ==> \result.order == order; */
static inline node resize_node(hp_buddy *buddy, node n, int order);

/*@ requires 0 <= order <= ORDERS;
    KEEPS_TREE;
    ensures added: Added(Pre, Post, \result) && (None(\result) || \result.order == order);
    ensures none: None(\result) ==> \old(\forall integer k, i; Free(k, i) ==> k < order);
    ensures still_none: None(\result) ==> \forall integer k, i; Free(k, i) ==> k < order; */
static inline node take_node(hp_buddy *buddy, int order);

/* ---- buddy.c */

/*@ PURE;
    ensures in_range: 0 <= \result <= ORDERS;
    ensures smallest: \forall integer k; 0 <= k < \result ==> TooSmall(k, skip, size);
    ensures enough: \result < ORDERS ==> !TooSmall(\result, skip, size); */
static int order_for(size_t skip, size_t size);

/* The result lies SKIP bytes into the block g_given, or is NULL for none. */
#define SKIP (OffsetOf(\result) - Of(Start, g_given))
#define POINTS_INTO_GIVEN \
  ensures null: \result == \null <==> None(g_given); \
  ensures place: \result != \null ==> (char *)\result == g_pool + OffsetOf(\result); \
  ensures in_pool: \result != \null ==> Of(InPool, g_given); \
  ensures disjoint: \result != \null ==> BuddyDisjoint

/*@ requires BuddyWellFormed(buddy) && NoneOr(Live, n) && (None(n) || skip < Bytes(n.order));
    terminates \true;
    assigns g_given;
    ensures Is(g_given, n.order, n.index);
    POINTS_INTO_GIVEN;
    ensures skipped: \result != \null ==> SKIP == skip; */
static char *payload_in_node(const hp_buddy *buddy, node n, size_t skip);

/*@ requires BuddyLayout(buddy) && Of(Fits, n) && Holds(n.order, n.index, OffsetOf(payload));
    PURE;
    ensures \result == OffsetOf(payload) - Of(Start, n) && Of(InPool, n); */
static size_t skip_in_node(const hp_buddy *buddy, node n, const void *payload);

/*@ PURE;
    ensures \result == \min(count * size, SIZE_MAX); */
static size_t capped_product(size_t count, size_t size);

#define NO_FREE_BLOCK_HOLDS(size) (\forall integer k, i; Free(k, i) ==> Bytes(k) < (size))
#define IS_SMALLEST_FOR(n, skip, size) (!TooSmall((n).order, skip, size) && \
  \forall integer k; 0 <= k < (n).order ==> TooSmall(k, skip, size))

/*@ requires outgrown: Of(AtNode, n) && Of(Live, n) && skip < Bytes(n.order) < skip + size;
    KEEPS_TREE;
    assigns BLOCK_BYTES;
    ensures failed: None(\result) ==> SameLive(Pre, Post) && NO_FREE_BLOCK_HOLDS(size) &&
      BuddyBytesKeptBut{Pre,Post}(0, 0);
    ensures replaced: !None(\result) ==> Replaced(Pre, Post, n, \result) && IS_SMALLEST_FOR(\result, 0, size);
    ensures copied: !None(\result) ==>
      BuddyBytesCopied{Pre,Post}(Of(Start, n) + skip, Of(Start, \result), Bytes(n.order) - skip);
    ensures others_kept: !None(\result) ==> BuddyBytesKeptBut{Pre,Post}(Of(Start, \result), Of(End, \result)); */
static node move_node(hp_buddy *buddy, node n, size_t skip, size_t size);

/* What realloc promises for the live block n, whose payload is at offset `from`. */
#define REALLOCATES(n, from) \
  ensures failure_keeps_all: \result == \null ==> \
    SameLive(Pre, Post) && BuddyBytesKeptBut{Pre,Post}(0, 0); \
  ensures none_fits: \result == \null && !None(n) ==> NO_FREE_BLOCK_HOLDS(size); \
  ensures replaced: \result != \null ==> Replaced(Pre, Post, n, g_given); \
  ensures stays_or_is_copied: \result != \null && !None(n) ==> \
    (OffsetOf(\result) == (from) && BuddyBytesKeptBut{Pre,Post}(0, 0)) || \
    (SKIP == 0 && BuddyBytesCopied{Pre,Post}(from, Of(Start, g_given), Of(End, n) - (from))); \
  ensures others_kept: BuddyBytesKeptBut{Pre,Post}(Of(Start, g_given), Of(End, g_given)); \
  ensures stays_if_it_fits: !None(n) && (from) + size <= Of(End, n) ==> \
    \result != \null && OffsetOf(\result) == (from)

#define GIVES_ROOM_FOR(size) \
  POINTS_INTO_GIVEN; \
  ensures smallest_that_fits: \result != \null ==> SKIP >= 0 && IS_SMALLEST_FOR(g_given, SKIP, size)

/*@ requires BuddyAddressed && Of(InPool, n);
    requires live: Of(AtNode, n) && Of(Live, n) && skip < Bytes(n.order);
    KEEPS_TREE;
    assigns BLOCK_BYTES, g_given;
    GIVES_ROOM_FOR(size);
    REALLOCATES(n, Of(Start, n) + skip); */
static char *reallocate_node(hp_buddy *buddy, node n, size_t skip, size_t size);

/*@ requires BuddyAddressed && 0 <= aligned < ORDERS;
    KEEPS_TREE;
    assigns g_given;
    GIVES_ROOM_FOR(size);
    ensures added: Added(Pre, Post, g_given);
    ensures aligned: \result != \null ==> BuddyMultiple((uintptr_t)\result, Bytes(aligned));
    ensures none_fits: \result == \null ==> \old(\forall integer k, i; Free(k, i) ==>
      k < aligned || TooSmall(k, BuddySkip((uintptr_t)g_pool, Bytes(aligned)), size)); */
static char *take_aligned_node(hp_buddy *buddy, int aligned, size_t size);

/* ---- pool.c */

#define PADDING ((UNIT - (uintptr_t)memory % UNIT) % UNIT)
#define UNITS_THAT_FIT \
  (memory == \null || size < PADDING ? 0 : \min(MAX_UNITS, (size - PADDING) / (UNIT + 2)))

#define SETS_UP \
  requires memory: \valid(buddy) && \
    (memory != \null ==> BuddyMemory(buddy, (char *)memory, size) && BuddyFlat((char *)memory, size)); \
  terminates \true; \
  assigns *buddy, g_pool, g_units, g_orders, g_length[0 .. ORDERS]; \
  ensures no_lock: buddy->lock.acquire == \null && buddy->lock.release == \null; \
  ensures first_aligned_byte: g_units > 0 ==> g_pool == (char *)memory + PADDING

/*@ SETS_UP;
    ensures layout: BuddyLayout(buddy);
    ensures addressed: BuddyAddressed;
    ensures same_rows: \old(BuddyRows) && g_units == \old(g_units) ==>
      \forall integer k; BuddyRow(k) ==> Length(k) == \old(Length(k));
    ensures whole_pool: g_units == UNITS_THAT_FIT; */
static void lay_out_buddy(hp_buddy *buddy, char *memory, size_t size);

/*@ requires BuddyDescribed(buddy) && Of(AtNode, n) && Of(Present, n);
    terminates \true;
    decreases n.order;
    assigns \nothing;
    ensures sound: \result ==> SoundFromNode(n.order, n.index);
    ensures complete: MarksAreKnown && MarksAreDue ==> \result; */
static bool is_sound_node(const hp_buddy *buddy, node n);

/*@ requires BuddyDescribed(buddy);
    PURE;
    ensures \result <==> MarksAreKnown && MarksAreDue; */
static bool is_sound_at_every_root(const hp_buddy *buddy);

/*@ requires BuddyIntact(buddy);
    PURE;
    ensures bound: \forall integer k, i; Free(k, i) ==> FREE(k) <= \result;
    ensures reached: \result == FULL || \exists integer k, i; Free(k, i) && FREE(k) == \result; */
static int highest_mark(const hp_buddy *buddy);
