/* Lock hooks that fail the test if they are taken twice, or released when not held. */
#ifndef TESTS_FAMILY_COUNTING_LOCK_H
#define TESTS_FAMILY_COUNTING_LOCK_H

#include "../heap/unit.h"

#include <heapproof/lock.h>
#include <stdbool.h>

struct counter {
    bool is_held;
    unsigned releases;
};

static void count_acquire(void *context)
{
    struct counter *counter = context;
    assert_false(counter->is_held);
    counter->is_held = true;
}

static void count_release(void *context)
{
    struct counter *counter = context;
    assert_true(counter->is_held);
    counter->is_held = false;
    counter->releases++;
}

static hp_lock counting_lock(struct counter *counter)
{
    *counter = (struct counter){0};
    return (hp_lock){count_acquire, count_release, counter};
}

#endif
