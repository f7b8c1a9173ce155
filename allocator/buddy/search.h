/* Finding a block, by size or by place. Each search is one walk down from a root. */
#ifndef HEAPPROOF_BUDDY_SEARCH_H
#define HEAPPROOF_BUDDY_SEARCH_H

#include "tree.h"

/* Of the roots with room for a block of `order`, the one with the least. */
static inline node tightest_root(const hp_buddy *buddy, int order)
{
    node best = NO_NODE;
    int least = FREE(ORDERS);
    //@ TIGHTEST_ROOT_LOOP(order, row, best, least);
    for (int row = order; row < buddy->orders; row++) {
        node root = row_root(buddy, row);
        int mark = root.order == NO_ORDER ? FULL : mark_of(buddy, root);
        if (mark >= FREE(order) && mark < least) {
            best = root;
            least = mark;
        }
    }
    return best;
}

/* A free block of at least `order`. Going where there is less room keeps large blocks whole. */
static inline node find_free_node(const hp_buddy *buddy, int order)
{
    node n = tightest_root(buddy, order);
    if (n.order == NO_ORDER) {
        //@ ghost roots_bound_all_marks(FREE(order));
        return n;
    }
    //@ FIND_FREE_LOOP(n, order);
    while (is_split_node(buddy, n)) {
        int left = mark_of(buddy, child_of(n, LEFT));
        int right = mark_of(buddy, child_of(n, RIGHT));
        bool go_left = left >= FREE(order) && (left <= right || right < FREE(order));
        n = child_of(n, go_left ? LEFT : RIGHT);
    }
    return n;
}

/* The block, free or live, that holds the byte at `offset`. */
static inline node find_node(const hp_buddy *buddy, size_t offset)
{
    size_t unit = offset / UNIT;
    node n = {buddy->orders, unit >> buddy->orders};
    //@ FIND_LOOP(n, unit);
    do {
        n.order--;
        n.index = unit >> n.order;
        //@ ghost shift_halves(unit, n.order);
        //@ FOCUS(n);
    } while (n.index >= row_length(buddy, n.order) || is_split_node(buddy, n));
    //@ ghost shift_rounds_down(unit, n.order);
    return n;
}

/* The live block that holds `payload`, which may point anywhere. */
static inline node find_live_node(const hp_buddy *buddy, const void *payload)
{
    uintptr_t first = (uintptr_t)buddy->pool;
    uintptr_t address = (uintptr_t)payload;
    //@ ghost buddy_blocks_are_apart();
    if (address < first || address - first >= UNIT * buddy->units)
        return NO_NODE;
    node n = find_node(buddy, address - first);
    return mark_of(buddy, n) == LIVE ? n : NO_NODE;
}

#endif
