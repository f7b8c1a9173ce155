/* The heap's sources are included so that its calls inline. A heap is changed only by its public
 * calls, and by its steps `split` and `merge` on live blocks. Its accessors are used to look. All
 * of that happens under the lock. */
#include "region.h"

#include "../heap/heap.c" /* NOLINT(bugprone-suspicious-include) */
#include "../heap/trim.c" /* NOLINT(bugprone-suspicious-include) */

#ifdef DROPIN_IS_FUZZED /* with sanitizers, each copy takes seconds to compile */
#define INLINES_THE_HEAP
#else
#define INLINES_THE_HEAP __attribute__((flatten))
#endif

/* The bytes of requests that pay for one step of a search; see finds_free_block. */
enum { USEFUL_STEP = 512, VAIN_STEP = 4096 };
enum { CACHE_LINE = 64, MOST_PREFETCHED = 256 };

_Static_assert(HEADER_BYTES == CELL && offsetof(cell, size) == 0, "region_block_size reads it");

struct region *region_create(enum kind kind)
{
    struct space space;
    if (!space_open(&space, kind, sizeof(struct region)))
        return NULL;
    struct region *region = (struct region *)space.start;
    *region = (struct region){UNLOCKED, space, .idle.allowance = tuning.first_allowance};
    hp_init_source(&region->heap, space_move_break, &region->space);
    return region;
}

void region_abandon_heap(struct region *region)
{
    struct space *space = &region->space;
    region->abandoned_end = space->brk = space->mapped_end;
    region->inbox = (struct inbox){0};
    region->idle.live = space_extent(space);
    region->idle.bytes = region->idle.in_inbox = 0;
    idle_update_totals(&region->idle);
    hp_init_source(&region->heap, space_move_break, space);
}

static bool is_abandoned(const struct region *region, const void *payload)
{
    return !LIKELY((uintptr_t)payload >= region->abandoned_end);
}

static size_t bytes_in(const hp_heap *heap, block b)
{
    return (size_t)cells_in(heap, b) * CELL;
}

static size_t free_bytes_in(const hp_heap *heap, block b)
{
    return state_of(heap, b) == HP_FREE ? bytes_in(heap, b) : 0;
}

static void give(struct region *region, void *payload)
{
    if (is_abandoned(region, payload))
        return;
    hp_heap *heap = &region->heap;
    block b = block_of(heap, payload);
    idle_count_freed(&region->idle, free_bytes_in(heap, block_before(heap, b)), bytes_in(heap, b),
                     free_bytes_in(heap, block_after(heap, b)));
    hp_free(heap, payload);
}

OUT_OF_LINE static void empty_inbox(struct region *region)
{
    struct inbox *inbox = &region->inbox;
    for (size_t size_class = FIRST_CLASS; region->idle.in_inbox > 0; size_class++) {
        region->idle.in_inbox -= inbox->counts[size_class] * size_class * HP_ALIGN;
        for (; inbox->counts[size_class] > 0; inbox->counts[size_class]--) {
            struct spare *spare = inbox->lists[size_class];
            inbox->lists[size_class] = spare->next;
            give(region, spare);
        }
    }
}

/* Once more comes back than was fetched, the program is shrinking, and spares would pin pages. */
static bool put_in_inbox(struct region *region, struct spare *spare, size_t size_class)
{
    struct inbox *inbox = &region->inbox;
    if (inbox->capacity < size_class * HP_ALIGN) {
        empty_inbox(region);
        return false;
    }
    inbox->capacity -= size_class * HP_ALIGN;
    region->idle.in_inbox += size_class * HP_ALIGN;
    inbox->counts[size_class]++;
    spare->next = inbox->lists[size_class];
    inbox->lists[size_class] = spare;
    return true;
}

static void keep_at_most(struct region *region, size_t idle_bytes)
{
    if (idle_exceeds(&region->idle, &region->space, idle_bytes))
        idle_give_back(&region->idle, &region->heap, &region->space, tuning.least_hole);
    idle_update_totals(&region->idle);
}

static void unlock_after_freeing(struct region *region)
{
    keep_at_most(region, region->idle.allowance);
    unlock(&region->lock);
}

INLINES_THE_HEAP void region_give(void *payload)
{
    struct region *region = region_of(payload);
    lock(&region->lock);
    unmark(COARSE, payload);
    give(region, payload);
    unlock_after_freeing(region);
}

static bool adjoin(const void *lower, const void *upper)
{
    return (const char *)lower + region_block_size(lower) == upper;
}

/* Blocks that were cut together are often freed in order, and then go back to the heap as one.
 * Returns the rest of the list. */
