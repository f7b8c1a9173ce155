/* If the backing can align, a block is the backing's own. Otherwise it lies inside a backing block
 * that is larger by the alignment, and the byte before it holds its distance from the start:
 *
 *   start                      block
 *   | unused ...    | DISTANCE | size bytes ...          | unused ...           |
 *   |<- 1 to alignment bytes ->|                         |<- what is left over->|
 *
 * Comments that start with @ are for the prover. */
#include "backing.h"

static bool backing_can_align(const hp_backing *backing)
{
    return backing->posix_memalign != NULL || backing->memalign != NULL;
}

/* The bytes of a block for this request, or 0 if it is refused. */
static size_t aligned_admit(const hp_aligned *aligned, size_t size)
{
    if (aligned->alignment == 0 || aligned->max < HP_ALIGNED_MARGIN)
        return 0;
    /* With an alignment of 64, the margin alone would not keep the backing's size from wrapping. */
    if (size > aligned->max - HP_ALIGNED_MARGIN || size > SIZE_MAX - aligned->alignment)
        return 0;
    return size == 0 ? 1 : size;
}

/* Never 0, so that there is always a byte to keep it in. */
static size_t aligned_distance(uintptr_t start, size_t alignment)
{
    return alignment - start % alignment;
}

static uintptr_t aligned_note_distance(uintptr_t start, size_t distance)
{
    *lent_bytes(start + distance - 1, 1) = (octet)distance;
    return start + distance;
}

static size_t aligned_noted_distance(uintptr_t block)
{
    return *lent_bytes(block - 1, 1);
}

/* memmove, which a freestanding program may not have. */
static void aligned_move(uintptr_t to, uintptr_t from, size_t count)
{
    octet *target = lent_bytes(to, count);
    const octet *source = lent_bytes(from, count);
    if (to < from) {
        //@ MOVING_LOOP(0, i, count - i);
        for (size_t i = 0; i < count; i++)
            target[i] = source[i];
    } else if (to > from) {
        //@ MOVING_LOOP(i, count, i);
        for (size_t i = count; i > 0; i--)
            target[i - 1] = source[i - 1];
    }
}

static uintptr_t aligned_allocate(const hp_aligned *aligned, size_t bytes)
{
    if (backing_can_align(&aligned->backing))
        return backing_memalign(&aligned->backing, aligned->alignment, bytes);
    uintptr_t start = backing_malloc(&aligned->backing, bytes + aligned->alignment);
    if (start == 0)
        return 0;
    return aligned_note_distance(start, aligned_distance(start, aligned->alignment));
}

/* How much of a block must survive a change of its size to `bytes`. */
static size_t aligned_bytes_to_keep(const hp_aligned *aligned, uintptr_t start, size_t distance,
                                    size_t bytes)
{
    size_t room = backing_size_bound(&aligned->backing, start) - distance;
    return room < bytes ? room : bytes;
}

/* The backing keeps the contents at their old distance, which may not suit the new start. They
 * move before the new distance is noted, since its byte may lie among them. */
static uintptr_t aligned_resize_padded(const hp_aligned *aligned, uintptr_t block, size_t bytes)
{
    size_t before = aligned_noted_distance(block);
    size_t kept = aligned_bytes_to_keep(aligned, block - before, before, bytes);
    uintptr_t start =
        backing_realloc(&aligned->backing, block - before, bytes + aligned->alignment);
    if (start == 0)
        return 0;
    size_t distance = aligned_distance(start, aligned->alignment);
    //@ assert CONTENTS_AT(start + before);
    aligned_move(start + distance, start + before, kept);
    //@ assert CONTENTS_AT(start + distance);
    return aligned_note_distance(start, distance);
}

/* The backing's realloc may lose the alignment, and by then the old block is gone. So an aligned
 * spare is taken first, while the call can still fail without harm. */
static uintptr_t aligned_resize_native(const hp_aligned *aligned, uintptr_t block, size_t bytes)
{
    const hp_backing *backing = &aligned->backing;
    size_t kept = aligned_bytes_to_keep(aligned, block, 0, bytes);
    uintptr_t spare = backing_memalign(backing, aligned->alignment, bytes);
    if (spare == 0)
        return 0;
    uintptr_t resized = backing_realloc(backing, block, bytes);
    //@ assert SPARE_AND_RESIZED;
    if (resized == 0 || resized % aligned->alignment == 0) {
        backing_free(backing, spare);
        return resized;
    }
    aligned_move(spare, resized, kept);
    //@ assert CONTENTS_AT(spare);
    backing_free(backing, resized);
    return spare;
}

static uintptr_t aligned_resize(const hp_aligned *aligned, uintptr_t block, size_t size)
{
    size_t bytes = aligned_admit(aligned, size);
    if (bytes == 0)
        return 0;
    if (block == 0)
        return aligned_allocate(aligned, bytes);
    if (backing_can_align(&aligned->backing))
        return aligned_resize_native(aligned, block, bytes);
    return aligned_resize_padded(aligned, block, bytes);
}

bool hp_aligned_init(hp_aligned *aligned, const hp_backing *backing, size_t alignment)
{
    bool usable = (alignment == 16 || alignment == 32 || alignment == 64) &&
                  backing->malloc != NULL && backing->realloc != NULL && backing->free != NULL;
    //@ assert usable <==> AlignedChoice(alignment) && BackingComplete(backing);
    aligned->backing = *backing;
    aligned->alignment = usable ? alignment : 0;
    aligned->max = HP_ALIGNED_DEFAULT_MAX;
    hp_aligned_set_lock(aligned, (hp_lock){NULL, NULL, NULL});
    return usable;
}

void hp_aligned_set_lock(hp_aligned *aligned, hp_lock lock)
{
    aligned->lock = lock;
}

void hp_aligned_set_max(hp_aligned *aligned, size_t max)
{
    hp_lock_acquire(&aligned->lock);
    aligned->max = max;
    hp_lock_release(&aligned->lock);
}

void *hp_aligned_malloc(hp_aligned *aligned, size_t size)
{
    return hp_aligned_realloc(aligned, NULL, size);
}

void *hp_aligned_realloc(hp_aligned *aligned, void *block, size_t size)
{
    hp_lock_acquire(&aligned->lock);
    uintptr_t resized = aligned_resize(aligned, (uintptr_t)block, size);
    hp_lock_release(&aligned->lock);
    return (void *)resized;
}

void hp_aligned_free(hp_aligned *aligned, void *block)
{
    uintptr_t start = (uintptr_t)block;
    if (start == 0)
        return;
    hp_lock_acquire(&aligned->lock);
    if (!backing_can_align(&aligned->backing))
        start -= aligned_noted_distance(start);
    backing_free(&aligned->backing, start);
    hp_lock_release(&aligned->lock);
}
