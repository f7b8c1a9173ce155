/* The contracts of allocator/aligned/backing.h. These six are assumed. */

/*@ requires lent: LentRange(address, count);
    terminates \true;
    assigns \result \from g_bytes, address;
    ensures \result == g_bytes + address && \valid(\result + (0 .. count - 1)); */
static inline octet *lent_bytes(uintptr_t address, size_t count);

#define CALLS_BACKING \
  requires complete: BackingComplete(backing); \
  requires held: g_lock.is_held; \
  terminates \true; \
  assigns BACKING

/* It refuses and changes nothing, or replaces the block at `but` with one at any free address. */
#define LENDS(but) \
  ensures record: g_backing_refused == (\result == 0 ? size : \old(g_backing_refused)); \
  ensures refused: \result == 0 ==> LentInstead{Pre,Post}(0, 0, 0) && LentBytesKept{Pre,Post}(0); \
  ensures lent: \result != 0 ==> LentApart{Pre}(but, \result, size) && \
    LentInstead{Pre,Post}(but, \result, size) && LentBytesKept{Pre,Post}(but)

/*@ requires not_zero: size > 0;
    CALLS_BACKING;
    LENDS(0); */
static inline uintptr_t backing_malloc(const hp_backing *backing, size_t size);

/*@ requires not_zero: size > 0;
    requires can_align: BackingCanAlign(backing) && AlignedChoice(alignment);
    CALLS_BACKING;
    LENDS(0);
    ensures aligned: AlignedTo(\result, alignment); */
static inline uintptr_t backing_memalign(const hp_backing *backing, size_t alignment, size_t size);

/*@ requires not_zero: size > 0;
    requires live: LentBlock(start);
    CALLS_BACKING;
    LENDS(start);
    ensures contents: \result != 0 ==> \forall integer a;
      \result <= a < \result + \min(size, \old(g_lent[start])) ==>
        \let from = a - \result + start; g_bytes[a] == \old(g_bytes[from]); */
static inline uintptr_t backing_realloc(const hp_backing *backing, uintptr_t start, size_t size);

/*@ requires live: LentBlock(start) && \valid_read(backing);
    requires held: g_lock.is_held;
    terminates \true;
    assigns \nothing;
    ensures bound: \result >= g_lent[start]; */
static inline size_t backing_size_bound(const hp_backing *backing, uintptr_t start);

/*@ requires live: LentBlock(start);
    CALLS_BACKING;
    ensures record: g_backing_refused == \old(g_backing_refused);
    ensures freed: LentInstead{Pre,Post}(start, 0, 0) && LentBytesKept{Pre,Post}(start); */
static inline void backing_free(const hp_backing *backing, uintptr_t start);