static struct spare *give_adjoining(struct region *region, struct spare *joined)
{
    hp_heap *heap = &region->heap;
    struct spare *spare = joined->next;
    if (is_abandoned(region, joined))
        return spare;
    for (; spare != NULL; spare = spare->next) {
        if (adjoin(joined, spare)) {
            merge(heap, block_of(heap, joined), block_of(heap, spare));
        } else if (adjoin(spare, joined)) {
            merge(heap, block_of(heap, spare), block_of(heap, joined));
            joined = spare;
        } else {
            break;
        }
    }
    give(region, joined);
    return spare;
}

/* Freeing reads the headers on both sides of a block. Asked for together, the waits overlap. */
static void prefetch_neighbours(const struct spare *spare)
{
    for (size_t count = 0; spare != NULL && count < MOST_PREFETCHED; count++, spare = spare->next) {
        __builtin_prefetch((const char *)spare - CACHE_LINE, 1);
        __builtin_prefetch((const char *)spare + region_usable_size(spare), 1);
    }
}

INLINES_THE_HEAP void region_give_lists(struct spare **lists, size_t first, size_t end,
                                        const struct region *home)
{
    struct region *locked = NULL;
    for (size_t list = first; list < end; list++) {
        prefetch_neighbours(lists[list]);
        for (struct spare *spare = lists[list], *next; spare != NULL; spare = next) {
            struct region *region = region_of(spare);
            if (locked == NULL || region != locked) {
                if (locked != NULL)
                    unlock_after_freeing(locked);
                locked = region;
                lock(&locked->lock);
            }
            next = spare->next;
            if (region == home || !is_small(list) || !put_in_inbox(region, spare, list))
                next = give_adjoining(region, spare);
        }
        lists[list] = NULL;
    }
    if (locked != NULL)
        unlock_after_freeing(locked);
}

bool region_trim(struct region *region)
{
    lock(&region->lock);
    empty_inbox(region);
    bool released = idle_give_back(&region->idle, &region->heap, &region->space, page_size());
    unlock(&region->lock);
    return released;
}

static void close_inbox(struct region *region)
{
    empty_inbox(region);
    region->inbox.capacity = 0;
}

void region_vacate(struct region *region)
{
    lock(&region->lock);
    close_inbox(region);
    unlock_after_freeing(region);
}

/* Threads that use both kinds in turn would otherwise take each other's pages for ever. */
void region_yield(struct region *region, size_t needed)
{
    lock(&region->lock);
    region->needed_elsewhere += needed;
    if (region->needed_elsewhere > idle_kept(&region->idle) / 4) {
        region->needed_elsewhere = 0;
        close_inbox(region);
        keep_at_most(region, tuning.least_idle);
    }
    unlock(&region->lock);
}

static void give_up_allowance(struct region *region)
{
    close_inbox(region);
    keep_at_most(region, tuning.least_hole);
    region->idle.allowance = tuning.least_idle;
}

void region_shed_surplus(struct region *region)
{
    lock(&region->lock);
    if (idle_surplus(&region->idle) > 0)
        give_up_allowance(region);
    unlock(&region->lock);
}

void region_review(struct region *region)
{
    struct idle *idle = &region->idle;
    lock(&region->lock);
    if (idle->taken < idle_kept(idle) / 2) {
        give_up_allowance(region);
        idle_expire(idle);
    }
    idle->taken = 0;
    unlock(&region->lock);
}

/* hp_statistics would visit the live blocks too, of which there may be millions. */
struct usage region_usage(struct region *region)
{
    const hp_heap *heap = &region->heap;
    lock(&region->lock);
    struct usage usage = {region->space.mapped_end - region->space.start, region->idle.live,
                          region->idle.in_inbox, 0, 0};
    for (uint32_t bin = 0; bin < HP_BINS; bin++) {
        for (block b = heap->bins[bin]; b != NO_BLOCK; b = next_in_bin(heap, b)) {
            usage.free_blocks++;
            usage.free_at_top += block_after(heap, b) == heap->top ? bytes_in(heap, b) : 0;
        }
    }
    unlock(&region->lock);
    return usage;
}

/* A busy heap always has some free blocks, which blocks of the other kind would keep from merging. */
size_t region_lendable(struct region *region, enum kind kind)
{
    lock(&region->lock);
    size_t extent = space_extent(&region->space), unused = extent - region->idle.live;
    unlock(&region->lock);
    size_t usual = kind == region->space.kind ? 0 : extent / 5;
    return unused > usual + 2 * tuning.least_idle ? unused : 0;
}

/* The bytes of the free block that hp_malloc would cut, or 0. Told how the heap is set up, the
 * compiler shares this search with the hp_malloc that follows. */
