/* The reference heap: boundary tags, segregated free lists, and merging at once.
 *
 * Memory is a row of 8-byte cells. Blocks follow one another from `base` up to the end marker:
 *
 *   live   | size tag | payload ...                  |
 *   free   | size tag | next previous | unused ...   |   linked into the bin for its size
 *   gap    | size tag | someone else's memory ...    |   left when the break jumps
 *   end    | FORMAT tag |                                becomes a header when the heap grows
 *
 * A tag holds the size of the block before and this block's state, so free finds both neighbours
 * and merges with them. malloc takes a block from the lowest bin that is sure to fit, found in a
 * bitmap, and frees the tail. If there is none, it asks the source for more memory at the top.
 *
 * There are no halfway states: a block that is in no bin counts as live, so the heap is well formed
 * between any two steps. Memory holds offsets and no address, so a copy of it is a heap too.
 * This file has the calls. They stand on layout.h, bins.h and blocks.h, and, to grow, on source.h
 * and growth.h. Comments that start with @ are for the prover; docs/proof.md explains them. */
#include "growth.h"

/* An empty heap, with no source and the default settings. */
static INLINED void reset(hp_heap *heap)
{
    //@ EMPTY_BINS_LOOP(heap, bin);
    for (uint32_t bin = 0; bin < HP_BINS; bin++) {
        heap->bins[bin] = NO_BLOCK;
        heap->occupied[bin / 32] = 0;
    }
    heap->base = heap->top = heap->limit = heap->resume = 0;
    heap->in_use = heap->peak = heap->failures = heap->fit = 0;
    heap->lock.acquire = heap->lock.release = NULL;
    heap->on_misuse = NULL;
    heap->grow = NULL;
    heap->choose = NULL;
    heap->source_retired = false; //@ ghost model_reset();
}

bool hp_init_buffer(hp_heap *restrict heap, void *memory, size_t size)
{
    reset(heap);
    uintptr_t start = (uintptr_t)memory;
    if (start == 0 || size < padding_at(start) + (MIN_CELLS + 1) * CELL)
        return false;
    settle_at(heap, start, size < HP_MAX_HEAP ? (byte_count)size : HP_MAX_HEAP);
    block top = highest_top(heap); //@ ghost room_is_below(top, 0);
    raise_top(heap, 0, HP_LIVE, top);
    bin_insert(heap, 0);
    return true;
}

void hp_init_source(hp_heap *heap, hp_source *source, void *context)
{
    reset(heap);
    heap->source = source;
    heap->context = context;
    heap->grow = source != NULL ? find_at_top : NULL;
}

void hp_init_sbrk(hp_heap *heap, void *(*sbrk_like)(intptr_t))
{
    hp_init_source(heap, NULL, NULL);
    heap->plain_source = sbrk_like;
    heap->grow = sbrk_like != NULL ? find_at_top : NULL;
}

/* A header and `size` bytes, rounded up to the alignment. */
static cell_count cells_for(size_t size)
{
    return size == 0 ? MIN_CELLS : ((byte_count)size + CELL + HP_ALIGN - 1) / HP_ALIGN * GRAIN;
}

static block find_or_grow(hp_heap *heap, cell_count cells)
{
    block b = NO_BLOCK;
    if (heap->choose == NULL)
        b = find_quickly(heap, cells);
    else //@ calls find_by_policy;
        b = heap->choose(heap, cells);
    if (b == NO_BLOCK && heap->grow != NULL) //@ calls find_at_top;
        b = heap->grow(heap, cells);
    return b != NO_BLOCK ? b : search_own_bin(heap, cells);
}

static RARE block take_any(hp_heap *heap, cell_count cells)
{
    block b = find_or_grow(heap, cells);
    if (b != NO_BLOCK)
        bin_remove(heap, b);
    return b;
}

/* Makes a free block of at least `cells` live. Most often it is the first of a bin. */
static INLINED block take(hp_heap *heap, cell_count cells)
{
    uint32_t bin = HAS_BITMAP && heap->choose == NULL ? bin_that_fits(heap, cells) : HP_BINS;
    if (bin >= HP_BINS)
        return take_any(heap, cells);
    block b = heap->bins[bin];
    unlink_block(heap, b, bin, NO_BLOCK);
    return b;
}

static INLINED block allocate(hp_heap *heap, cell_count cells)
{
    block b = take(heap, cells);
    if (b != NO_BLOCK)
        release_tail(heap, b, cells);
    return b;
}

/* Every allocation ends here, and is counted. */
static INLINED void *hand_out(hp_heap *heap, block b) /*@ ghost (block replaced) */
{
    if (b == NO_BLOCK) {
        heap->failures += heap->failures != UINT32_MAX;
        return NULL;
    }
    //@ ghost recount(replaced, b);
    heap->in_use += cells_in(heap, b) * CELL;
    if (heap->in_use > heap->peak)
        heap->peak = heap->in_use;
    return payload_of(heap, b);
}

