/* Moving about the tree, and reading and writing its marks. */
#ifndef HEAPPROOF_BUDDY_TREE_H
#define HEAPPROOF_BUDDY_TREE_H

#include "node.h"

static inline size_t bytes_in(int order)
{
    //@ ghost size_fits_size_t(order);
    return UNIT * ((size_t)1 << order);
}

static inline size_t start_of_node(node n)
{
    //@ ghost row_is_in_pool(n.order);
    return UNIT * (n.index << n.order);
}

static inline size_t row_length(const hp_buddy *buddy, int order)
{
    //@ FOCUS_ROW(order);
    return buddy->units >> order;
}

/* A row of odd length ends in a root. */
static inline node row_root(const hp_buddy *buddy, int order)
{
    size_t length = row_length(buddy, order);
    return length % 2 == 1 ? (node){order, length - 1} : NO_NODE;
}

static inline bool has_parent(const hp_buddy *buddy, node n)
{
    return n.index / 2 < row_length(buddy, n.order) / 2;
}

static inline node parent_of(node n)
{
    return (node){n.order + 1, n.index / 2};
}

static inline node child_of(node n, size_t side)
{
    return (node){n.order - 1, 2 * n.index + side};
}

/* The rows above a row are together shorter than it, so each can start at its own length. */
static inline size_t place_of_mark(const hp_buddy *buddy, node n)
{
    return UNIT * buddy->units + row_length(buddy, n.order) + n.index;
}

static inline int mark_of(const hp_buddy *buddy, node n)
{
    return buddy->pool[place_of_mark(buddy, n)];
}

static inline void set_mark(hp_buddy *buddy, node n, int mark)
{
    buddy->pool[place_of_mark(buddy, n)] = (char)mark;
    //@ ghost MODEL_MARK(n, mark);
}

static inline bool is_split_node(const hp_buddy *buddy, node n)
{
    int mark = mark_of(buddy, n);
    return mark > LIVE && mark < FREE(n.order);
}

/* What the children of a split node say that its mark should be. Two free buddies are one block. */
static inline int due_mark(const hp_buddy *buddy, node n)
{
    int left = mark_of(buddy, child_of(n, LEFT));
    int right = mark_of(buddy, child_of(n, RIGHT));
    if (left == FREE(n.order - 1) && right == left)
        return FREE(n.order);
    int larger = left > right ? left : right;
    return larger > FULL ? larger : FULL;
}

#endif
