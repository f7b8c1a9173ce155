/* The model of the backing allocator, and the words of the contracts. */

/*@ ghost
  octet *g_bytes;          // all memory: g_bytes[a] is the byte at address a
  size_t \ghost *g_lent;   // g_lent[s] is the size of the live backing block that starts at s, or 0
  size_t g_backing_refused;  // the size of the latest request that the backing refused
*/

#define BACKING g_bytes[0 .. UINTPTR_MAX], g_lent[0 .. UINTPTR_MAX], g_backing_refused

/* In the predicates, `but` is the start of the one backing block that a call may change, or 0. */
/*@ predicate LentRange(integer address, integer count) =
      \exists integer s; 0 < s <= address && address + count <= s + g_lent[s] <= UINTPTR_MAX;

    predicate LentBlock(integer s) = 0 < s && 0 < g_lent[s] <= UINTPTR_MAX - s;

    predicate LentBytesKept{A,B}(integer but) =
      \forall integer s, a; 0 < s <= a < s + \at(g_lent[s], A) && s != but ==>
        \at(g_bytes[a], B) == \at(g_bytes[a], A);

    // The block at `but` is gone, one of `size` bytes is at `start`, and no other came or went.
    predicate LentInstead{A,B}(integer but, integer start, integer size) =
      \forall integer s; 0 < s ==>
        \at(g_lent[s], B) == (s == start ? size : s == but ? 0 : \at(g_lent[s], A));

    predicate LentApart(integer but, integer start, integer size) =
      0 < start <= UINTPTR_MAX - size &&
      \forall integer s; 0 < s && s != but && g_lent[s] > 0 ==>
        s + g_lent[s] <= start || start + size <= s;

    // It steers the provers, as Focus does in the heap: LentCopy opens only where it is written.
    predicate LentOffset(integer k) = 0 <= k < SIZE_MAX;

    predicate LentCopy{A,B}(integer to, integer from, integer count) =
      \forall integer k; LentOffset(k) && k < count ==>
        \at(g_bytes[to + k], B) == \at(g_bytes[from + k], A);

    predicate BackingComplete(hp_backing *backing) = \valid_read(backing) &&
      backing->malloc != \null && backing->realloc != \null && backing->free != \null;

    predicate AlignedChoice(integer alignment) = alignment == 16 || alignment == 32 || alignment == 64;

    predicate AlignedTo(integer address, integer alignment) =
      (alignment == 16 && address % 16 == 0) || (alignment == 32 && address % 32 == 0) ||
      (alignment == 64 && address % 64 == 0);
*/

#define BackingCanAlign(backing) ((backing)->posix_memalign != \null || (backing)->memalign != \null)
#define Native(aligned) BackingCanAlign(&(aligned)->backing)
#define Handle(aligned) (\valid(aligned) && \base_addr(aligned) != \base_addr(g_lent)) /* no ghost */
#define Usable(aligned) (AlignedChoice((aligned)->alignment) && BackingComplete(&(aligned)->backing))
#define WellFormed(aligned) (Handle(aligned) && ((aligned)->alignment == 0 || Usable(aligned)))

/*@ // Where the backing block of a block starts. 0 for NULL.
    logic integer AlignedStart(hp_aligned *aligned, integer block) =
      block == 0 || Native(aligned) ? block : block - g_bytes[block - 1];

    // The bytes from a block to the end of its backing block.
    logic integer AlignedRoom(hp_aligned *aligned, integer block) =
      block == 0 ? 0 : AlignedStart(aligned, block) + g_lent[AlignedStart(aligned, block)] - block;

    predicate AlignedBlock(hp_aligned *aligned, integer block) = \let start = AlignedStart(aligned, block);
      Usable(aligned) && AlignedTo(block, aligned->alignment) && LentBlock(start) &&
      (Native(aligned) || 1 <= block - start <= aligned->alignment) && block < start + g_lent[start];

    predicate AlignedAdmits(hp_aligned *aligned, integer size) = aligned->alignment != 0 &&
      size <= aligned->max - HP_ALIGNED_MARGIN && size + aligned->alignment <= SIZE_MAX;
*/
