/* Each call, as a user sees it. */
#include "source.h"
#include "unit.h"

/* The break at which the first header needs no padding, at either alignment. */
enum { EVEN_START = 8, ROOM = 100000 };

static int fresh_heap(__attribute__((unused)) void **state)
{
    start_heap(EVEN_START, ROOM);
    return 0;
}

static int still_healthy(__attribute__((unused)) void **state)
{
    return hp_check(&heap) && foreign_bytes_intact() ? 0 : 1;
}

static void *filled(size_t size, unsigned char value)
{
    void *payload = hp_malloc(&heap, size);
    assert_non_null(payload);
    return memset(payload, value, size);
}

static void exhaust(void)
{
    source.end = source.at;
    while (hp_malloc(&heap, 1) != NULL)
        continue;
}

TEST(textbook_addresses_and_headers)
{
    const size_t sizes[] = {4, 8, 12, 16, 20, 24, 28, 100};
#if HP_ALIGN == 8
    const size_t addresses[] = {0x61a8, 0x61b8, 0x61c8, 0x61e0, 0x61f8, 0x6218, 0x6238, 0x6260};
    const int headers[] = {16, 16, 24, 24, 32, 32, 40, 112};
#else
    const size_t addresses[] = {0x61b0, 0x61c0, 0x61d0, 0x61f0, 0x6210, 0x6230, 0x6250, 0x6280};
    const int headers[] = {16, 16, 32, 32, 32, 32, 48, 112};
#endif
    start_heap(0x61a0, ROOM);
    for (size_t i = 0; i < 8; i++) {
        int *payload = hp_malloc(&heap, sizes[i]);
        assert_int_equal(offset_of(payload), addresses[i]);
        assert_int_equal(payload[-2], headers[i]);
    }
}

TEST(textbook_calls_to_sbrk)
{
    start_heap(0x61a0, ROOM);
    assert_int_equal(source.calls, 0);
    filled(4, 1);
    filled(4, 2);
    assert_int_equal(source.calls, 1);
    filled(8164, 3);
    assert_int_equal(source.calls, 2);
}

TEST(size_zero_and_null)
{
    void *first = hp_malloc(&heap, 0);
    void *second = hp_realloc(&heap, NULL, 0);
    assert_true(first != NULL && second != NULL && first != second);
    assert_non_null(hp_calloc(&heap, SIZE_MAX, 0));
    assert_non_null(hp_calloc(&heap, 0, SIZE_MAX));
    void *large = filled(500, 1);
    assert_ptr_equal(hp_realloc(&heap, large, 0), large);
    assert_int_equal(hp_usable_size(&heap, large), 8);
    hp_free(&heap, NULL);
    assert_int_equal(hp_usable_size(&heap, NULL), 0);
    assert_int_equal(hp_statistics(&heap).live_blocks, 5);
}

TEST(free_merges_with_both_neighbours_in_any_order)
{
    const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    for (size_t order = 0; order < 6; order++) {
        fresh_heap(NULL);
        void *blocks[3];
        for (size_t i = 0; i < 3; i++)
            blocks[i] = filled(40, 1);
        filled(8, 2);
        for (size_t i = 0; i < 3; i++)
            hp_free(&heap, blocks[orders[order][i]]);
        assert_int_equal(hp_first_block(&heap).size, 3 * 48);
        assert_ptr_equal(hp_malloc(&heap, 3 * 48 - 8), blocks[0]);
    }
}

TEST(a_block_splits_as_soon_as_the_rest_is_a_block)
{
    unsigned char *hole = filled(56, 1);
    filled(8, 2);
    hp_free(&heap, hole);
    assert_ptr_equal(hp_malloc(&heap, 48), hole);
    assert_int_equal(hp_usable_size(&heap, hole), 56);
    hp_free(&heap, hole);
    assert_ptr_equal(hp_malloc(&heap, 40), hole);
    assert_ptr_equal(hp_malloc(&heap, 8), hole + 48);
}

enum { DECOYS = 20, DECOY_SIZE = 1016, WANTED_SIZE = 1200 }; /* the two sizes share a bin */

