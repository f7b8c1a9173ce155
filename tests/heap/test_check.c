/* hp_check on each kind of damage. ASan reports any read outside the buffer. */
#define _DEFAULT_SOURCE
#include "source.h"
#include "unit.h"

#include <stdlib.h>

enum { BLOCKS = 7, SIZE = 40, BUFFER = 8 + BLOCKS * (SIZE + 8) + 8 };
enum { SIZE_WORD = -2, TAG_WORD = -1, NEXT_WORD = 0, PREVIOUS_WORD = 1 }; /* from a payload */

static uint32_t *blocks[BLOCKS];

/* A full buffer. Blocks 5, 3 and 1 are free, and listed in that order. */
static void build(void)
{
    start_heap(8, BUFFER);
    assert_true(hp_init_buffer(&heap, fake_sbrk(BUFFER - 8), BUFFER - 8));
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = hp_calloc(&heap, 1, SIZE);
    for (size_t i = 1; i < BLOCKS; i += 2)
        hp_free(&heap, blocks[i]);
    assert_true(hp_check(&heap));
}

static uint32_t link_to(size_t i)
{
    return (uint32_t)(i * (SIZE + 8));
}

static void expect_every_flip_noticed(uint32_t *word)
{
    for (uint32_t mask = 1; mask != 0; mask <<= 1) {
        *word ^= mask;
        assert_true(!hp_check(&heap));
        *word ^= mask;
    }
    assert_true(hp_check(&heap));
}

TEST(any_flipped_bit_of_a_header_or_link)
{
    build();
    for (size_t i = 0; i < BLOCKS; i++) {
        bool is_free = i % 2 == 1;
        expect_every_flip_noticed(blocks[i] + SIZE_WORD);
        expect_every_flip_noticed(blocks[i] + TAG_WORD);
        for (size_t word = NEXT_WORD; is_free && word <= PREVIOUS_WORD; word++)
            expect_every_flip_noticed(blocks[i] + word);
    }
    uint32_t *end_marker = blocks[BLOCKS - 1] + SIZE / sizeof(uint32_t);
    expect_every_flip_noticed(end_marker);
    expect_every_flip_noticed(end_marker + 1);
}

TEST(any_flipped_bit_of_the_bins_or_the_top)
{
    build();
    for (size_t bin = 0; bin < HP_BINS; bin++) {
        expect_every_flip_noticed(&heap.bins[bin]);
        heap.occupied[bin / 32] ^= 1U << bin % 32;
        assert_false(hp_check(&heap));
        heap.occupied[bin / 32] ^= 1U << bin % 32;
    }
    expect_every_flip_noticed(&heap.top);
}

TEST(an_overflow_by_one_byte)
{
    build();
    ((unsigned char *)blocks[0])[SIZE] = 0;
    assert_false(hp_check(&heap));
}

TEST(a_cycle_in_a_list)
{
    build();
    blocks[1][NEXT_WORD] = link_to(5);
    blocks[5][PREVIOUS_WORD] = link_to(1);
    assert_false(hp_check(&heap));
}

TEST(a_free_block_that_is_in_no_list)
{
    build();
    blocks[5][NEXT_WORD] = link_to(1);
    blocks[1][PREVIOUS_WORD] = link_to(5);
    assert_false(hp_check(&heap));
}

TEST(a_live_block_in_a_list)
{
    build();
    blocks[3][TAG_WORD] ^= HP_FREE ^ HP_LIVE;
    assert_false(hp_check(&heap));
}

TEST(free_neighbours_that_were_not_merged)
{
    build();
    blocks[0][TAG_WORD] ^= HP_FREE ^ HP_LIVE;
    blocks[0][NEXT_WORD] = blocks[1][NEXT_WORD];
    blocks[0][PREVIOUS_WORD] = link_to(1);
    blocks[1][NEXT_WORD] = link_to(0);
    assert_false(hp_check(&heap));
}

TEST(a_list_in_the_wrong_bin)
{
    build();
    size_t bin = (size_t)__builtin_ctz(heap.occupied[0]);
    heap.bins[bin + 1] = heap.bins[bin];
    heap.bins[bin] = heap.bins[0];
    heap.occupied[0] <<= 1;
    assert_false(hp_check(&heap));
}

TEST(plausible_rubbish_never_leads_outside_the_heap)
{
    srandom(1);
    build();
    unsigned char healthy[BUFFER - 8];
    uint32_t *words = blocks[0] + SIZE_WORD;
    memcpy(healthy, words, sizeof healthy);
    size_t noticed = 0;
    for (size_t round = 0; round < 20000; round++) {
        memcpy(words, healthy, sizeof healthy);
        for (size_t i = 0; i < 8; i++)
            words[(size_t)random() % (sizeof healthy / sizeof *words)] = (uint32_t)random() % 400;
        noticed += !hp_check(&heap);
    }
    assert_true(noticed > 15000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_flipped_bit_of_a_header_or_link),
        cmocka_unit_test(any_flipped_bit_of_the_bins_or_the_top),
        cmocka_unit_test(an_overflow_by_one_byte),
        cmocka_unit_test(a_cycle_in_a_list),
        cmocka_unit_test(a_free_block_that_is_in_no_list),
        cmocka_unit_test(a_live_block_in_a_list),
        cmocka_unit_test(free_neighbours_that_were_not_merged),
        cmocka_unit_test(a_list_in_the_wrong_bin),
        cmocka_unit_test(plausible_rubbish_never_leads_outside_the_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
