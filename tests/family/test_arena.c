/* The arena never touches its buffer, so most of these buffers are made-up addresses. */
#include "counting_lock.h"

#include <heapproof/arena.h>
#include <string.h>

#define AT(address) ((void *)(uintptr_t)(address))

static hp_arena arena_at(uintptr_t address, size_t size)
{
    hp_arena arena;
    memset(&arena, 1, sizeof arena);
    assert_true(hp_arena_init(&arena, AT(address), size));
    return arena;
}

TEST(blocks_follow_one_another)
{
    hp_arena arena = arena_at(0x1003, 100);
    assert_ptr_equal(hp_arena_malloc(&arena, 5), AT(0x1010));
    assert_ptr_equal(hp_arena_memalign(&arena, 1, 2), AT(0x1015));
    assert_ptr_equal(hp_arena_memalign(&arena, 4, 0), AT(0x1018));
    assert_ptr_equal(hp_arena_memalign(&arena, 1, 0), AT(0x1019));
    assert_ptr_equal(hp_arena_memalign(&arena, 64, 1), AT(0x1040));
    assert_int_equal(hp_arena_mark(&arena), 0x1041 - 0x1003);
}

TEST(the_last_byte_is_used_and_no_more)
{
    for (size_t alignment = 1; alignment <= 128; alignment *= 2)
        for (uintptr_t skew = 1; skew <= alignment; skew++) {
            hp_arena arena = arena_at(0x1000 + skew, 200);
            size_t room = 200 - (alignment - skew);
            assert_null(hp_arena_memalign(&arena, alignment, room + 1));
            assert_ptr_equal(hp_arena_memalign(&arena, alignment, room), AT(0x1000 + alignment));
            assert_null(hp_arena_memalign(&arena, 1, 0));
        }
}

TEST(nothing_wraps_at_the_end_of_memory)
{
    hp_arena arena = arena_at(UINTPTR_MAX - 100, 100);
    for (size_t below = 0; below < 200; below++)
        assert_null(hp_arena_malloc(&arena, SIZE_MAX - below));
    for (size_t alignment = 128; alignment != 0; alignment *= 2)
        assert_null(hp_arena_memalign(&arena, alignment, 1));
    assert_int_equal(hp_arena_mark(&arena), 0);
    assert_ptr_equal(hp_arena_memalign(&arena, 1, 100), AT(UINTPTR_MAX - 100));
}

TEST(an_alignment_is_a_power_of_two)
{
    hp_arena arena = arena_at(0x1000, 1 << 20);
    for (size_t alignment = 0; alignment <= 300; alignment++)
        assert_int_equal(hp_arena_memalign(&arena, alignment, 1) != NULL,
                         __builtin_popcountl(alignment) == 1);
}

TEST(a_bad_buffer_leaves_an_arena_that_refuses)
{
    static const struct {
        uintptr_t address;
        size_t size;
    } buffers[] = {{0, 100}, {0x1000, 0}, {UINTPTR_MAX - 100, 101}, {0x1000, SIZE_MAX}};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) {
        hp_arena arena = arena_at(0x1000, 100);
        assert_false(hp_arena_init(&arena, AT(buffers[i].address), buffers[i].size));
        assert_null(hp_arena_memalign(&arena, 1, 0));
        hp_arena_reset(&arena);
        assert_null(hp_arena_malloc(&arena, 1));
    }
}

TEST(marks_nest_and_a_stale_one_is_refused)
{
    hp_arena arena = arena_at(0x1001, 1000);
    void *first = hp_arena_malloc(&arena, 10);
    size_t outer = hp_arena_mark(&arena);
    void *second = hp_arena_malloc(&arena, 10);
    size_t inner = hp_arena_mark(&arena);
    void *third = hp_arena_malloc(&arena, 10);

    assert_true(hp_arena_rewind(&arena, inner));
    assert_true(hp_arena_rewind(&arena, inner));
    assert_ptr_equal(hp_arena_malloc(&arena, 10), third);
    assert_true(hp_arena_rewind(&arena, outer));
    assert_false(hp_arena_rewind(&arena, inner));
    assert_ptr_equal(hp_arena_malloc(&arena, 10), second);
    hp_arena_reset(&arena);
    assert_false(hp_arena_rewind(&arena, outer));
    assert_ptr_equal(hp_arena_malloc(&arena, 10), first);
}

TEST(each_call_holds_the_lock_once)
{
    struct counter counter;
    hp_arena arena = arena_at(0x1000, 100);
    hp_arena_set_lock(&arena, counting_lock(&counter));
    assert_non_null(hp_arena_malloc(&arena, 1));
    assert_null(hp_arena_malloc(&arena, 1000));
    assert_non_null(hp_arena_memalign(&arena, 2, 1));
    assert_false(hp_arena_rewind(&arena, hp_arena_mark(&arena) + 1));
    hp_arena_reset(&arena);
    assert_int_equal(counter.releases, 6);
    assert_false(counter.is_held);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_follow_one_another),
        cmocka_unit_test(the_last_byte_is_used_and_no_more),
        cmocka_unit_test(nothing_wraps_at_the_end_of_memory),
        cmocka_unit_test(an_alignment_is_a_power_of_two),
        cmocka_unit_test(a_bad_buffer_leaves_an_arena_that_refuses),
        cmocka_unit_test(marks_nest_and_a_stale_one_is_refused),
        cmocka_unit_test(each_call_holds_the_lock_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
