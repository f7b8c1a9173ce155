/* The contracts of the static functions. */

#define BYTES(size) ((size) == 0 ? 1 : (size))

/*@ requires \valid_read(backing);
    terminates \true;
    assigns \nothing;
    ensures \result <==> BackingCanAlign(backing); */
static bool backing_can_align(const hp_backing *backing);

/*@ requires WellFormed(aligned);
    requires held: g_lock.is_held;
    terminates \true;
    assigns \nothing;
    ensures refuses: !AlignedAdmits(aligned, size) ==> \result == 0;
    ensures admits: AlignedAdmits(aligned, size) ==> \result == BYTES(size); */
static size_t aligned_admit(const hp_aligned *aligned, size_t size);

/*@ requires AlignedChoice(alignment);
    terminates \true;
    assigns \nothing;
    ensures one_to_alignment: 1 <= \result <= alignment;
    ensures aligned: AlignedTo(start + \result, alignment); */
static size_t aligned_distance(uintptr_t start, size_t alignment);

/*@ requires LentBlock(start) && 1 <= distance <= 64 && distance <= g_lent[start];
    terminates \true;
    assigns g_bytes[start + distance - 1];
    ensures \result == start + distance && g_bytes[\result - 1] == distance; */
static uintptr_t aligned_note_distance(uintptr_t start, size_t distance);

/*@ requires LentRange(block - 1, 1);
    terminates \true;
    assigns \nothing;
    ensures \result == g_bytes[block - 1]; */
static size_t aligned_noted_distance(uintptr_t block);

/*@ requires LentRange(to, count) && LentRange(from, count);
    terminates \true;
    assigns g_bytes[to .. to + count - 1];
    ensures moved: LentCopy{Pre,Post}(to, from, count);
    ensures rest: \forall integer a; a < to || a >= to + count ==> g_bytes[a] == \old(g_bytes[a]); */
static void aligned_move(uintptr_t to, uintptr_t from, size_t count);

/*@ requires \valid(aligned) && LentBlock(start) && distance <= g_lent[start];
    requires held: g_lock.is_held;
    terminates \true;
    assigns \nothing;
    ensures \min(bytes, g_lent[start] - distance) <= \result <= bytes; */
static size_t aligned_bytes_to_keep(const hp_aligned *aligned, uintptr_t start, size_t distance,
                                    size_t bytes);

#define START(result) AlignedStart(aligned, result)
#define OLD_START(block) \old(AlignedStart(aligned, block))
#define BACKING_SIZE(bytes) (Native(aligned) ? (bytes) : (bytes) + aligned->alignment)

/* What malloc and realloc promise. `block` is the old block or 0, and `result` the new one or 0. */
#define RESIZES(block, result, bytes, admitted) \
  assigns BACKING; \
  ensures aligned_block: result != 0 ==> AlignedBlock(aligned, result); \
  ensures large_enough: result != 0 ==> AlignedRoom(aligned, result) >= bytes; \
  ensures overlaps_nothing: result != 0 ==> \
    LentApart{Pre}(OLD_START(block), START(result), BACKING_SIZE(bytes)); \
  ensures leaks_nothing: result != 0 ==> \
    LentInstead{Pre,Post}(OLD_START(block), START(result), BACKING_SIZE(bytes)); \
  ensures contents_kept: result != 0 ==> \
    LentCopy{Pre,Post}(result, block, \min(bytes, \old(AlignedRoom(aligned, block)))); \
  ensures others_untouched: LentBytesKept{Pre,Post}(OLD_START(block)); \
  ensures failure_changes_nothing: result == 0 ==> \
    LentInstead{Pre,Post}(0, 0, 0) && LentBytesKept{Pre,Post}(0); \
  ensures refuses_above_maximum: !(admitted) ==> result == 0; \
  ensures fails_only_if_it_must: result == 0 ==> !(admitted) || g_backing_refused == BACKING_SIZE(bytes)

#define ADMITTED_BYTES \
  requires Handle(aligned) && Usable(aligned) && 0 < bytes <= SIZE_MAX - aligned->alignment; \
  requires held: g_lock.is_held; \
  terminates \true

/*@ ADMITTED_BYTES;
    RESIZES(0, \result, bytes, \true); */
static uintptr_t aligned_allocate(const hp_aligned *aligned, size_t bytes);

/*@ requires !Native(aligned) && AlignedBlock(aligned, block);
    ADMITTED_BYTES;
    RESIZES(block, \result, bytes, \true); */
static uintptr_t aligned_resize_padded(const hp_aligned *aligned, uintptr_t block, size_t bytes);

/*@ requires Native(aligned) && AlignedBlock(aligned, block);
    ADMITTED_BYTES;
    RESIZES(block, \result, bytes, \true); */
static uintptr_t aligned_resize_native(const hp_aligned *aligned, uintptr_t block, size_t bytes);

/*@ requires WellFormed(aligned) && (block == 0 || AlignedBlock(aligned, block));
    requires held: g_lock.is_held;
    terminates \true;
    RESIZES(block, \result, BYTES(size), AlignedAdmits(aligned, size)); */
static uintptr_t aligned_resize(const hp_aligned *aligned, uintptr_t block, size_t size);
