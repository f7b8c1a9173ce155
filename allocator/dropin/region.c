/* The heap's sources are included so that its calls inline. Only its public calls change a heap;
 * its accessors are used to look, and only under the lock. */
#include "region.h"

#include "../heap/heap.c" /* NOLINT(bugprone-suspicious-include) */
#include "../heap/trim.c" /* NOLINT(bugprone-suspicious-include) */

#ifdef DROPIN_IS_FUZZED /* with sanitizers, each copy takes seconds to compile */
#define INLINES_THE_HEAP
#else
#define INLINES_THE_HEAP __attribute__((flatten))
#endif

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
    if (inbox->welcome < size_class * HP_ALIGN) {
        empty_inbox(region);
        return false;
    }
    inbox->welcome -= size_class * HP_ALIGN;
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
    unmark(region->space.kind, payload);
    give(region, payload);
    unlock_after_freeing(region);
}

INLINES_THE_HEAP void region_give_lists(struct spare **lists, size_t first, size_t end,
                                        const struct region *home)
{
    struct region *locked = NULL;
    for (size_t list = first; list < end; list++) {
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
                give(region, spare);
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
    region->inbox.welcome = 0;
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

/* Told how the heap is set up, the compiler shares this search with the hp_malloc that follows. */
static bool has_free_block(const hp_heap *heap, size_t size)
{
    if (heap->choose != NULL || heap->lock.acquire != NULL || size - 1 >= HP_MAX_REQUEST)
        __builtin_unreachable();
    return find_quickly(heap, cells_for(size)) != NO_BLOCK;
}

INLINES_THE_HEAP void *region_take_medium(struct region *region, size_t size)
{
    void *payload = NULL;
    lock(&region->lock);
    if (!idle_has_regrown(&region->idle) && has_free_block(&region->heap, size)) {
        payload = hp_malloc(&region->heap, size);
        mark_held(COARSE, payload, UNCACHED);
        idle_count_taken(&region->idle, region_block_size(payload));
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

/* In the order in which the heap gives them, which is mostly that of their addresses. */
static size_t take_from_heap(struct region *region, size_t size_class, size_t most,
                             struct spare **list)
{
    size_t count = 0;
    most = idle_has_regrown(&region->idle) ? 0 : most;
    for (; count < most && has_free_block(&region->heap, usable_in(size_class)); count++) {
        *list = hp_malloc(&region->heap, usable_in(size_class));
        if (*list == NULL)
            break;
        list = &(*list)->next;
    }
    *list = NULL;
    idle_count_taken(&region->idle, count * size_class * HP_ALIGN);
    return count;
}

INLINES_THE_HEAP size_t region_take_spares(struct region *region, size_t size_class, size_t wanted,
                                           struct spare **list)
{
    struct inbox *inbox = &region->inbox;
    lock(&region->lock);
    size_t count = inbox->counts[size_class] > 0 ? take_from_inbox(region, size_class, list)
                                                 : take_from_heap(region, size_class, wanted, list);
    inbox->welcome = smaller(inbox->welcome + count * size_class * HP_ALIGN,
                             larger(region->idle.allowance, tuning.most_cache / 4));
    unlock(&region->lock);
    return count;
}

static size_t at_least_a_grain(const struct region *region, size_t size)
{
    return larger(size, grain_of(region->space.kind) - HEADER_BYTES);
}

void region_take(struct region *region, struct order *order)
{
    struct space *space = &region->space;
    size_t size = at_least_a_grain(region, order->size);
    lock(&region->lock);
    if (region->idle.in_inbox > tolerated_spares(space_extent(space)))
        empty_inbox(region);
    uintptr_t old_end = space->mapped_end;
    space->shortage = DONE;
    order->payload = hp_memalign(&region->heap, order->alignment, size);
    order->refused |= space->shortage == NO_MEMORY;
    if (order->payload != NULL) {
        mark_held(space->kind, order->payload, class_for(size));
        idle_count_taken(&region->idle, region_block_size(order->payload));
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
    if (size + HEADER_BYTES <= reach * CELL || b + reach == heap->top)
        resized = hp_realloc(heap, payload, size);
    if (resized != NULL) {
        unmark(region->space.kind, payload);
        mark_held(region->space.kind, resized, UNCACHED);
        size_t has = bytes_in(heap, block_of(heap, resized));
        if (has < had)
            idle_count_freed(&region->idle, 0, had - has, reach * CELL - had);
        else
            idle_count_taken(&region->idle, has - had);
    }
    unlock_after_freeing(region);
    return resized;
}