/* Leaves a bin in which only the last block, which is returned, fits WANTED_SIZE. */
static void *bury_a_fit(unsigned char **decoys)
{
    void *fit = filled(WANTED_SIZE, 1);
    for (size_t i = 0; i < DECOYS; i++) {
        filled(8, 2);
        decoys[i] = filled(DECOY_SIZE, 3);
    }
    exhaust();
    hp_free(&heap, fit);
    for (size_t i = 0; i < DECOYS; i++)
        hp_free(&heap, decoys[i]);
    return fit;
}

/* Constant time, without a clock: ASan reports any look at the middle of the list. */
TEST(malloc_and_free_walk_no_list_while_the_heap_can_grow)
{
    unsigned char *decoys[DECOYS];
    bury_a_fit(decoys);
    source.end = EVEN_START + ROOM;
    for (size_t i = 0; i < DECOYS - 2; i++)
        ASAN_POISON_MEMORY_REGION(decoys[i] - 8, 16);
    hp_free(&heap, filled(WANTED_SIZE, 4));
    hp_free(&heap, filled(DECOY_SIZE, 5));
    for (size_t i = 0; i < DECOYS - 2; i++)
        ASAN_UNPOISON_MEMORY_REGION(decoys[i] - 8, 16);
}

TEST(malloc_searches_its_own_bin_before_it_gives_up)
{
    unsigned char *decoys[DECOYS];
    void *fit = bury_a_fit(decoys);
    assert_ptr_equal(hp_malloc(&heap, WANTED_SIZE), fit);
    assert_null(hp_malloc(&heap, WANTED_SIZE));
}

TEST(calloc_clears_a_used_block)
{
    void *dirty = filled(300, 0xFF);
    hp_free(&heap, dirty);
    assert_ptr_equal(hp_calloc(&heap, 3, 100), dirty);
    assert_true(all_bytes_are(dirty, 0, 300));
}

TEST(realloc_grows_into_a_free_neighbour_and_shrinks_in_place)
{
    unsigned char *block = filled(40, 7);
    void *neighbour = filled(40, 8);
    filled(8, 9);
    hp_free(&heap, neighbour);
    assert_ptr_equal(hp_realloc(&heap, block, 88), block);
    assert_true(all_bytes_are(block, 7, 40));
    assert_ptr_equal(hp_realloc(&heap, block, 24), block);
    assert_true(all_bytes_are(block, 7, 24));
    assert_ptr_equal(hp_malloc(&heap, 56), block + 32);
}

TEST(realloc_grows_at_the_top_with_no_room_for_a_copy)
{
    void *block = filled(ROOM * 6 / 10, 7);
    assert_ptr_equal(hp_realloc(&heap, block, ROOM * 9 / 10), block);
    assert_true(all_bytes_are(block, 7, ROOM * 6 / 10));
}

TEST(realloc_moves_when_it_must_and_frees_the_old_block)
{
    void *block = filled(40, 7);
    filled(8, 8);
    void *moved = hp_realloc(&heap, block, 41);
    assert_ptr_not_equal(moved, block);
    assert_true(all_bytes_are(moved, 7, 40));
    assert_int_equal(hp_first_block(&heap).state, HP_FREE);
}

TEST(sizes_that_would_wrap_fail_without_asking_the_source)
{
    void *block = filled(40, 7);
    for (size_t below = 0; below < 80; below++) {
        const size_t sizes[] = {SIZE_MAX - below, SIZE_MAX / 2 - below, UINT32_MAX - below,
                                (size_t)UINT32_MAX + 1 + below, HP_MAX_REQUEST + 1 + below};
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
            assert_null(hp_malloc(&heap, sizes[i]));
            assert_null(hp_calloc(&heap, 1, sizes[i]));
            assert_null(hp_calloc(&heap, sizes[i], sizes[i]));
            assert_null(hp_realloc(&heap, block, sizes[i]));
            assert_null(hp_memalign(&heap, 64, sizes[i]));
        }
    }
    assert_null(hp_calloc(&heap, SIZE_MAX / 2 + 2, 2));
    assert_null(hp_calloc(&heap, 0x10000, 0x10000));
    assert_null(hp_memalign(&heap, SIZE_MAX / 2 + 1, 1));
    assert_int_equal(source.calls, 1);
    assert_true(all_bytes_are(block, 7, 40));
}

