#include "model/pattern.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MIB = 1 << 20 };

/* The block is exactly its size, so ASan sees a write past it. */
static void expect_every_byte_checked(size_t size)
{
    uint8_t *block = malloc(size);
    struct pattern pattern = pattern_numbered(size, MIB);
    pattern_write(pattern, (uintptr_t)block, size);
    assert_int_equal(pattern_mismatch(pattern, (uintptr_t)block, size, size), size);
    for (size_t at = 0; at < size; at++) {
        block[at] ^= 0x80;
        assert_int_equal(pattern_mismatch(pattern, (uintptr_t)block, size, size), at);
        assert_int_equal(pattern_mismatch(pattern, (uintptr_t)block, size, at), at);
        block[at] ^= 0x80;
    }
    free(block);
}

static void a_change_to_any_byte_shows(void **state)
{
    (void)state;
    for (size_t size = 1; size < 80; size++)
        expect_every_byte_checked(size);
    expect_every_byte_checked(4093);
    expect_every_byte_checked(8200);
}

static void contents_moved_by_a_power_of_two_show(void **state)
{
    (void)state;
    static uint8_t block[MIB];
    struct pattern pattern = pattern_numbered(1, MIB);
    for (size_t shift = 1; shift < MIB / 2; shift *= 2) {
        pattern_write(pattern, (uintptr_t)block, MIB);
        memmove(block, block + shift, 16);
        assert_true(pattern_mismatch(pattern, (uintptr_t)block, MIB, MIB) < 16);
    }
}

static void a_sampled_block_keeps_both_ends(void **state)
{
    (void)state;
    static uint8_t block[MIB];
    struct pattern pattern = pattern_plain(0xFF, 2048);
    pattern_write(pattern, (uintptr_t)block, MIB);
    block[MIB - 1] = 0x7F;
    assert_int_equal(pattern_mismatch(pattern, (uintptr_t)block, MIB, MIB), MIB - 1);
    block[0] = 0;
    assert_int_equal(pattern_mismatch(pattern, (uintptr_t)block, MIB, MIB), 0);
}

static void a_block_of_a_long_loop_is_checked_in_32_bytes_at_each_end(void **state)
{
    (void)state;
    for (size_t size = 1; size < 9000; size += 1 + size / 64) {
        uint8_t *block = calloc(size, 1);
        struct pattern pattern = pattern_numbered(size, SAMPLED_PATTERN);
        pattern_write(pattern, (uintptr_t)block, size);
        for (size_t at = 0; at < size; at++) {
            bool is_checked = at < SAMPLED_PATTERN / 2 || size - at <= SAMPLED_PATTERN / 2;
            block[at] ^= 0x80;
            assert_int_equal(pattern_mismatch(pattern, (uintptr_t)block, size, size),
                             is_checked ? at : size);
            block[at] ^= 0x80;
        }
        free(block);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_to_any_byte_shows),
        cmocka_unit_test(contents_moved_by_a_power_of_two_show),
        cmocka_unit_test(a_sampled_block_keeps_both_ends),
        cmocka_unit_test(a_block_of_a_long_loop_is_checked_in_32_bytes_at_each_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
