/* Each test runs for all three ways, at all three alignments, with and without usable_size. */
#include "scripted_backing.h"

static hp_aligned aligned;
static struct script script;
static enum way way;
static size_t alignment;
static bool tells_size;

static void in_every_configuration(void **state)
{
    void (*const *test)(void) = *state;
    for (unsigned i = 0; i < WAYS * 3 * 2; i++) {
        way = i % WAYS;
        alignment = (size_t)16 << i / WAYS % 3;
        tells_size = i / WAYS / 3;
        hp_backing backing = scripted_backing(&script, way, tells_size);
        memset(&aligned, 1, sizeof aligned);
        assert_true(hp_aligned_init(&aligned, &backing, alignment));
        hp_aligned_set_lock(&aligned, counting_lock(&script.lock));
        (*test)();
        assert_int_equal(script.live, 0);
        assert_false(script.lock.is_held);
    }
}

#define EVERYWHERE(test)                                                                           \
    {                                                                                              \
        .name = #test, .test_func = in_every_configuration,                                        \
        .initial_state = (void (*[])(void)){test},                                                 \
    }

/* No byte of it is a distance, or equal to a neighbour. */
static unsigned char pattern[400];

static unsigned char *filled(size_t size)
{
    unsigned char *block = hp_aligned_malloc(&aligned, size);
    assert_non_null(block);
    return memcpy(block, pattern, size);
}

static void a_block_comes_the_documented_way(void)
{
    for (script.skew = 0; script.skew < SKEWS; script.skew++) {
        unsigned char *block = filled(100);
        size_t distance = way == OVER_ALLOCATION ? alignment - script.skew % alignment : 0;
        assert_int_equal((uintptr_t)block % alignment, 0);
        assert_int_equal(script.last_way, way);
        assert_ptr_equal(block, script.last_start + distance);
        assert_int_equal(script.last_size, way == OVER_ALLOCATION ? 100 + alignment : 100);
        if (way == OVER_ALLOCATION)
            assert_int_equal(block[-1], distance);
        hp_aligned_free(&aligned, block);
    }
}

static void resize_between(size_t old_skew, size_t old_size, size_t skew, size_t size)
{
    script.skew = old_skew;
    unsigned char *block = filled(old_size);
    script.skew = skew;
    block = hp_aligned_realloc(&aligned, block, size);
    assert_non_null(block);
    assert_int_equal((uintptr_t)block % alignment, 0);
    assert_memory_equal(block, pattern, old_size < size ? old_size : size);
    memset(block, 0, size);
    hp_aligned_free(&aligned, block);
}

static void realloc_keeps_alignment_and_contents_across_every_move(void)
{
    for (size_t from = 0; from < (way == OVER_ALLOCATION ? alignment : 1); from++)
        for (size_t to = 0; to < alignment; to++) {
            resize_between(from, 150, to, 400);
            resize_between(from, 400, to, 150);
            resize_between(from, 1 + to % 3, to, 1 + from % 3);
        }
}

static void a_refusal_at_any_request_leaves_the_block_intact(void)
{
    script.skew = 3;
    for (unsigned nth = 1; nth <= (way == OVER_ALLOCATION ? 1 : 2); nth++) {
        unsigned char *block = filled(150);
        script.refused = script.requests + nth;
        assert_null(hp_aligned_realloc(&aligned, block, 400));
        assert_memory_equal(block, pattern, 150);
        assert_int_equal(script.live, 1);
        hp_aligned_free(&aligned, block);
    }
    script.refused = script.requests + 1;
    assert_null(hp_aligned_malloc(&aligned, 1));
}

static void a_known_size_spares_the_new_bytes(void)
{
    if (way == OVER_ALLOCATION)
        return;
    unsigned char *block = filled(1);
    script.skew = 1;
    block = hp_aligned_realloc(&aligned, block, 1000);
    enum { DIRT_OF_SPARE = 2, DIRT_OF_RESIZED = 3 };
    assert_int_equal(block[999], tells_size ? DIRT_OF_SPARE : DIRT_OF_RESIZED);
    hp_aligned_free(&aligned, block);
}

static bool reaches_the_backing(size_t size)
{
    unsigned before = script.requests;
    hp_aligned_free(&aligned, hp_aligned_malloc(&aligned, size));
    return script.requests != before;
}

static void sizes_above_the_maximum_less_32_are_refused(void)
{
    assert_true(reaches_the_backing(INT32_MAX - 32));
    assert_false(reaches_the_backing(INT32_MAX - 31));

    unsigned char *block = filled(150);
    hp_aligned_set_max(&aligned, 100);
    assert_true(reaches_the_backing(68));
    assert_false(reaches_the_backing(69));
    assert_null(hp_aligned_realloc(&aligned, block, 69));
    assert_memory_equal(block, pattern, 150);
    block = hp_aligned_realloc(&aligned, block, 68);
    assert_non_null(block);
    hp_aligned_free(&aligned, block);
}

static void no_size_wraps_under_any_maximum(void)
{
    for (size_t max = 0; max <= 32; max++) {
        hp_aligned_set_max(&aligned, max);
        assert_int_equal(reaches_the_backing(0), max == 32);
        assert_false(reaches_the_backing(1));
    }
    hp_aligned_set_max(&aligned, SIZE_MAX);
    unsigned char *block = filled(1);
    for (size_t below = 0; below < 100; below++) {
        assert_null(hp_aligned_malloc(&aligned, SIZE_MAX - below));
        assert_null(hp_aligned_realloc(&aligned, block, SIZE_MAX - below));
    }
    hp_aligned_free(&aligned, block);
}

static void size_zero_gets_a_byte_and_null_is_no_block(void)
{
    hp_aligned_free(&aligned, NULL);
    unsigned char *block = hp_aligned_realloc(&aligned, NULL, 0);
    assert_non_null(block);
    *block = 7;
    block = hp_aligned_realloc(&aligned, block, 0);
    assert_non_null(block);
    assert_int_equal(*block, 7);
    hp_aligned_free(&aligned, block);
}

static void expect_unusable(hp_backing backing, size_t wanted_alignment)
{
    assert_false(hp_aligned_init(&aligned, &backing, wanted_alignment));
    hp_aligned_set_max(&aligned, 1000);
    assert_null(hp_aligned_malloc(&aligned, 1));
    assert_int_equal(script.requests, 0);
}

static void a_bad_init_leaves_an_allocator_that_refuses(void)
{
    const hp_backing sound = scripted_backing(&script, way, tells_size);
    hp_backing lacking[] = {sound, sound, sound};
    lacking[0].malloc = NULL;
    lacking[1].realloc = NULL;
    lacking[2].free = NULL;
    for (size_t i = 0; i < 3; i++)
        expect_unusable(lacking[i], alignment);
    for (size_t other = 0; other <= 256; other++)
        if (other != 16 && other != 32 && other != 64)
            expect_unusable(sound, other);
}

int main(void)
{
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (unsigned char)(65 + i % 163);
    const struct CMUnitTest tests[] = {
        EVERYWHERE(a_block_comes_the_documented_way),
        EVERYWHERE(realloc_keeps_alignment_and_contents_across_every_move),
        EVERYWHERE(a_refusal_at_any_request_leaves_the_block_intact),
        EVERYWHERE(a_known_size_spares_the_new_bytes),
        EVERYWHERE(sizes_above_the_maximum_less_32_are_refused),
        EVERYWHERE(no_size_wraps_under_any_maximum),
        EVERYWHERE(size_zero_gets_a_byte_and_null_is_no_block),
        EVERYWHERE(a_bad_init_leaves_an_allocator_that_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