TEST(a_failed_realloc_changes_nothing)
{
    void *block = filled(40, 7);
    void *neighbour = filled(40, 8);
    exhaust();
    hp_free(&heap, neighbour);
    assert_null(hp_realloc(&heap, block, 89));
    assert_int_equal(hp_usable_size(&heap, block), 40);
    assert_true(all_bytes_are(block, 7, 40));
    assert_ptr_equal(hp_malloc(&heap, 40), neighbour);
}

TEST(memalign_aligns_and_keeps_no_padding)
{
    for (size_t before = 8; before <= 72; before += 8)
        for (size_t alignment = 1; alignment <= 16384; alignment *= 2) {
            fresh_heap(NULL);
            filled(before, 1);
            void *block = hp_memalign(&heap, alignment, 100);
            assert_non_null(block);
            assert_int_equal((uintptr_t)block % alignment, 0);
            assert_in_range(hp_usable_size(&heap, block), 104, 112);
            assert_true(hp_check(&heap));
        }
    const size_t not_powers[] = {0, 3, 6, 24, 48, 4097, SIZE_MAX};
    for (size_t i = 0; i < sizeof not_powers / sizeof *not_powers; i++)
        assert_null(hp_memalign(&heap, not_powers[i], 8));
}

TEST(the_walker_and_statistics_describe_every_block)
{
    assert_int_equal(hp_first_block(&heap).state, HP_END);
    void *freed = filled(24, 1);
    void *live = filled(HP_PIECE - 32 - 24, 2);
    size_t live_bytes = hp_usable_size(&heap, live) + 8;
    someone_else_takes(160);
    void *beyond = filled(56, 3);
    hp_free(&heap, freed);

    hp_block block = hp_first_block(&heap);
    assert_true(block.state == HP_FREE && block.size == 32 && block.payload == NULL);
    block = hp_next_block(&heap, block);
    assert_true(block.state == HP_LIVE && block.offset == 32 && block.payload == live);
    hp_block gap = hp_next_block(&heap, block);
    assert_true(gap.state == HP_GAP && gap.offset + gap.size == HP_PIECE + 160);
    block = hp_next_block(&heap, gap);
    assert_true(block.state == HP_LIVE && block.size == 64 && block.payload == beyond);
    hp_block rest = hp_next_block(&heap, block);
    assert_int_equal(rest.state, HP_FREE);
    assert_int_equal(hp_next_block(&heap, rest).state, HP_END);

    hp_stats expected = {2, live_bytes + 64, 2, 32 + rest.size, 1, gap.size, rest.size};
    hp_stats stats = hp_statistics(&heap);
    assert_memory_equal(&stats, &expected, sizeof stats);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, fresh_heap, still_healthy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(textbook_addresses_and_headers),
        CASE(textbook_calls_to_sbrk),
        CASE(size_zero_and_null),
        CASE(free_merges_with_both_neighbours_in_any_order),
        CASE(a_block_splits_as_soon_as_the_rest_is_a_block),
        CASE(malloc_and_free_walk_no_list_while_the_heap_can_grow),
        CASE(malloc_searches_its_own_bin_before_it_gives_up),
        CASE(calloc_clears_a_used_block),
        CASE(realloc_grows_into_a_free_neighbour_and_shrinks_in_place),
        CASE(realloc_grows_at_the_top_with_no_room_for_a_copy),
        CASE(realloc_moves_when_it_must_and_frees_the_old_block),
        CASE(sizes_that_would_wrap_fail_without_asking_the_source),
        CASE(a_failed_realloc_changes_nothing),
        CASE(memalign_aligns_and_keeps_no_padding),
        CASE(the_walker_and_statistics_describe_every_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
