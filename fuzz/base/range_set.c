#include "base/range_set.h"

#include "base/array.h"

enum { LEAF_RANGES = 16, NODE_CHILDREN = 32, MOST_HEIGHT = 16, CACHE_LINE = 64 };

/* A node is dropped when it is empty, and never merged.

   A leaf's ranges never move. `order` lists their slots by rising address, four bits each, and then
   the empty slots, whose end is UINTPTR_MAX. So no loop or branch in a leaf depends on the data,
   which the processor could not predict. */
struct range_node {
    uint32_t count; /* in a spare node, the next spare one */
    union {
        struct {
            uint64_t order;
            struct range ranges[LEAF_RANGES];
        };
        struct {
            uintptr_t ends[NODE_CHILDREN]; /* of the last range under each child */
            uint32_t children[NODE_CHILDREN];
        };
    };
};

/* The way from the root to a leaf, by height. */
struct range_path {
    struct range_node *nodes[MOST_HEIGHT];
    size_t places[MOST_HEIGHT];
};

/* The first child that ends above the address, else the last. In so short a list, counting beats a
   binary search: no branch depends on the data, and no load on another. */
static size_t child_index(const struct range_node *node, uintptr_t address)
{
    size_t index = 0;
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i + 1 < node->count; i++)
        index += node->ends[i] <= address;
    return index;
}

static inline size_t range_index(const struct range_node *leaf, uintptr_t address)
{
    size_t index = 0;
#pragma clang loop vectorize(disable) unroll(full)
    for (size_t slot = 0; slot < LEAF_RANGES; slot++)
        index += leaf->ranges[slot].end <= address;
    return index < leaf->count ? index : leaf->count;
}

static struct range *nth_range(struct range_node *leaf, size_t index)
{
    return &leaf->ranges[leaf->order >> 4 * index & 15];
}

/* The bits of `order` for the slots before this index. */
static uint64_t first_slots(size_t index)
{
    return (UINT64_C(1) << 4 * index) - 1;
}

/* Takes the last slot, which is empty. */
static void insert_range(struct range_node *leaf, size_t index, struct range range)
{
    uint64_t order = leaf->order, before = first_slots(index), slot = order >> 60;
    leaf->order = (order & before) | slot << 4 * index | (order & ~before) << 4;
    leaf->ranges[slot] = range;
    leaf->count++;
}

/* Its slot becomes the last. The caller lowers the count. */
static void erase_range(struct range_node *leaf, size_t index)
{
    uint64_t order = leaf->order, before = first_slots(index), slot = order >> 4 * index & 15;
    leaf->order = (order & before) | (order >> 4 & ~before) | slot << 60;
    leaf->ranges[slot].end = UINTPTR_MAX;
}

static inline struct range_node *descend(const struct range_set *set, uintptr_t address,
                                         struct range_path *path)
{
    struct range_node *node = &set->nodes[set->root];
    for (size_t height = set->height; height > 0; height--) {
        size_t place = child_index(node, address);
        if (path != NULL) {
            path->nodes[height] = node;
            path->places[height] = place;
        }
        node = &set->nodes[node->children[place]];
    }
    return node;
}

/* Enough for a split at every height, so that no node moves during one. */
static void reserve_nodes(struct range_set *set)
{
    if (set->used + set->height + 3 <= set->allocated)
        return;
    set->nodes = grow_array(set->nodes, set->allocated, 2 * set->allocated + 8, sizeof *set->nodes);
    set->allocated = 2 * set->allocated + 8;
}

static uint32_t new_node(struct range_set *set, uint32_t count)
{
    uint32_t index = set->spare != 0 ? set->spare : ++set->used;
    set->spare = set->spare != 0 ? set->nodes[index].count : 0;
    set->nodes[index].count = count;
    return index;
}

static uint32_t new_leaf(struct range_set *set)
{
    uint32_t index = new_node(set, 0);
    set->nodes[index].order = UINT64_C(0xFEDCBA9876543210);
    for (size_t slot = 0; slot < LEAF_RANGES; slot++)
        set->nodes[index].ranges[slot].end = UINTPTR_MAX;
    return index;
}

static void drop_node(struct range_set *set, struct range_node *node)
{
    node->count = set->spare;
    set->spare = (uint32_t)(node - set->nodes);
}

static uintptr_t end_of(struct range_node *node, size_t height)
{
    return height == 0 ? nth_range(node, node->count - 1)->end : node->ends[node->count - 1];
}

static void copy_child(struct range_node *to, size_t at, const struct range_node *from, size_t i)
{
    to->ends[at] = from->ends[i];
    to->children[at] = from->children[i];
}

