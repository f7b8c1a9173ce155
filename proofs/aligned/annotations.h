/* What the short //@ comments in allocator/aligned/ stand for. */

/* The bytes from `first` up to `last` have been moved, and no others have changed. */
#define MOVING_LOOP(first, last, left) \
  loop invariant range: 0 <= i <= count; \
  loop invariant moved: \forall integer a; to + (first) <= a < to + (last) ==> \
    g_bytes[a] == \at(g_bytes[a - to + from], Pre); \
  loop invariant rest: \forall integer a; a < to + (first) || a >= to + (last) ==> \
    g_bytes[a] == \at(g_bytes[a], Pre); \
  loop assigns i, g_bytes[to .. to + count - 1]; \
  loop variant left

/* Steps on the way through a realloc. */
#define CONTENTS_AT(address) \
  LentCopy{Pre,Here}(address, block, \min(bytes, \at(AlignedRoom(aligned, block), Pre)))

#define SPARE_AND_RESIZED g_lent[spare] == bytes && (resized != 0 ==> \
  g_lent[resized] == bytes && CONTENTS_AT(resized) && \
  (resized % aligned->alignment == 0 ==> AlignedTo(resized, aligned->alignment)))
