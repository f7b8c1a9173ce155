/* The range set against a byte map. */
#include "base/random.h"
#include "base/range_set.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { BYTES = 20000, STEPS = 40000 };

static void blocks_are_added_only_where_no_byte_is_taken(void **state)
{
    (void)state;
    static struct range_set set;
    static uint32_t owner[BYTES + 256];
    struct random random = {1};
    size_t most = 0;
    for (uint32_t tag = 1; tag <= STEPS; tag++) {
        uintptr_t start = below(&random, BYTES),
                  end = start + 1 + below(&random, tag % 50 ? 8 : 200);
        uintptr_t taken = start;
        while (taken < end && owner[taken] == 0)
            taken++;
        const struct range *in_the_way = range_add(&set, (struct range){start, end, tag});
        assert_int_equal(in_the_way == NULL ? 0 : in_the_way->tag, taken < end ? owner[taken] : 0);
        struct range changed = in_the_way == NULL ? (struct range){start, end, tag} : *in_the_way;
        for (uintptr_t at = changed.start; at < changed.end; at++)
            owner[at] = in_the_way == NULL ? tag : 0;
        if (in_the_way != NULL)
            range_remove(&set, changed.start);
        most = set.count > most ? set.count : most;
    }
    assert_true(most > 1000);
}

static void bytes_join_and_split(void **state)
{
    (void)state;
    static struct range_set set;
    static bool inside[BYTES + 256];
    struct random random = {2};
    for (int step = 0; step < STEPS; step++) {
        uintptr_t start = 1 + below(&random, BYTES), end = start + below(&random, 40);
        bool includes = one_in(&random, 2);
        size_t changed = 0;
        for (uintptr_t at = start; at < end; at++) {
            changed += inside[at] != includes;
            inside[at] = includes;
        }
        assert_int_equal((includes ? range_include : range_exclude)(&set, start, end), changed);
    }
    for (const struct range *r = range_after(&set, 0); r != NULL; r = range_after(&set, r->end))
        assert_true(!inside[r->start - 1] && inside[r->start] && inside[r->end - 1] &&
                    !inside[r->end]);
}

/* In a scattered order, and emptied from one end, then from anywhere. */
static void a_deep_tree_fills_and_empties(void **state)
{
    (void)state;
    enum { RANGES = 100003, STRIDE = 7919 };
    static struct range_set set;
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0, tag = 0; i < RANGES; i++, tag = (tag + STRIDE) % RANGES)
            assert_null(range_add(&set, (struct range){4 * tag + 1, 4 * tag + 3, tag}));
        assert_true(set.height >= 3);
        for (uint32_t tag = 0; tag < RANGES; tag++) {
            assert_int_equal(range_after(&set, 4 * tag)->tag, tag);
            if (tag < RANGES / 2)
                range_remove(&set, 4 * tag + 1);
        }
        for (uint32_t i = 0, tag = 0; i < RANGES; i++, tag = (tag + STRIDE) % RANGES) {
            if (tag < RANGES / 2)
                continue;
            assert_int_equal(range_after(&set, 4 * tag)->tag, tag);
            range_remove(&set, 4 * tag + 1);
            assert_null(range_overlapping(&set, 4 * tag, 4 * tag + 4));
        }
        assert_null(range_after(&set, 0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_added_only_where_no_byte_is_taken),
        cmocka_unit_test(bytes_join_and_split),
        cmocka_unit_test(a_deep_tree_fills_and_empties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
