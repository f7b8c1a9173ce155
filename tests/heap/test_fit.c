/* The policies, on free blocks that each of them ranks differently. */
#define _DEFAULT_SOURCE
#include "source.h"
#include "unit.h"

#include <heapproof/fit.h>

enum { HOLES = 6 };
static const size_t hole_sizes[HOLES] = {40, 600, 200, 904, 232, 920};

/* Which hole a request of `size` goes to, or HOLES if none. */
static size_t hole_for(hp_fit fit, size_t size)
{
    void *holes[HOLES];
    start_heap(8, 8192);
    assert_true(hp_init_buffer(&heap, fake_sbrk(8192), 8192));
    for (size_t i = 0; i < HOLES; i++) {
        holes[i] = hp_malloc(&heap, hole_sizes[i]);
        assert_non_null(hp_malloc(&heap, 8));
    }
    assert_non_null(hp_malloc(&heap, hp_statistics(&heap).largest_free - 8));
    for (size_t i = 0; i < HOLES; i++)
        hp_free(&heap, holes[HOLES - 1 - i]);
    hp_set_fit(&heap, fit);
    void *chosen = hp_malloc(&heap, size);
    assert_true(hp_check(&heap));
    size_t index = 0;
    while (index < HOLES && holes[index] != chosen)
        index++;
    return index;
}

TEST(first_fit_takes_the_lowest)
{
    assert_int_equal(hole_for(HP_FIRST_FIT, 8), 0);
    assert_int_equal(hole_for(HP_FIRST_FIT, 100), 1);
    assert_int_equal(hole_for(HP_FIRST_FIT, 700), 3);
}

TEST(best_fit_takes_the_smallest)
{
    assert_int_equal(hole_for(HP_BEST_FIT, 100), 2);
    assert_int_equal(hole_for(HP_BEST_FIT, 201), 4);
    assert_int_equal(hole_for(HP_BEST_FIT, 905), 5);
}

TEST(worst_fit_takes_the_largest)
{
    assert_int_equal(hole_for(HP_WORST_FIT, 8), 5);
    assert_int_equal(hole_for(HP_WORST_FIT, 920), 5);
}

TEST(each_fails_when_no_hole_is_big_enough)
{
    for (hp_fit fit = HP_GOOD_FIT; fit <= HP_WORST_FIT; fit++)
        assert_int_equal(hole_for(fit, 921), HOLES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_fit_takes_the_lowest),
        cmocka_unit_test(best_fit_takes_the_smallest),
        cmocka_unit_test(worst_fit_takes_the_largest),
        cmocka_unit_test(each_fails_when_no_hole_is_big_enough),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
