/* Heaps that are copied, saved and mapped elsewhere. */
#define _DEFAULT_SOURCE
#include "source.h"
#include "unit.h"

#include <heapproof/image.h>
#include <stdio.h>
#include <sys/mman.h>

enum { BYTES = 4096, BLOCKS = 9, SIZE = 40, STRIDE = SIZE + 8, FIRST = HP_ALIGN };

static _Alignas(16) unsigned char original[BYTES], copy[2 * BYTES];

static hp_verdict reopen(void *memory, size_t size)
{
    return hp_reopen(&heap, memory, size, NULL, NULL, (hp_lock){0});
}

/* Even blocks are live and filled with their number. */
static void build(void)
{
    assert_true(hp_init_buffer(&heap, original, BYTES));
    for (int i = 0; i < BLOCKS; i++)
        memset(hp_malloc(&heap, SIZE), i, SIZE);
    for (size_t i = 1; i < BLOCKS; i += 2)
        hp_free(&heap, original + FIRST + i * STRIDE);
    memcpy(copy, original, BYTES);
}

static void expect_to_carry_on(unsigned char *memory, size_t size)
{
    memset(original, 0xEE, BYTES);
    assert_int_equal(reopen(memory, size), HP_REOPENED);
    assert_true(hp_check(&heap));
    unsigned char *hole = hp_malloc(&heap, SIZE);
    assert_in_range(hole - memory, FIRST, BLOCKS * STRIDE);
    hp_free(&heap, hole);
    for (size_t i = 0; i < BLOCKS; i += 2) {
        assert_true(all_bytes_are(memory + FIRST + i * STRIDE, (unsigned char)i, SIZE));
        hp_free(&heap, memory + FIRST + i * STRIDE);
    }
    assert_int_equal(hp_statistics(&heap).largest_free, size - HP_ALIGN);
    assert_true(all_bytes_are(original, 0xEE, BYTES));
}

TEST(a_copy_carries_on_and_uses_more_room)
{
    build();
    expect_to_carry_on(copy, BYTES);
    build();
    expect_to_carry_on(copy, sizeof copy);
}

TEST(a_full_heap_takes_any_amount_of_room)
{
    for (size_t spare = 0; spare < 64; spare++) {
        assert_true(hp_init_buffer(&heap, copy, BYTES));
        size_t whole = hp_statistics(&heap).largest_free - 8;
        void *last = hp_malloc(&heap, whole);
        assert_int_equal(reopen(copy, BYTES + spare), HP_REOPENED);
        hp_free(&heap, last);
        size_t more = spare < 16 ? 0 : spare / HP_ALIGN * HP_ALIGN;
        assert_null(hp_malloc(&heap, whole + more + 1));
        assert_non_null(hp_malloc(&heap, whole + more));
        assert_true(hp_check(&heap));
    }
}

TEST(a_file_is_mapped)
{
    build();
    FILE *file = tmpfile();
    assert_int_equal(fwrite(original, 1, BYTES, file), BYTES);
    assert_int_equal(fflush(file), 0);
    void *mapped = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
    expect_to_carry_on(mapped, BYTES);
    munmap(mapped, BYTES);
    assert_int_equal(fclose(file), 0);
}

