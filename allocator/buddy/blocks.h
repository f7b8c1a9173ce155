/* Splitting and merging. A block being resized counts as live, so each step leaves a sound tree. */
#ifndef HEAPPROOF_BUDDY_BLOCKS_H
#define HEAPPROOF_BUDDY_BLOCKS_H

#include "search.h"

/* Returns whether the mark changed. This is where free buddies merge. */
static inline bool refresh_mark(hp_buddy *buddy, node n)
{
    int mark = due_mark(buddy, n);
    if (mark == mark_of(buddy, n))
        return false;
    set_mark(buddy, n, mark);
    //@ ghost if (mark == FREE(n.order)) { MODEL_DROP_CHILDREN(n); }
    return true;
}

/* Carries a change of n's mark upwards, for as far as it matters. */
static inline void refresh_above(hp_buddy *buddy, node n)
{
    //@ REFRESH_LOOP(buddy, n);
    while (has_parent(buddy, n)) {
        n = parent_of(n);
        if (!refresh_mark(buddy, n))
            break;
    }
}

/* Makes a block live or free. */
static inline void mark_block(hp_buddy *buddy, node n, int mark)
{
    set_mark(buddy, n, mark);
    refresh_above(buddy, n);
}

/* Frees the right half of a live block, and returns the left. */
static inline node split_off_buddy(hp_buddy *buddy, node n)
{
    node left = child_of(n, LEFT);
    set_mark(buddy, left, LIVE);
    set_mark(buddy, child_of(n, RIGHT), FREE(left.order));
    set_mark(buddy, n, FREE(left.order));
    refresh_above(buddy, n);
    //@ ghost shift_doubles(left.order, n.index);
    return left;
}

static inline bool can_absorb_buddy(const hp_buddy *buddy, node n)
{
    return n.index % 2 == LEFT && has_parent(buddy, n) &&
           mark_of(buddy, child_of(parent_of(n), RIGHT)) == FREE(n.order);
}

/* Doubles a live block by taking in the free buddy on its right. */
static inline node absorb_buddy(hp_buddy *buddy, node n)
{
    node parent = parent_of(n);
    set_mark(buddy, parent, LIVE);
    //@ ghost MODEL_DROP_CHILDREN(parent);
    refresh_above(buddy, parent);
    //@ ghost shift_doubles(n.order, parent.index);
    return parent;
}

static inline node shrink_node(hp_buddy *buddy, node n, int order)
{
    //@ SHRINK_LOOP(buddy, n, order);
    while (n.order > order)
        n = split_off_buddy(buddy, n);
    return n;
}

/* Gives a live block the `order` without moving it, or else leaves it as it was. */
static inline node resize_node(hp_buddy *buddy, node n, int order)
{
    node grown = n;
    //@ GROW_LOOP(buddy, n, grown);
    while (grown.order < order && can_absorb_buddy(buddy, grown))
        grown = absorb_buddy(buddy, grown);
    //@ ghost row_is_in_order(n.order);
    return shrink_node(buddy, grown, grown.order >= order ? order : n.order);
}

/* A new live block of exactly `order`, or NO_NODE. */
static inline node take_node(hp_buddy *buddy, int order)
{
    node n = find_free_node(buddy, order);
    if (n.order == NO_ORDER)
        return n;
    mark_block(buddy, n, LIVE);
    return shrink_node(buddy, n, order);
}

#endif