/* Tells the nodes above that this one has another end. */
static void update_ends(const struct range_set *set, const struct range_path *path,
                        struct range_node *node, size_t height)
{
    uintptr_t end = end_of(node, height);
    while (++height <= set->height) {
        path->nodes[height]->ends[path->places[height]] = end;
        if (path->places[height] + 1 < path->nodes[height]->count)
            return;
    }
}

/* Moves the upper half of a full node into a new one. Returns their parent. */
static struct range_node *split_node(struct range_set *set, struct range_path *path,
                                     struct range_node *lower, size_t height)
{
    uint32_t half = lower->count /= 2, index = height == 0 ? new_leaf(set) : new_node(set, half);
    struct range_node *upper = &set->nodes[index];
    for (size_t i = 0; i < half; i++) {
        if (height == 0) {
            insert_range(upper, i, *nth_range(lower, half));
            erase_range(lower, half);
        } else {
            copy_child(upper, i, lower, half + i);
        }
    }
    if (height == set->height) {
        uint32_t root = new_node(set, 1);
        set->nodes[root].children[0] = set->root;
        set->root = root;
        path->nodes[++set->height] = &set->nodes[root];
        path->places[set->height] = 0;
    }
    struct range_node *parent = path->nodes[height + 1];
    size_t place = path->places[height + 1];
    for (size_t i = parent->count++; i > place + 1; i--)
        copy_child(parent, i, parent, i - 1);
    parent->ends[place] = end_of(lower, height);
    parent->ends[place + 1] = end_of(upper, height);
    parent->children[place + 1] = index;
    return parent;
}

const struct range *range_after(const struct range_set *set, uintptr_t address)
{
    if (set->count == 0)
        return NULL;
    struct range_node *leaf = descend(set, address, NULL);
    size_t i = range_index(leaf, address);
    return i < leaf->count ? nth_range(leaf, i) : NULL;
}

const struct range *range_overlapping(const struct range_set *set, uintptr_t start, uintptr_t end)
{
    const struct range *range = range_after(set, start);
    return range != NULL && range->start < end && start < end ? range : NULL;
}

void range_prefetch(const struct range_set *set, uintptr_t address)
{
    const char *leaf = set->count == 0 ? NULL : (const char *)descend(set, address, NULL);
    for (size_t at = 0; leaf != NULL && at < sizeof(struct range_node); at += CACHE_LINE)
        __builtin_prefetch(leaf + at);
}

const struct range *range_add(struct range_set *set, struct range range)
{
    struct range_path path;
    reserve_nodes(set);
    if (set->root == 0)
        set->root = new_leaf(set);
    struct range_node *node = descend(set, range.start, &path);
    size_t place = range_index(node, range.start), height = 0;
    if ((place < node->count) & (nth_range(node, place)->start < range.end))
        return nth_range(node, place);
    insert_range(node, place, range);
    set->count++;
    while (node->count == (height == 0 ? LEAF_RANGES : NODE_CHILDREN))
        node = split_node(set, &path, node, height++);
    update_ends(set, &path, node, height);
    return NULL;
}

void range_remove(struct range_set *set, uintptr_t start)
{
    struct range_path path;
    if (--set->count == 0) {
        range_clear(set);
        return;
    }
    struct range_node *node = descend(set, start, &path);
    erase_range(node, range_index(node, start));
    size_t height = 0;
    while (--node->count == 0 && height < set->height) {
        drop_node(set, node);
        node = path.nodes[++height];
        for (size_t i = path.places[height] + 1; i < node->count; i++)
            copy_child(node, i - 1, node, i);
    }
    update_ends(set, &path, node, height);
}

size_t range_include(struct range_set *set, uintptr_t start, uintptr_t end)
{
    struct range joined = {start, end, 0};
    size_t had = 0;
    const struct range *touching;
    if (start == end)
        return 0;
    while ((touching = range_overlapping(set, start - 1, end + 1)) != NULL) {
        joined.start = touching->start < joined.start ? touching->start : joined.start;
        joined.end = touching->end > joined.end ? touching->end : joined.end;
        had += touching->end - touching->start;
        range_remove(set, touching->start);
    }
    range_add(set, joined);
    return joined.end - joined.start - had;
}

size_t range_exclude(struct range_set *set, uintptr_t start, uintptr_t end)
{
    size_t removed = 0;
    const struct range *found;
    while ((found = range_overlapping(set, start, end)) != NULL) {
        struct range old = *found;
        range_remove(set, old.start);
        if (old.start < start)
            range_add(set, (struct range){old.start, start, old.tag});
        if (old.end > end)
            range_add(set, (struct range){end, old.end, old.tag});
        removed += (old.end < end ? old.end : end) - (old.start > start ? old.start : start);
    }
    return removed;
}

void range_clear(struct range_set *set)
{
    *set = (struct range_set){.nodes = set->nodes, .allocated = set->allocated};
}
