/* Disjoint address ranges in order. A B-tree, which is quick at ten ranges or ten million. */
#ifndef BASE_RANGE_SET_H
#define BASE_RANGE_SET_H

#include <stddef.h>
#include <stdint.h>

struct range {
    uintptr_t start, end; /* never empty */
    uint32_t tag;
};

/* Zeroed is empty. */
struct range_set {
    struct range_node *nodes; /* counted from 1, so that 0 is none */
    uint32_t used, allocated, spare;
    uint32_t root, height; /* a root that is a leaf has height 0 */
    size_t count;
};

/* The lowest range that ends above the address, or NULL. Valid until the set changes. */
const struct range *range_after(const struct range_set *set, uintptr_t address);

/* The lowest range that shares a byte with [start, end), or NULL. */
const struct range *range_overlapping(const struct range_set *set, uintptr_t start, uintptr_t end);

/* Adds the range and returns NULL, or returns the lowest range in its way. */
const struct range *range_add(struct range_set *set, struct range range);

/* Removes the range that starts here, which must exist. */
void range_remove(struct range_set *set, uintptr_t start);

/* For sets of bytes, in which ranges join and split. Both return the bytes that changed sides. */
size_t range_include(struct range_set *set, uintptr_t start, uintptr_t end);
size_t range_exclude(struct range_set *set, uintptr_t start, uintptr_t end);

/* Starts to fetch what a search for this address will read. */
void range_prefetch(const struct range_set *set, uintptr_t address);

void range_clear(struct range_set *set);

#endif