static size_t free_block_for(const hp_heap *heap, size_t size)
{
    if (heap->choose != NULL || heap->lock.acquire != NULL || size - 1 >= HP_MAX_REQUEST)
        __builtin_unreachable();
    block b = find_quickly(heap, cells_for(size));
    return b == NO_BLOCK ? 0 : bytes_in(heap, b);
}

static size_t cut_from_hole(size_t free_bytes, size_t cut)
{
    return bytes_if_hole(free_bytes) - bytes_if_hole(free_bytes - cut);
}

INLINES_THE_HEAP void *region_take_medium(struct region *region, size_t size)
{
    void *payload = NULL;
    lock(&region->lock);
    size_t found = idle_has_regrown(&region->idle) ? 0 : free_block_for(&region->heap, size);
    if (found > 0) {
        payload = hp_malloc(&region->heap, size);
        size_t bytes = region_block_size(payload);
        mark_held(COARSE, payload, UNCACHED);
        idle_count_taken(&region->idle, bytes, cut_from_hole(found, bytes));
    }
    unlock(&region->lock);
    return payload;
}

static size_t take_from_inbox(struct region *region, size_t size_class, struct spare **list)
{
    struct inbox *inbox = &region->inbox;
    size_t count = inbox->counts[size_class];
    *list = inbox->lists[size_class];
    inbox->lists[size_class] = NULL;
    inbox->counts[size_class] = 0;
    region->idle.in_inbox -= count * size_class * HP_ALIGN;
    region->idle.taken += count * size_class * HP_ALIGN;
    idle_update_totals(&region->idle);
    return count;
}

/* Cuts a live block into `count` spares, and returns the end of their list. */
static struct spare **cut_into_spares(hp_heap *heap, void *payload, size_t count, size_t bytes,
                                      struct spare **list)
{
    cell_count cells = (cell_count)(bytes / CELL);
    for (block b = block_of(heap, payload); count > 0; count--, b += cells) {
        if (count > 1)
            split(heap, b, b + cells);
        *list = payload_of(heap, b);
        list = &(*list)->next;
    }
    return list;
}

/* One call of the heap takes as many spares as the free block has room for. */
static size_t take_from_heap(struct region *region, size_t size_class, size_t most,
                             struct spare **list)
{
    hp_heap *heap = &region->heap;
    size_t bytes = size_class * HP_ALIGN, count = 0, from_holes = 0;
    most = idle_has_regrown(&region->idle) ? 0 : most;
    space_admit_small(&region->space);
    for (size_t found; count < most && (found = free_block_for(heap, usable_in(size_class))) > 0;) {
        size_t more = smaller(most - count, found / bytes);
        void *payload = hp_malloc(heap, more * bytes - HEADER_BYTES);
        list = cut_into_spares(heap, payload, more, bytes, list);
        from_holes += cut_from_hole(found, more * bytes);
        count += more;
    }
    *list = NULL;
    idle_count_taken(&region->idle, count * bytes, from_holes);
    return count;
}

INLINES_THE_HEAP size_t region_lend_spares(struct region *region, size_t size_class, size_t wanted,
                                           struct spare **list)
{
    lock(&region->lock);
    size_t count = take_from_heap(region, size_class, wanted, list);
    unlock(&region->lock);
    return count;
}

INLINES_THE_HEAP size_t region_take_spares(struct region *region, size_t size_class, size_t wanted,
                                           struct spare **list)
{
    struct inbox *inbox = &region->inbox;
    lock(&region->lock);
    size_t count = inbox->counts[size_class] > 0 ? take_from_inbox(region, size_class, list)
                                                 : take_from_heap(region, size_class, wanted, list);
    inbox->capacity = smaller(inbox->capacity + count * size_class * HP_ALIGN,
                              larger(region->idle.allowance, tuning.most_cache / 4));
    unlock(&region->lock);
    return count;
}

/* The heap tries only the first block of a size's own bin, and one that is too small hides those
 * behind it. Taking all out and freeing the large enough ones last puts them in front. */
static void put_fitting_blocks_first(hp_heap *heap, uint32_t bin, size_t size)
{
    struct spare *lists[2] = {NULL, NULL};
    while (heap->bins[bin] != NO_BLOCK) {
        size_t usable = bytes_in(heap, heap->bins[bin]) - HEADER_BYTES;
        struct spare *spare = hp_malloc(heap, usable);
        spare->next = lists[usable >= size];
        lists[usable >= size] = spare;
    }
    for (size_t list = 0; list < 2; list++) {
        for (struct spare *spare = lists[list], *next; spare != NULL; spare = next) {
            next = spare->next;
            hp_free(heap, spare);
        }
    }
}