static void *source_in_arena(void *context, intptr_t increment)
{
    assert_ptr_equal(context, &source);
    return fake_sbrk(increment);
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

TEST(gaps_stay_and_source_and_lock_are_taken_afresh)
{
    start_heap(8, 100000);
    assert_non_null(hp_malloc(&heap, 8000));
    someone_else_takes(100);
    assert_non_null(hp_malloc(&heap, 8000));
    hp_stats before = hp_statistics(&heap);
    hp_image image = hp_image_of(&heap);
    int calls = 0;
    assert_int_equal(hp_reopen(&heap, image.start, source.at - offset_of(image.start),
                               source_in_arena, &source, (hp_lock){count_call, count_call, &calls}),
                     HP_REOPENED);
    assert_non_null(hp_malloc(&heap, 20000));
    assert_int_equal(calls, 2);
    assert_int_equal(before.gaps, 1);
    assert_int_equal(hp_statistics(&heap).gap_bytes, before.gap_bytes);
    assert_true(hp_check(&heap) && foreign_bytes_intact());
}

TEST(any_flipped_bit_of_a_header_is_refused_and_nothing_is_written)
{
    build();
    for (size_t i = 0; i <= BLOCKS + 1; i++) {
        size_t header = i <= BLOCKS ? FIRST - 8 + i * STRIDE : BYTES - 8;
        for (unsigned bit = 0; bit < 64; bit++) {
            copy[header + bit / 8] ^= 1U << bit % 8;
            bool in_format = i > BLOCKS && bit < 32;
            assert_int_equal(reopen(copy, BYTES), in_format ? HP_OTHER_FORMAT : HP_DAMAGED);
            assert_null(hp_malloc(&heap, 1));
            copy[header + bit / 8] ^= 1U << bit % 8;
            assert_memory_equal(copy, original, BYTES);
        }
    }
}

TEST(a_short_or_shifted_copy_is_refused)
{
    build();
    for (size_t size = 0; size < BYTES; size++)
        assert_int_equal(reopen(copy, size), HP_DAMAGED);
    for (size_t shift = 1; shift < HP_ALIGN; shift++) {
        memcpy(copy + shift, original, BYTES);
        assert_int_equal(reopen(copy + shift, BYTES), HP_DAMAGED);
    }
}

/* Users keep these, so this one must always open. */
TEST(format_1)
{
    _Alignas(16) uint32_t image[] = {
        0,
        0,
        32,
        2,
        7,
        7,
        7,
        7,
        7,
        7,
        16,
        32 + 1,
        0,
        0,
        16,
        16 + 7,
        0,
        0,
        0x48500100 + HP_ALIGN,
        16 + 4,
    };
    assert_int_equal(reopen(image + 2, sizeof image - 8), HP_REOPENED);
    hp_stats stats = hp_statistics(&heap);
    assert_true(stats.live_bytes == 32 && stats.free_bytes == 16 && stats.gap_bytes == 16);
    image[18] ^= 8 ^ 16;
    assert_int_equal(reopen(image + 2, sizeof image - 8), HP_OTHER_FORMAT);
}

/* Version 0.1.0 wrote these words. Its links are cell numbers, and all ones for none. */
TEST(an_image_of_the_first_release)
{
    /* clang-format off */
    _Alignas(16) uint32_t image[] = {
        0, 0,
        0x20, 0x02, 1, 1, 1, 1, 1, 1,
        0x20, 0x21, 0xFFFFFFFF, 0xC, 2, 2, 2, 2,
        0x20, 0x22, 3, 3, 3, 3, 3, 3,
        0x20, 0x21, 0x4, 0xFFFFFFFF, 4, 4, 4, 4,
        0x20, 0x22, 5, 5, 5, 5, 5, 5,
        0x10, 0x21, 0xFFFFFFFF, 0xFFFFFFFF,
        0x48500100 + HP_ALIGN, 0x14,
    };
    /* clang-format on */
    assert_int_equal(reopen(image + 2, sizeof image - 8), HP_REOPENED);
    assert_true(hp_check(&heap));
    assert_int_equal(hp_usage_of(&heap).in_use, 3 * 32);
    for (uint32_t i = 0; i < 5; i += 2) {
        uint32_t *payload = &image[4 + 8 * i];
        assert_true(payload[0] == i + 1 && payload[5] == i + 1);
        hp_free(&heap, payload);
    }
    assert_ptr_equal(hp_malloc(&heap, 168), image + 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_carries_on_and_uses_more_room),
        cmocka_unit_test(a_full_heap_takes_any_amount_of_room),
        cmocka_unit_test(a_file_is_mapped),
        cmocka_unit_test(gaps_stay_and_source_and_lock_are_taken_afresh),
        cmocka_unit_test(any_flipped_bit_of_a_header_is_refused_and_nothing_is_written),
        cmocka_unit_test(a_short_or_shifted_copy_is_refused),
        cmocka_unit_test(format_1),
        cmocka_unit_test(an_image_of_the_first_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
