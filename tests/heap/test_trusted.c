/* What the proof assumes of allocator/heap/platform.h, tried on the real functions. */
#include "../../allocator/heap/platform.h"
#include "source.h"
#include "unit.h"

TEST(highest_bit_finds_the_top_one)
{
    for (uint32_t top = 0; top < 32; top++)
        for (uint32_t other = 0; other <= top; other++) {
            assert_int_equal(highest_bit(1U << top | 1U << other), top);
            assert_int_equal(highest_bit(1U << top | ((1U << other) - 1)), top);
        }
}

TEST(lowest_bit_finds_the_bottom_one)
{
    for (uint32_t bottom = 0; bottom < 32; bottom++)
        for (uint32_t other = bottom; other < 32; other++) {
            assert_int_equal(lowest_bit(1U << bottom | 1U << other), bottom);
            assert_int_equal(lowest_bit(1U << bottom | UINT32_MAX << other), bottom);
        }
}

TEST(cell_j_is_the_eight_bytes_at_base_plus_8j)
{
    start_heap(3, 1000);
    unsigned char *payload = hp_malloc(&heap, 64);
    assert_ptr_equal(cells_at(&heap, 1, 8), payload);
    const uint32_t last = HP_MAX_HEAP / CELL - 1;
    assert_int_equal((uintptr_t)cells_at(&heap, last, 1) - heap.base, HP_MAX_HEAP - CELL);

    /* The proof speaks of words. A byte that a caller stores changes its own word alone. */
    for (size_t byte = 0; byte < 64; byte++) {
        memset(payload, 0, 64);
        payload[byte] = 0xFF;
        for (uint32_t i = 0; i < 8; i++) {
            assert_int_equal(cells_at(&heap, 1 + i, 1)->size != 0, byte / 4 == 2 * i);
            assert_int_equal(cells_at(&heap, 1 + i, 1)->tag != 0, byte / 4 == 2 * i + 1);
        }
    }
}

static void *answer_with_context(void *context, intptr_t increment)
{
    source.asked[0] = increment;
    return context;
}

TEST(move_break_passes_on_the_question_and_the_answer)
{
    const intptr_t increments[] = {0, 1, -1, HP_MAX_HEAP, -(intptr_t)HP_MAX_HEAP};
    hp_init_source(&heap, answer_with_context, arena + 5);
    for (size_t i = 0; i < sizeof increments / sizeof *increments; i++) {
        assert_int_equal(move_break(&heap, increments[i]), (uintptr_t)(arena + 5));
        assert_int_equal(source.asked[0], increments[i]);
    }
    start_heap(5, 100);
    assert_int_equal(move_break(&heap, 60), (uintptr_t)(arena + 5));
    assert_int_equal(move_break(&heap, -10), (uintptr_t)(arena + 65));
}

TEST(move_break_knows_each_kind_of_refusal)
{
    hp_init_source(&heap, answer_with_context, NULL);
    assert_int_equal(move_break(&heap, 8), REFUSED);
    hp_init_source(&heap, answer_with_context, (void *)-1);
    assert_int_equal(move_break(&heap, 8), REFUSED);
    start_heap(0, 100);
    assert_int_equal(move_break(&heap, 101), REFUSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(highest_bit_finds_the_top_one),
        cmocka_unit_test(lowest_bit_finds_the_bottom_one),
        cmocka_unit_test(cell_j_is_the_eight_bytes_at_base_plus_8j),
        cmocka_unit_test(move_break_passes_on_the_question_and_the_answer),
        cmocka_unit_test(move_break_knows_each_kind_of_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