/* A search costs a step for each block of the bin. The requests that would make the heap grow pay
 * that off before the next, so searching takes less time than faulting their pages in. */
static bool finds_free_block(struct region *region, size_t size)
{
    hp_heap *heap = &region->heap;
    if (free_block_for(heap, size) > 0)
        return true;
    region->search_debt -= smaller(region->search_debt, larger(size, HP_PIECE));
    if (region->search_debt > 0)
        return false;
    uint32_t bin = bin_for(cells_for(size));
    size_t steps = 0;
    bool has_fit = false;
    for (block b = heap->bins[bin]; b != NO_BLOCK; b = next_in_bin(heap, b), steps++)
        has_fit |= cells_in(heap, b) >= cells_for(size);
    region->search_debt = steps * (has_fit ? USEFUL_STEP : VAIN_STEP);
    if (has_fit)
        put_fitting_blocks_first(heap, bin, size);
    return has_fit;
}

/* For bytes that were cut from a free block, which the heap may have grown to make. */
static void count_cut(struct region *region, size_t before, size_t cut, size_t after, size_t growth)
{
    size_t whole = before + cut + after;
    size_t had = bytes_if_hole(whole - smaller(whole, growth)) + growth;
    idle_count_taken(&region->idle, cut,
                     had - smaller(had, bytes_if_hole(before) + bytes_if_hole(after)));
}

/* The heap asks for a whole piece before it asks for just what it lacks. So where the region cannot
 * grow, each small block from its last mapped bytes would cost system calls that fail. */
static void take_up_mapped_bytes(struct region *region)
{
    size_t rest = region->space.mapped_end - region->space.brk;
    if (rest >= HP_ALIGN)
        hp_free(&region->heap, hp_malloc(&region->heap, round_down(rest, HP_ALIGN) - HEADER_BYTES));
}

void region_take(struct region *region, struct order *order)
{
    struct space *space = &region->space;
    hp_heap *heap = &region->heap;
    size_t size = larger(order->size, grain_of(order->kind) - HEADER_BYTES);
    size_t padding = order->alignment > HP_ALIGN ? order->alignment + HP_ALIGN : 0;
    lock(&region->lock);
    if (region->idle.in_inbox > tolerated_spares(space_extent(space)))
        empty_inbox(region);
    uintptr_t old_end = space->mapped_end, old_break = space->brk;
    space->shortage = DONE;
    if (finds_free_block(region, size + padding) || order->may_grow)
        order->payload = hp_memalign(heap, order->alignment, size);
    order->refused |= space->shortage == NO_MEMORY;
    if (order->payload != NULL) {
        block b = block_of(heap, order->payload);
        if (space->shortage != DONE)
            take_up_mapped_bytes(region);
        if (order->kind == FINE)
            space_admit_small(space);
        mark_held(order->kind, order->payload, class_for(size));
        count_cut(region, free_bytes_in(heap, block_before(heap, b)), bytes_in(heap, b),
                  free_bytes_in(heap, block_after(heap, b)), space->brk - old_break);
        order->fresh = space->mapped_end != old_end ? old_end : 0;
        order->growth = space->mapped_end - old_end;
        if (idle_has_regrown(&region->idle))
            order->growth = larger(order->growth, idle_raise_allowance(&region->idle));
        order->extent = space_extent(space);
    }
    unlock(&region->lock);
}

/* Where the heap would copy, it does so by the word and under the lock. So it gets only blocks that
 * should stay, although one at the top moves after all if the heap cannot grow. */
void *region_resize(void *payload, size_t size)
{
    struct region *region = region_of(payload);
    hp_heap *heap = &region->heap;
    void *resized = NULL;
    if (is_abandoned(region, payload))
        return NULL;
    lock(&region->lock);
    block b = block_of(heap, payload);
    size_t had = bytes_in(heap, b), reach = cells_within_reach(heap, b);
    uintptr_t old_break = region->space.brk;
    if (size + HEADER_BYTES <= reach * CELL || b + reach == heap->top)
        resized = hp_realloc(heap, payload, size);
    if (resized != NULL) {
        unmark(COARSE, payload);
        mark_held(COARSE, resized, UNCACHED);
        b = block_of(heap, resized);
        size_t has = bytes_in(heap, b);
        if (has < had)
            idle_count_freed(&region->idle, 0, had - has, reach * CELL - had);
        else
            count_cut(region, 0, has - had, free_bytes_in(heap, block_after(heap, b)),
                      region->space.brk - old_break);
    }
    unlock_after_freeing(region);
    return resized;
}
