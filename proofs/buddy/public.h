/* What the calls of <heapproof/buddy.h> promise. model.h and contracts.h define the words.
 * A call that assigns only TREE leaves every byte of every block as it was. */

#define READS_POOL requires well_formed: BuddyWellFormed(buddy); USES_LOCK
#define CHANGES_POOL READS_POOL; assigns TREE; ensures well_formed: BuddyWellFormed(buddy)

#define ALLOCATES(size) \
  CHANGES_POOL; \
  assigns g_given; \
  GIVES_ROOM_FOR(size); \
  ensures valid: \result != \null ==> \valid((char *)\result + (0 .. Bytes(g_given.order) - SKIP - 1))

#define ALLOCATES_WHOLE_BLOCK(size) \
  ALLOCATES(size); \
  ensures added: Added(Pre, Post, g_given); \
  ensures aligned: \result != \null ==> SKIP == 0 && (uintptr_t)\result % UNIT == 0; \
  ensures none_fits: \result == \null ==> \old(NO_FREE_BLOCK_HOLDS(size))

/*@ ALLOCATES_WHOLE_BLOCK(size); */
void *hp_buddy_malloc(hp_buddy *buddy, size_t size);

/*@ ALLOCATES_WHOLE_BLOCK(count * size);
    assigns BLOCK_BYTES;
    ensures zeroed: \result != \null ==> \forall integer a; 0 <= a < count * size ==> ((char *)\result)[a] == 0;
    ensures others_kept: \result == \null ? BuddyBytesKeptBut{Pre,Post}(0, 0) :
      BuddyBytesKeptBut{Pre,Post}(Of(Start, g_given), Of(End, g_given)); */
void *hp_buddy_calloc(hp_buddy *buddy, size_t count, size_t size);

#define IS_SMALL_POWER(x) (x == 1 || x == 2 || x == 4 || x == 8)

/*@ ALLOCATES(size);
    ensures added: Added(Pre, Post, g_given);
    ensures aligned: \result != \null ==> BuddyMultiple((uintptr_t)\result, \max(alignment, UNIT));
    ensures power_of_two: \result != \null ==>
      IS_SMALL_POWER(alignment) || \exists integer j; 0 <= j < ORDERS && alignment == Bytes(j);
    ensures none_fits: \result == \null ==> \old(\forall integer k, i, j; Free(k, i) && 0 <= j <= k &&
      (alignment == Bytes(j) || (j == 0 && IS_SMALL_POWER(alignment))) ==>
      TooSmall(k, BuddySkip((uintptr_t)g_pool, Bytes(j)), size)); */
void *hp_buddy_memalign(hp_buddy *buddy, size_t alignment, size_t size);

/*@ ALLOCATES(size);
    assigns BLOCK_BYTES, g_taken;
    ensures taken: \let n = g_taken; payload == \null ? None(n) : \old(IsLiveBlockAt(n, payload));
    ensures stray: payload != \null && None(g_taken) ==> \result == \null;
    ensures as_malloc: payload == \null && \result == \null ==> \old(NO_FREE_BLOCK_HOLDS(size));
    REALLOCATES(g_taken, OffsetOf(payload));
    ensures aligned: \result != \null && (uintptr_t)payload % UNIT == 0 ==> (uintptr_t)\result % UNIT == 0; */
void *hp_buddy_realloc(hp_buddy *buddy, void *payload, size_t size);

/*@ CHANGES_POOL;
    ensures removed: \forall integer k, i; Live(k, i) <==> \old(Live(k, i) && !Holds(k, i, OffsetOf(payload)));
    ensures merged: BuddyMerged;
    ensures as_new: (\forall integer k, i; !Live(k, i)) ==> BuddyAsNew; */
void hp_buddy_free(hp_buddy *buddy, void *payload);

/*@ READS_POOL;
    ensures live: \forall integer k, i; Live(k, i) && Holds(k, i, OffsetOf(payload)) ==>
      \result == End(k, i) - OffsetOf(payload);
    ensures stray: (\forall integer k, i; Live(k, i) ==> !Holds(k, i, OffsetOf(payload))) ==> \result == 0; */
size_t hp_buddy_usable_size(const hp_buddy *buddy, const void *payload);

/*@ READS_POOL;
    ensures bound: \forall integer k, i; Free(k, i) ==> Bytes(k) <= \result;
    ensures reached: \result == 0 || \exists integer k, i; Free(k, i) && Bytes(k) == \result; */
size_t hp_buddy_largest_free(const hp_buddy *buddy);

/* So the blocks leave no byte of the pool out. */
/*@ READS_POOL;
    ensures past_the_end: offset >= BLOCKS_END ==> \result.offset == BLOCKS_END && \result.size == 0 && !\result.live;
    ensures block: offset < BLOCKS_END ==> \exists integer k, i; Block(k, i) && Holds(k, i, offset) &&
      \result.offset == Start(k, i) && \result.size == Bytes(k) && (\result.live <==> Live(k, i)); */
hp_buddy_block hp_buddy_block_at(const hp_buddy *buddy, size_t offset);

/*@ requires any_bytes: BuddyDescribed(buddy);
    USES_LOCK;
    ensures exact: \result <==> BuddyIntact(buddy); */
bool hp_buddy_check(const hp_buddy *buddy);

/*@ SETS_UP;
    assigns g_tree, ((char *)memory)[0 .. size - 1];
    ensures well_formed: BuddyWellFormed(buddy);
    ensures whole_pool: g_units == UNITS_THAT_FIT;
    ensures as_new: BuddyAsNew;
    ensures writes_only_the_tree: \forall integer a; 0 <= a < size && !(BLOCKS_END <= a - PADDING < POOL_END) ==>
      ((char *)memory)[a] == \old(((char *)memory)[a]);
    ensures iff_a_block_fits: \result <==> g_units > 0; */
bool hp_buddy_init(hp_buddy *buddy, void *memory, size_t size);

/* The pool is not among what it assigns, so the tree is the one that was stored there. */
/*@ SETS_UP;
    assigns g_tree;
    ensures well_formed: BuddyWellFormed(buddy);
    ensures all_or_nothing: \result ? g_units == UNITS_THAT_FIT > 0 : g_units == 0;
    ensures carries_on: \old(BuddyTree && g_units == UNITS_THAT_FIT > 0 && \forall integer k, i;
      AtNode(k, i) && Present(k, i) ==> ((char *)memory + PADDING)[BLOCKS_END + Length(k) + i] == g_mark[k][i]) ==>
      \result && SameMarks(Pre, Post); */
bool hp_buddy_attach(hp_buddy *buddy, void *memory, size_t size);

/*@ requires well_formed: BuddyWellFormed(buddy);
    terminates \true;
    assigns buddy->lock;
    ensures well_formed: BuddyWellFormed(buddy);
    ensures set: buddy->lock == lock; */
void hp_buddy_set_lock(hp_buddy *buddy, hp_lock lock);
