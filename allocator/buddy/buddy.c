/* The calls that allocate and free. */
#include "blocks.h"
#include "chars.h"

/* The smallest order whose blocks hold `size` bytes, and at least one, after the first `skip`.
 * ORDERS if there is none. */
static int order_for(size_t skip, size_t size)
{
    int order = 0;
    //@ ORDER_LOOP(order, skip, size);
    while (order < ORDERS && (bytes_in(order) <= skip || bytes_in(order) - skip < size))
        order++;
    return order;
}

static char *payload_in_node(const hp_buddy *buddy, node n, size_t skip)
{
    //@ ghost g_given = n;
    //@ ghost buddy_blocks_are_apart();
    return n.order == NO_ORDER ? NULL : buddy->pool + (start_of_node(n) + skip);
}

/* How far into its block a payload lies. Only hp_buddy_memalign makes this more than 0. */
static size_t skip_in_node(const hp_buddy *buddy, node n, const void *payload)
{
    return (uintptr_t)payload - (uintptr_t)buddy->pool - start_of_node(n);
}

void *hp_buddy_malloc(hp_buddy *buddy, size_t size)
{
    int order = order_for(0, size);
    hp_lock_acquire(&buddy->lock);
    char *payload = payload_in_node(buddy, take_node(buddy, order), 0);
    hp_lock_release(&buddy->lock);
    return payload;
}

void hp_buddy_free(hp_buddy *buddy, void *payload)
{
    hp_lock_acquire(&buddy->lock);
    node n = find_live_node(buddy, payload);
    if (n.order != NO_ORDER)
        mark_block(buddy, n, FREE(n.order));
    //@ ghost free_buddies_have_merged(); nothing_live_leaves_roots();
    hp_lock_release(&buddy->lock);
}

size_t hp_buddy_usable_size(const hp_buddy *buddy, const void *payload)
{
    hp_lock_acquire(&buddy->lock);
    node n = find_live_node(buddy, payload);
    size_t size = n.order == NO_ORDER ? 0 : bytes_in(n.order) - skip_in_node(buddy, n, payload);
    hp_lock_release(&buddy->lock);
    return size;
}

/* No block holds SIZE_MAX bytes, so a product that would wrap fails like any that is too big. */
static size_t capped_product(size_t count, size_t size)
{
    //@ ghost if (size != 0) products_keep_order(count, most_that_fit(size), size);
    return size != 0 && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

void *hp_buddy_calloc(hp_buddy *buddy, size_t count, size_t size)
{
    size_t total = capped_product(count, size);
    char *payload = hp_buddy_malloc(buddy, total);
    if (payload != NULL)
        zero_chars(payload, total);
    return payload;
}

/* Copies a live block, from `skip` on, to a new one that holds `size` bytes, and frees it. */
static node move_node(hp_buddy *buddy, node n, size_t skip, size_t size)
{
    node moved = take_node(buddy, order_for(0, size));
    if (moved.order != NO_ORDER) {
        //@ ghost buddy_blocks_are_apart();
        size_t from = start_of_node(n) + skip;
        copy_chars(buddy->pool, start_of_node(moved), from, bytes_in(n.order) - skip);
        mark_block(buddy, n, FREE(n.order));
    }
    return moved;
}

static char *reallocate_node(hp_buddy *buddy, node n, size_t skip, size_t size)
{
    int order = order_for(skip, size);
    node resized = resize_node(buddy, n, order);
    //@ BLOCKS_UNTOUCHED_SO_FAR;
    if (resized.order == order)
        return payload_in_node(buddy, resized, skip);
    node moved = move_node(buddy, n, skip, size);
    //@ MOVED_SINCE_THE_START(n, skip, moved);
    return payload_in_node(buddy, moved, 0);
}

void *hp_buddy_realloc(hp_buddy *buddy, void *payload, size_t size)
{
    //@ ghost g_taken.order = NO_ORDER;
    if (payload == NULL)
        return hp_buddy_malloc(buddy, size);
    hp_lock_acquire(&buddy->lock);
    node n = find_live_node(buddy, payload);
    //@ ghost g_taken = n; g_given = n;
    char *resized = NULL;
    if (n.order != NO_ORDER)
        resized = reallocate_node(buddy, n, skip_in_node(buddy, n, payload), size);
    hp_lock_release(&buddy->lock);
    return resized;
}

/* Blocks are aligned to their size from the pool's start. So every block of the `aligned` order or
 * more has an aligned address at the same distance into it, which is 0 if the pool is aligned. */
static char *take_aligned_node(hp_buddy *buddy, int aligned, size_t size)
{
    size_t alignment = bytes_in(aligned);
    size_t excess = (uintptr_t)buddy->pool % alignment;
    size_t skip = excess == 0 ? 0 : alignment - excess;
    int order = order_for(skip, size);
    node n = take_node(buddy, order > aligned ? order : aligned);
    if (n.order != NO_ORDER) {
        //@ ghost skip_aligns_node(n, aligned, alignment, (uintptr_t)g_pool);
        n = shrink_node(buddy, n, order);
    }
    return payload_in_node(buddy, n, skip);
}

void *hp_buddy_memalign(hp_buddy *buddy, size_t alignment, size_t size)
{
    bool is_small = alignment == 1 || alignment == 2 || alignment == 4 || alignment == 8;
    int aligned = order_for(0, alignment);
    //@ ghost sizes_grow_with_order(aligned); g_given.order = NO_ORDER;
    if (!is_small && (aligned == ORDERS || bytes_in(aligned) != alignment))
        return NULL;
    hp_lock_acquire(&buddy->lock);
    char *payload = take_aligned_node(buddy, aligned, size);
    hp_lock_release(&buddy->lock);
    return payload;
}