void *hp_malloc(hp_heap *heap, size_t size)
{
    hp_lock_acquire(&heap->lock);
    block b = size <= HP_MAX_REQUEST ? allocate(heap, cells_for(size)) : NO_BLOCK;
    void *payload = hand_out(heap, b) /*@ ghost (NO_BLOCK) */;
    hp_lock_release(&heap->lock);
    return payload;
}

/* `pointer` may point anywhere. A live block's header says so, and the next header agrees. */
static INLINED bool is_live(const hp_heap *heap, const void *pointer)
{
    uintptr_t address = (uintptr_t)pointer;
    if (address % HP_ALIGN != 0 || address <= heap->base ||
        (address - heap->base) / CELL > heap->top)
        return false;
    block b = block_of(heap, pointer);
    return header(heap, b)->tag % CELL == HP_LIVE && next_header_agrees(heap, b);
}

void hp_free(hp_heap *heap, void *payload)
{
    if (payload == NULL)
        return;
    hp_lock_acquire(&heap->lock);
    bool live = is_live(heap, payload);
    if (live) {
        block b = block_of(heap, payload);
        heap->in_use -= cells_in(heap, b) * CELL; //@ ghost still_stored(heap);
        release(heap, b);                         //@ ghost recount(b, NO_BLOCK);
    }
    hp_lock_release(&heap->lock);
    if (!live)
        stop_misuse(heap, payload);
}

static void copy_payload(hp_heap *heap, block to, block from)
{
    cell_count count = cells_in(heap, from) - 1;
    const cell *original = cells_at(heap, from + 1, count);
    cell *copy = cells_at(heap, to + 1, count);
    //@ COPY_LOOP(to, from, i, count);
    for (cell_count i = 0; i < count; i++)
        copy[i] = original[i];
}

static block relocate(hp_heap *heap, block b, cell_count cells)
{
    block moved = allocate(heap, cells);
    if (moved != NO_BLOCK) {
        copy_payload(heap, moved, b);
        release(heap, b);
    }
    return moved;
}

static block resize(hp_heap *heap, block b, cell_count cells)
{
    if (cells_within_reach(heap, b) < cells && !extend_at_top(heap, b, cells))
        return relocate(heap, b, cells);
    refit(heap, b, cells);
    return b;
}

void *hp_realloc(hp_heap *heap, void *payload, size_t size)
{
    if (payload == NULL)
        return hp_malloc(heap, size);
    hp_lock_acquire(&heap->lock);
    bool live = is_live(heap, payload);
    void *resized = NULL;
    if (live) {
        block b = block_of(heap, payload);
        byte_count had = cells_in(heap, b) * CELL;
        block made = size <= HP_MAX_REQUEST ? resize(heap, b, cells_for(size)) : NO_BLOCK;
        //@ NOT_COUNTED_YET(heap);
        heap->in_use -= made != NO_BLOCK ? had : 0; //@ ghost still_stored(heap);
        resized = hand_out(heap, made) /*@ ghost (b) */;
    }
    hp_lock_release(&heap->lock);
    if (!live)
        stop_misuse(heap, payload);
    return resized;
}

static bool is_power_of_two(size_t number)
{
    //@ HALVING_LOOP(number);
    while (number > 1 && number % 2 == 0)
        number /= 2;
    return number == 1;
}

/* Frees what b has before an aligned payload: nothing, or enough to make a free block. */
static block release_head(hp_heap *heap, block b, byte_count alignment)
{
    uintptr_t address = (uintptr_t)payload_of(heap, b); //@ ghost round_up(address, alignment);
    byte_count excess = (byte_count)(address % alignment);
    cell_count skip = excess == 0 ? 0 : (alignment - excess) / CELL;
    if (skip == MIN_CELLS - 1) /* too little for a free block, so go on to the next aligned place */
        skip += alignment / CELL;
    block rest = b + skip; //@ SKIPPED(b, rest);
    if (rest != b) {
        split(heap, b, rest);
        release(heap, b);
    }
    return rest;
}

static block allocate_aligned(hp_heap *heap, byte_count alignment, cell_count cells)
{
    block b = allocate(heap, cells + alignment / CELL + MIN_CELLS);
    if (b != NO_BLOCK) {
        b = release_head(heap, b, alignment); //@ MADE_SO_FAR(b);
        refit(heap, b, cells);
    }
    return b;
}

void *hp_memalign(hp_heap *heap, size_t alignment, size_t size)
{
    const size_t most = HP_MAX_REQUEST - MIN_CELLS * CELL;
    bool is_valid = is_power_of_two(alignment); //@ ghost if (is_valid) powers_divide(alignment);
    if (is_valid && alignment <= HP_ALIGN)
        return hp_malloc(heap, size);
    hp_lock_acquire(&heap->lock);
    bool fits = is_valid && alignment <= most && size <= most - alignment;
    block b = fits ? allocate_aligned(heap, (byte_count)alignment, cells_for(size)) : NO_BLOCK;
    //@ NOT_COUNTED_YET(heap);
    void *payload = hand_out(heap, b) /*@ ghost (NO_BLOCK) */;
    hp_lock_release(&heap->lock);
    return payload;
}
