/* The calls that allocate and free. */
#include "growth.h"
#include "policies.h"

/* A header and `size` bytes, rounded up to the alignment. */
static uint32_t cells_for(size_t size)
{
    return size == 0 ? MIN_CELLS : ((uint32_t)size + CELL + HP_ALIGN - 1) / HP_ALIGN * GRAIN;
}

static block find_or_grow(hp_heap *heap, uint32_t cells)
{
    block b = find_by_policy(heap, cells);
    if (b == NO_BLOCK)
        b = find_at_top(heap, cells);
    if (b == NO_BLOCK)
        b = search_own_bin(heap, cells);
    return b;
}

static block allocate(hp_heap *heap, uint32_t cells)
{
    block b = find_or_grow(heap, cells);
    if (b != NO_BLOCK) {
        bin_remove(heap, b);
        release_tail(heap, b, cells);
    }
    return b;
}

void *hp_malloc(hp_heap *heap, size_t size)
{
    if (size > HP_MAX_REQUEST)
        return NULL;
    hp_lock_acquire(&heap->lock);
    void *payload = payload_of(heap, allocate(heap, cells_for(size)));
    hp_lock_release(&heap->lock);
    return payload;
}

void hp_free(hp_heap *heap, void *payload)
{
    if (payload == NULL)
        return;
    hp_lock_acquire(&heap->lock);
    release(heap, block_of(heap, payload));
    hp_lock_release(&heap->lock);
}

/* Needs no lock: a neighbour's call rewrites the TAG of a live block, but never its SIZE. */
size_t hp_usable_size(const hp_heap *heap, const void *payload)
{
    return payload == NULL ? 0 : (size_t)(cells_in(heap, block_of(heap, payload)) - 1) * CELL;
}

static void zero_payload(hp_heap *heap, block b)
{
    uint32_t count = cells_in(heap, b) - 1;
    cell *payload = cells_at(heap, b + 1, count);
    //@ ZERO_LOOP(b, i, count);
    for (uint32_t i = 0; i < count; i++) {
        payload[i].word[0] = 0;
        payload[i].word[1] = 0;
    }
}

/* Divides, because the product itself might wrap. */
static bool product_fits(size_t count, size_t size)
{
    return size == 0 || count <= HP_MAX_REQUEST / size;
}

void *hp_calloc(hp_heap *heap, size_t count, size_t size)
{
    if (!product_fits(count, size))
        return NULL;
    hp_lock_acquire(&heap->lock);
    block b = allocate(heap, cells_for(count * size));
    if (b != NO_BLOCK)
        zero_payload(heap, b);
    void *payload = payload_of(heap, b);
    hp_lock_release(&heap->lock);
    return payload;
}

static void copy_payload(hp_heap *heap, block to, block from)
{
    uint32_t count = cells_in(heap, from) - 1;
    const cell *original = cells_at(heap, from + 1, count);
    cell *copy = cells_at(heap, to + 1, count);
    //@ COPY_LOOP(to, from, i, count);
    for (uint32_t i = 0; i < count; i++) {
        copy[i].word[0] = original[i].word[0];
        copy[i].word[1] = original[i].word[1];
    }
}

static block relocate(hp_heap *heap, block b, uint32_t cells)
{
    block moved = allocate(heap, cells);
    if (moved != NO_BLOCK) {
        copy_payload(heap, moved, b);
        release(heap, b);
    }
    return moved;
}

/* True if b can have `cells` without moving, once the heap has grown if b is at its top. */
static bool make_room_in_place(hp_heap *heap, block b, uint32_t cells)
{
    uint32_t reach = cells_within_reach(heap, b);
    if (reach >= cells)
        return true;
    if (b + reach != heap->top || heap->resume != 0)
        return false;
    return extend_at_top(heap, b, cells);
}

static block resize(hp_heap *heap, block b, uint32_t cells)
{
    if (!make_room_in_place(heap, b, cells))
        return relocate(heap, b, cells);
    refit(heap, b, cells);
    return b;
}

void *hp_realloc(hp_heap *heap, void *payload, size_t size)
{
    if (payload == NULL)
        return hp_malloc(heap, size);
    if (size > HP_MAX_REQUEST)
        return NULL;
    hp_lock_acquire(&heap->lock);
    void *resized = payload_of(heap, resize(heap, block_of(heap, payload), cells_for(size)));
    hp_lock_release(&heap->lock);
    return resized;
}

static bool is_power_of_two(size_t number)
{
    //@ HALVING_LOOP(number);
    while (number > 1 && number % 2 == 0)
        number /= 2;
    return number == 1;
}

/* Cells to skip from b to an aligned payload: none, or enough to make a free block. */
static uint32_t cells_to_skip(const hp_heap *heap, block b, uint32_t alignment)
{
    uintptr_t address = heap->base + (uintptr_t)(b + 1) * CELL;
    uint32_t excess = (uint32_t)(address % alignment);
    uint32_t skip = excess == 0 ? 0 : (alignment - excess) / CELL;
    //@ ghost round_up(address, alignment);
    return skip == 1 ? skip + alignment / CELL : skip;
}

/* Keeps the aligned part of b, which has room for any skip, and frees both ends. */
static block carve_aligned(hp_heap *heap, block b, uint32_t alignment, uint32_t cells)
{
    block aligned = b + cells_to_skip(heap, b, alignment);
    release_head(heap, b, aligned);
    release_tail(heap, aligned, cells);
    return aligned;
}

static block allocate_aligned(hp_heap *heap, uint32_t alignment, uint32_t cells)
{
    block b = allocate(heap, cells + alignment / CELL + MIN_CELLS);
    return b == NO_BLOCK ? NO_BLOCK : carve_aligned(heap, b, alignment, cells);
}

void *hp_memalign(hp_heap *heap, size_t alignment, size_t size)
{
    if (!is_power_of_two(alignment))
        return NULL;
    //@ ghost powers_divide(alignment);
    if (alignment <= HP_ALIGN)
        return hp_malloc(heap, size);
    const size_t most = HP_MAX_REQUEST - MIN_CELLS * CELL;
    if (alignment > most || size > most - alignment)
        return NULL;
    hp_lock_acquire(&heap->lock);
    void *payload = payload_of(heap, allocate_aligned(heap, (uint32_t)alignment, cells_for(size)));
    hp_lock_release(&heap->lock);
    return payload;
}

static uint32_t trim_top(hp_heap *heap)
{
    block last = frontier(heap);
    if (last >= heap->top || heap->source_retired || !break_is_ours(heap))
        return 0;
    return give_back_block(heap, last);
}

size_t hp_trim(hp_heap *heap)
{
    hp_lock_acquire(&heap->lock);
    size_t returned = trim_top(heap);
    hp_lock_release(&heap->lock);
    return returned;
}
