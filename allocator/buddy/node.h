/* The tree that describes the blocks.
 *
 * A node of order k stands for UNIT << k bytes, and its two children for their halves. Row k has a
 * node for each such run that fits, so `units >> k` of them. Where that number is odd, the last
 * node has no buddy and is a root. For 6 units:
 *
 *     order 2   [       0       ]                 a root
 *     order 1   [   0   ][   1  ][   2   ]        node 2 is a root
 *     order 0   [ 0 ][ 1 ][ 2][ 3][ 4 ][ 5 ]
 *
 * Each node has a byte, its mark. Only the marks of roots, and of children of split nodes, mean
 * anything; so a new pool needs just its roots marked. */
#ifndef HEAPPROOF_BUDDY_NODE_H
#define HEAPPROOF_BUDDY_NODE_H

#include <heapproof/buddy.h>

#define UNIT HP_BUDDY_UNIT
#define ORDERS HP_BUDDY_ORDERS
#define MAX_UNITS (((size_t)1 << ORDERS) - 1)

/* A higher mark is more room. Zero is no mark, so that blank memory does not pass for a tree. */
#define LIVE 1                    /* one block, in use */
#define FULL 2                    /* split, with nothing free below */
#define FREE(order) ((order) + 3) /* the order of the largest free block at or below the node */

typedef struct node {
    int order;
    size_t index;
} node;

#define NO_ORDER (-1)
#define NO_NODE ((node){NO_ORDER, 0})

enum { LEFT, RIGHT };

#endif
