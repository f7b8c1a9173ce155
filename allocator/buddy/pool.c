/* The calls that concern a whole pool: setting it up, looking at it and checking it. */
#include "search.h"

/* The tree goes last, so that the blocks have whatever alignment the pool has. */
static void lay_out_buddy(hp_buddy *buddy, char *memory, size_t size)
{
    size_t padding = (UNIT - (uintptr_t)memory % UNIT) % UNIT;
    size_t units = memory == NULL || size < padding ? 0 : (size - padding) / (UNIT + 2);
    buddy->units = units < MAX_UNITS ? units : MAX_UNITS;
    buddy->pool = units == 0 ? NULL : memory + padding;
    //@ ghost MODEL_LAY_OUT(buddy);
    int orders = 0;
    //@ COUNT_ORDERS_LOOP(orders, rest);
    for (size_t rest = buddy->units; rest > 0; rest /= 2)
        orders++;
    buddy->orders = orders;
    buddy->lock = (hp_lock){NULL, NULL, NULL};
    //@ ghost g_orders = orders;
}

bool hp_buddy_init(hp_buddy *buddy, void *memory, size_t size)
{
    lay_out_buddy(buddy, memory, size);
    //@ MARK_ROOTS_LOOP(row);
    for (int row = 0; row < buddy->orders; row++) {
        node root = row_root(buddy, row);
        if (root.order != NO_ORDER)
            buddy->pool[place_of_mark(buddy, root)] = (char)FREE(row);
    }
    //@ ghost read_marks_into_model(); free_roots_are_all();
    return buddy->units > 0;
}

void hp_buddy_set_lock(hp_buddy *buddy, hp_lock lock)
{
    buddy->lock = lock;
}

/* The one recursion. It is as deep as the node's order. */
static bool is_sound_node(const hp_buddy *buddy, node n)
{
    int mark = mark_of(buddy, n);
    if (mark == LIVE || mark == FREE(n.order))
        return true;
    return n.order > 0 && is_split_node(buddy, n) && mark == due_mark(buddy, n) &&
           is_sound_node(buddy, child_of(n, LEFT)) && is_sound_node(buddy, child_of(n, RIGHT));
}

static bool is_sound_at_every_root(const hp_buddy *buddy)
{
    //@ CHECK_ROOTS_LOOP(row);
    for (int row = 0; row < buddy->orders; row++) {
        node root = row_root(buddy, row);
        if (root.order != NO_ORDER && !is_sound_node(buddy, root))
            return false;
    }
    //@ ghost sound_roots_are_enough();
    return true;
}

bool hp_buddy_check(const hp_buddy *buddy)
{
    hp_lock_acquire(&buddy->lock);
    bool sound = is_sound_at_every_root(buddy);
    hp_lock_release(&buddy->lock);
    return sound;
}

bool hp_buddy_attach(hp_buddy *buddy, void *memory, size_t size)
{
    lay_out_buddy(buddy, memory, size);
    //@ SAME_TREE_IF_SAME_SIZE;
    //@ ghost read_marks_into_model();
    if (is_sound_at_every_root(buddy))
        return buddy->units > 0;
    return hp_buddy_init(buddy, NULL, 0);
}

static int highest_mark(const hp_buddy *buddy)
{
    int highest = FULL;
    //@ HIGHEST_MARK_LOOP(row, highest);
    for (int row = 0; row < buddy->orders; row++) {
        node root = row_root(buddy, row);
        if (root.order != NO_ORDER && mark_of(buddy, root) > highest) {
            highest = mark_of(buddy, root);
            //@ ghost mark_has_its_block(root.order, root.index);
        }
    }
    //@ ghost roots_bound_all_marks(highest + 1);
    return highest;
}

size_t hp_buddy_largest_free(const hp_buddy *buddy)
{
    hp_lock_acquire(&buddy->lock);
    int order = highest_mark(buddy) - FREE(0);
    hp_lock_release(&buddy->lock);
    //@ ghost if (order >= 0) sizes_grow_with_order(order);
    return order < 0 ? 0 : bytes_in(order);
}

hp_buddy_block hp_buddy_block_at(const hp_buddy *buddy, size_t offset)
{
    size_t end = UNIT * buddy->units;
    if (offset >= end)
        return (hp_buddy_block){end, 0, false};
    hp_lock_acquire(&buddy->lock);
    node n = find_node(buddy, offset);
    bool live = mark_of(buddy, n) == LIVE;
    hp_lock_release(&buddy->lock);
    return (hp_buddy_block){start_of_node(n), bytes_in(n.order), live};
}
