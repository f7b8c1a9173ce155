/* Growing and trimming, with a source that refuses and a break that others move. */
#include "source.h"
#include "unit.h"

enum { START = 40008, ROOM = 300000 }; /* the first header needs no padding */

TEST(asks_in_whole_pieces)
{
    start_heap(START, ROOM);
    while (source.calls < 5)
        assert_non_null(hp_malloc(&heap, 100));
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(source.asked[i], HP_PIECE);
    assert_non_null(hp_malloc(&heap, 30000));
    assert_int_equal(source.calls, 6);
    assert_in_range(source.asked[5], 30000 - HP_PIECE, 30000);
}

TEST(asks_for_just_what_is_missing_when_a_piece_is_refused)
{
    start_heap(START, 112 + 32 + 8);
    assert_non_null(hp_malloc(&heap, 100));
    assert_non_null(hp_malloc(&heap, 24));
    const intptr_t expected[] = {HP_PIECE, 112 + 8, HP_PIECE, 32};
    assert_int_equal(source.calls, 4);
    assert_memory_equal(source.asked, expected, sizeof expected);
    assert_null(hp_malloc(&heap, 0));
}

TEST(uses_the_last_byte_of_a_break_at_any_address)
{
    for (size_t skew = 0; skew < 32; skew++) {
        size_t padding = (HP_ALIGN - skew % HP_ALIGN) % HP_ALIGN;
        start_heap(START + skew, padding + 112 + 8);
        assert_int_equal(offset_of(hp_malloc(&heap, 100)), START + skew + padding + 8);
        start_heap(START + skew, padding + 112 + 7);
        assert_null(hp_malloc(&heap, 100));
        assert_true(hp_check(&heap) && foreign_bytes_intact());
    }
}

TEST(never_touches_a_gap_of_any_size)
{
    for (size_t gap = 1; gap <= 40; gap++) {
        start_heap(START, ROOM);
        source.jump = gap; /* before every call */
        void *blocks[6];
        for (size_t i = 0; i < 6; i++) {
            blocks[i] = hp_calloc(&heap, 1, 3000 * (i + 1));
            assert_non_null(blocks[i]);
        }
        for (size_t i = 0; i < 6; i++)
            hp_free(&heap, blocks[i]);
        hp_stats stats = hp_statistics(&heap);
        assert_true(stats.gaps > 0 && stats.free_blocks == stats.gaps + 1);
        assert_true(hp_check(&heap) && foreign_bytes_intact());
    }
}

TEST(realloc_at_the_top_moves_when_the_break_has_jumped)
{
    start_heap(START, ROOM);
    void *block = memset(hp_malloc(&heap, 100), 7, 100);
    someone_else_takes(3);
    void *moved = hp_realloc(&heap, block, 20000);
    assert_true(moved != NULL && moved != block && all_bytes_are(moved, 7, 100));
    assert_true(hp_check(&heap) && foreign_bytes_intact());
}

/* A live block, then a free top. Returns the number of the next call to the source. */
static unsigned start_with_free_top(void)
{
    start_heap(START, ROOM);
    assert_non_null(hp_malloc(&heap, 100));
    return source.calls + 1;
}

TEST(trim_gives_back_the_free_top_and_the_heap_grows_again)
{
    start_heap(START, ROOM);
    assert_int_equal(hp_trim(&heap), 0);
    start_with_free_top();
    assert_int_equal(hp_trim(&heap), HP_PIECE - 112 - 8);
    assert_int_equal(source.at, START + 112 + 8);
    assert_int_equal(hp_trim(&heap), 0);
    void *next = hp_malloc(&heap, 8);
    assert_int_equal(offset_of(next), START + 112 + 8);
    hp_free(&heap, next);
    hp_free(&heap, hp_first_block(&heap).payload);
    assert_true(hp_trim(&heap) > 0 && source.at == START + 8);
    assert_non_null(hp_malloc(&heap, 8));
    assert_true(hp_check(&heap) && foreign_bytes_intact());
}

static void expect_nothing_trimmed(size_t expected_break)
{
    size_t free_bytes = hp_statistics(&heap).free_bytes;
    assert_int_equal(hp_trim(&heap), 0);
    assert_int_equal(source.at, expected_break);
    assert_int_equal(hp_statistics(&heap).free_bytes, free_bytes);
    assert_true(hp_check(&heap));
}

TEST(trim_leaves_a_break_that_is_not_ours)
{
    start_with_free_top();
    someone_else_takes(1);
    expect_nothing_trimmed(START + HP_PIECE + 1);
    assert_true(foreign_bytes_intact());
}

TEST(trim_keeps_what_the_source_will_not_take)
{
    for (unsigned call = 0; call < 2; call++) {
        unsigned next = start_with_free_top();
        source.refused_call = next + call;
        expect_nothing_trimmed(START + HP_PIECE);
    }
}

TEST(trim_undoes_itself_if_the_break_moves_at_the_last_moment)
{
    unsigned next = start_with_free_top();
    source.jump_call = next + 1;
    source.jump = 64;
    expect_nothing_trimmed(START + HP_PIECE + 64);
}

TEST(a_source_that_cannot_undo_a_trim_is_never_asked_again)
{
    unsigned next = start_with_free_top();
    source.jump_call = next + 1;
    source.jump = 64;
    source.refused_call = next + 2;
    hp_trim(&heap);
    assert_null(hp_malloc(&heap, 100));
    assert_int_equal(source.calls, next + 2);
    assert_true(hp_check(&heap));
}

TEST(a_grant_below_the_heap_is_given_back)
{
    start_with_free_top();
    source.at = 0;
    assert_null(hp_malloc(&heap, 20000));
    assert_int_equal(source.at, 0);
    assert_non_null(hp_malloc(&heap, 100));
    assert_true(hp_check(&heap) && foreign_bytes_intact());
}

static void *counted_refusal(void *context, __attribute__((unused)) intptr_t increment)
{
    ++*(unsigned *)context;
    return NULL;
}

TEST(a_source_gets_its_context_and_may_refuse_with_null)
{
    unsigned calls = 0;
    hp_init_source(&heap, counted_refusal, &calls);
    assert_null(hp_malloc(&heap, 8));
    assert_int_equal(calls, 2);
    assert_true(hp_check(&heap));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(asks_in_whole_pieces),
        cmocka_unit_test(asks_for_just_what_is_missing_when_a_piece_is_refused),
        cmocka_unit_test(uses_the_last_byte_of_a_break_at_any_address),
        cmocka_unit_test(never_touches_a_gap_of_any_size),
        cmocka_unit_test(realloc_at_the_top_moves_when_the_break_has_jumped),
        cmocka_unit_test(trim_gives_back_the_free_top_and_the_heap_grows_again),
        cmocka_unit_test(trim_leaves_a_break_that_is_not_ours),
        cmocka_unit_test(trim_keeps_what_the_source_will_not_take),
        cmocka_unit_test(trim_undoes_itself_if_the_break_moves_at_the_last_moment),
        cmocka_unit_test(a_source_that_cannot_undo_a_trim_is_never_asked_again),
        cmocka_unit_test(a_grant_below_the_heap_is_given_back),
        cmocka_unit_test(a_source_gets_its_context_and_may_refuse_with_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
