/* Reopening a heap's memory at another address. First the headers are checked and nothing is
 * written. Then an empty heap grows over the image, block by block, which rebuilds the bins. */
#include "growth.h"
#include "validate.h"

#include <heapproof/image.h>

hp_image hp_image_of(const hp_heap *heap)
{
    hp_image image = {NULL, 0};
    if (heap->limit != 0) {
        image.start = (void *)heap->base;
        image.size = (size_t)(heap->top + 1) * CELL;
    }
    //@ CASTS_KEEP_ADDRESSES;
    return image;
}

/* Lets the heap read the image, though not yet as a heap. */
static void look_at(hp_heap *heap, uintptr_t start, byte_count bytes)
{
    byte_count padding = padding_at(start);
    heap->base = start + padding;
    heap->limit = bytes - padding;
    heap->top = heap->limit / CELL - 1;
    //@ ghost MODEL_SETTLE(heap); g_untrusted = 1;
}

/* In a healthy image, that is the end marker. */
static block end_of_sound_blocks(const hp_heap *heap)
{
    block b = 0;
    //@ SOUND_BLOCKS_LOOP(heap, b);
    while (block_is_sound(heap, b))
        b += header(heap, b)->size / CELL;
    return b;
}

static hp_verdict judge_ends(const hp_heap *heap, block marker)
{
    if (header(heap, 0)->tag / CELL != 0 || header(heap, marker)->tag % CELL != HP_END)
        return HP_DAMAGED;
    return header(heap, marker)->size == FORMAT ? HP_REOPENED : HP_OTHER_FORMAT;
}

/* Turns the end marker back into the block that it has overwritten. */
static void restore_block(hp_heap *heap, uint32_t state, block after)
{
    block b = heap->top;
    raise_top(heap, b, state == HP_GAP ? HP_GAP : HP_LIVE, after);
    if (state == HP_FREE)
        bin_insert(heap, b);
}

static void restore_blocks(hp_heap *heap, uintptr_t start, byte_count bytes, block marker,
                           hp_source *source, void *context)
{
    const cell *first = header(heap, 0);
    byte_count size = first->size;
    uint32_t tag = first->tag;
    hp_init_source(heap, source, context);
    settle_at(heap, start, bytes); //@ ghost g_ever_jumped = 1;
    //@ RESTORE_LOOP(heap, marker, size, tag);
    while (heap->top != marker) {
        uint32_t state = tag % CELL;
        block after = heap->top + size / CELL;
        //@ SOUND_STEP(heap, after, marker);
        //@ ghost stays_on_the_grain(g_top, size);
        const cell *next = header(heap, after);
        size = next->size;
        tag = next->tag;
        restore_block(heap, state, after);
    }
}

/* What lies beyond the image becomes free memory, or is given up if it is one stray cell. */
static void use_the_rest(hp_heap *heap)
{
    if (shortfall(heap, frontier(heap), MIN_CELLS) != 0 && highest_top(heap) != heap->top) {
        heap->limit = (heap->top + 1) * CELL; //@ ghost MODEL_EXTENT(heap);
    }
    use_granted(heap);
}

static void count_live_bytes(hp_heap *heap)
{
    byte_count bytes = 0;
    //@ LIVE_BYTES_LOOP(b, bytes);
    for (block b = 0; b < heap->top; b = block_after(heap, b)) {
        //@ ghost tally_one_block(b, HP_LIVE);
        if (state_of(heap, b) == HP_LIVE)
            bytes += cells_in(heap, b) * CELL;
    }
    heap->in_use = heap->peak = bytes; //@ ghost recount(NO_BLOCK, NO_BLOCK); totals_are_sums();
}

static hp_verdict open_image(hp_heap *heap, uintptr_t start, byte_count bytes, hp_source *source,
                             void *context)
{
    look_at(heap, start, bytes);
    block marker = end_of_sound_blocks(heap);
    hp_verdict verdict = judge_ends(heap, marker);
    if (verdict == HP_REOPENED) {
        restore_blocks(heap, start, bytes, marker, source, context);
        use_the_rest(heap);
        count_live_bytes(heap);
    }
    return verdict;
}

hp_verdict hp_reopen(hp_heap *heap, void *memory, size_t size, hp_source *source, void *context,
                     hp_lock lock)
{
    uintptr_t start = (uintptr_t)memory;
    hp_verdict verdict = HP_DAMAGED;
    if (start != 0 && size >= padding_at(start) + CELL)
        verdict = open_image(heap, start, size < HP_MAX_HEAP ? (byte_count)size : HP_MAX_HEAP,
                             source, context);
    if (verdict != HP_REOPENED)
        hp_init_source(heap, NULL, NULL);
    hp_set_lock(heap, lock);
    return verdict;
}
