/* Pools come from malloc at their exact size, so that ASan sees any access outside them. */
#include "counting_lock.h"

#include "base/random.h"

#include <heapproof/buddy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static hp_buddy buddy;
static char *allocation, *pool;
static size_t pool_size;

static bool start(size_t skew, size_t size)
{
    free(allocation);
    assert_int_equal(posix_memalign((void **)&allocation, 4096, skew + size), 0);
    pool = allocation + skew;
    pool_size = size;
    memset(pool, 0xA5, size);
    memset(&buddy, 1, sizeof buddy);
    return hp_buddy_init(&buddy, pool, size);
}

/* The blocks' sizes in address order, with a star on each live one. */
static const char *picture(const hp_buddy *of)
{
    static char text[8192];
    size_t length = 0;
    hp_buddy_block block;
    text[1] = '\0';
    for (size_t at = 0; (block = hp_buddy_block_at(of, at)).size > 0; at += block.size) {
        assert_true(length < sizeof text - 32);
        length += (size_t)sprintf(text + length, " %zu%s", block.size, block.live ? "*" : "");
    }
    return text + 1;
}

#define assert_blocks(expected) assert_string_equal(picture(&buddy), expected)

TEST(blocks_split_and_merge_as_the_manual_shows)
{
    start(0, HP_BUDDY_POOL_SIZE(320));
    assert_blocks("256 64");
    char *a = hp_buddy_malloc(&buddy, 20);
    assert_blocks("256 32* 32");
    char *b = hp_buddy_malloc(&buddy, 50);
    assert_blocks("64* 64 128 32* 32");
    char *c = hp_buddy_malloc(&buddy, 64);
    assert_blocks("64* 64* 128 32* 32");
    hp_buddy_free(&buddy, b);
    assert_blocks("64 64* 128 32* 32");
    hp_buddy_free(&buddy, c);
    assert_blocks("256 32* 32");
    assert_ptr_equal(a, pool + 256);
}

TEST(every_pool_gives_all_its_units_and_gets_them_back)
{
    for (size_t size = 0; size < 700; size++) {
        size_t skew = size * 7 % 32, padding = -skew % 16;
        size_t units = size < padding ? 0 : (size - padding) / 18;
        assert_int_equal(start(skew, size), units > 0);
        char *at_first = strdup(picture(&buddy));
        size_t count = 0;
        for (char *block; (block = hp_buddy_malloc(&buddy, 16)) != NULL; count++)
            memset(block, 0xFF, 16);
        assert_int_equal(count, units);
        assert_int_equal(hp_buddy_largest_free(&buddy), 0);
        for (size_t i = 0; i < units; i++) /* 41 is a prime above any count here */
            hp_buddy_free(&buddy, pool + padding + i * 41 % units * 16);
        assert_blocks(at_first);
        assert_true(hp_buddy_check(&buddy));
        free(at_first);
    }
}

TEST(no_pool_is_an_allocator_that_refuses)
{
    assert_false(hp_buddy_init(&buddy, NULL, 4096));
    assert_null(hp_buddy_malloc(&buddy, 0));
    assert_null(hp_buddy_memalign(&buddy, 16, 0));
    assert_int_equal(hp_buddy_largest_free(&buddy), 0);
    assert_true(hp_buddy_check(&buddy));
    assert_blocks("");
}

TEST(a_pool_beyond_4_gib_is_used_whole)
{
    const size_t gib = (size_t)1 << 30, size = HP_BUDDY_POOL_SIZE(9 * gib);
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    assert_true(hp_buddy_init(&buddy, memory, size));
    assert_ptr_equal(hp_buddy_malloc(&buddy, 1), memory + 8 * gib);
    assert_ptr_equal(hp_buddy_malloc(&buddy, 4 * gib + 1), memory);
    assert_int_equal(hp_buddy_usable_size(&buddy, memory), 8 * gib);
    assert_int_equal(hp_buddy_largest_free(&buddy), gib / 2);
    munmap(memory, size);
}

TEST(impossible_sizes_fail_and_change_nothing)
{
    start(16, HP_BUDDY_POOL_SIZE(1024));
    char *block = hp_buddy_memalign(&buddy, 64, 16);
    for (size_t size = SIZE_MAX; size > 1024; size = size > SIZE_MAX - 80 ? size - 1 : size / 2) {
        assert_null(hp_buddy_malloc(&buddy, size));
        assert_null(hp_buddy_calloc(&buddy, size, 2));
        assert_null(hp_buddy_realloc(&buddy, block, size));
        assert_null(hp_buddy_memalign(&buddy, 64, size));
        assert_null(hp_buddy_memalign(&buddy, size / 2 + 1, 1024));
        assert_blocks("64* 64 128 256 512");
    }
    assert_null(hp_buddy_calloc(&buddy, SIZE_MAX / 2 + 2, 2));
}

TEST(a_pointer_into_no_live_block_changes_nothing)
{
    start(0, HP_BUDDY_POOL_SIZE(64));
    hp_buddy_malloc(&buddy, 16);
    char *freed = hp_buddy_malloc(&buddy, 16), elsewhere;
    hp_buddy_free(&buddy, freed);
    char *strays[] = {freed, pool + 40, pool + 64, (char *)&buddy, &elsewhere};
    for (size_t i = 0; i < sizeof strays / sizeof *strays; i++) {
        hp_buddy_free(&buddy, strays[i]);
        assert_null(hp_buddy_realloc(&buddy, strays[i], 1));
        assert_int_equal(hp_buddy_usable_size(&buddy, strays[i]), 0);
        assert_blocks("16* 16 32");
    }
}

TEST(realloc_stays_in_place_when_it_can)
{
    start(0, HP_BUDDY_POOL_SIZE(256));
    char *block = hp_buddy_realloc(&buddy, NULL, 6);
    memcpy(block, "buddy", 6);
    assert_ptr_equal(hp_buddy_realloc(&buddy, block, 256), block);
    assert_ptr_equal(hp_buddy_realloc(&buddy, block, 0), block);
    hp_buddy_malloc(&buddy, 64);
    assert_null(hp_buddy_realloc(&buddy, block, 129));
    assert_blocks("16* 16 32 64* 128");
    assert_string_equal(hp_buddy_realloc(&buddy, block, 65), "buddy");
    assert_blocks("64 64* 128*");
}

TEST(memalign_wastes_nothing_in_an_aligned_pool)
{
    start(0, HP_BUDDY_POOL_SIZE(512));
    assert_ptr_equal(hp_buddy_memalign(&buddy, 256, 256), pool);
    assert_ptr_equal(hp_buddy_memalign(&buddy, 256, 1), pool + 256);
    assert_blocks("256* 16* 16 32 64 128");
    for (size_t alignment = 0; alignment <= 128; alignment++) {
        char *block = hp_buddy_memalign(&buddy, alignment, 1);
        assert_int_equal(block != NULL, __builtin_popcountl(alignment) == 1);
        hp_buddy_free(&buddy, block);
    }
}

TEST(memalign_skips_into_the_block_in_any_other)
{
    start(48, HP_BUDDY_POOL_SIZE(512));
    char *block = hp_buddy_memalign(&buddy, 64, 64);
    assert_ptr_equal(block, pool + 16);
    assert_int_equal(hp_buddy_usable_size(&buddy, block), 128 - 16);
    hp_buddy_free(&buddy, block);
    assert_blocks("512");
}

/* One random call on one of `blocks`. */
static void churn(struct random *random, char *blocks[static 24])
{
    char **block = &blocks[below(random, 24)];
    hp_buddy_free(&buddy, *block);
    *block = one_in(random, 3) ? NULL : hp_buddy_malloc(&buddy, 16U << below(random, 6));
}

TEST(the_largest_block_is_split_last)
{
    struct random random = {1};
    char *blocks[24] = {0};
    start(0, 5000);
    for (int round = 0; round < 3000; round++) {
        churn(&random, blocks);
        size_t size = 16U << below(&random, 6), largest = hp_buddy_largest_free(&buddy), fit = 0;
        hp_buddy_block block;
        for (size_t at = 0; (block = hp_buddy_block_at(&buddy, at)).size > 0; at += block.size)
            fit += !block.live && block.size >= size;
        char *payload = hp_buddy_malloc(&buddy, size);
        assert_int_equal(payload != NULL, fit > 0);
        assert_int_equal(hp_buddy_largest_free(&buddy) == largest, fit != 1);
        hp_buddy_free(&buddy, payload);
    }
}

TEST(a_copy_carries_on_at_another_address)
{
    struct random random = {2};
    char *blocks[24] = {0};
    start(5, 5000);
    for (int round = 0; round < 100; round++)
        churn(&random, blocks);
    char *before = strdup(picture(&buddy)), *memory = malloc(21 + pool_size), *copy = memory + 21;
    memcpy(copy, pool, pool_size);
    hp_buddy moved;
    assert_true(hp_buddy_attach(&moved, copy, pool_size));
    assert_string_equal(picture(&moved), before);
    assert_int_equal((char *)hp_buddy_malloc(&moved, 30) - copy,
                     (char *)hp_buddy_malloc(&buddy, 30) - pool);

    memset(copy, 0, pool_size);
    assert_false(hp_buddy_attach(&moved, copy, pool_size));
    assert_null(hp_buddy_malloc(&moved, 1));
    free(before);
    free(memory);
}

/* Damage can leave another sound tree, such as one in which a free block has become live. */
TEST(a_tree_with_any_byte_changed_is_refused_or_works)
{
    size_t refused = 0, accepted = 0;
    for (size_t at = 176; at < HP_BUDDY_POOL_SIZE(176); at++)
        for (int value = -128; value < 128; value++) {
            start(0, HP_BUDDY_POOL_SIZE(176));
            for (int i = 0; i < 3; i++)
                hp_buddy_malloc(&buddy, 32);
            pool[at] = (char)value;
            bool is_sound = hp_buddy_check(&buddy);
            assert_int_equal(hp_buddy_attach(&buddy, pool, pool_size), is_sound);
            refused += !is_sound;
            accepted += is_sound;
            for (size_t offset = 0; offset < 176; offset += 16)
                hp_buddy_free(&buddy, pool + offset);
            assert_blocks(is_sound ? "128 32 16" : "");
        }
    assert_true(refused >= 7 * 254); /* seven nodes are in the tree */
    assert_true(accepted >= 15 * 256);
}

TEST(each_call_holds_the_lock_once)
{
    struct counter counter;
    start(0, 1000);
    hp_buddy_set_lock(&buddy, counting_lock(&counter));
    char *block = hp_buddy_malloc(&buddy, 1);
    hp_buddy_malloc(&buddy, 2000);
    hp_buddy_calloc(&buddy, 1, 1);
    hp_buddy_memalign(&buddy, 32, 1);
    hp_buddy_realloc(&buddy, NULL, 1);
    block = hp_buddy_realloc(&buddy, block, 100);
    hp_buddy_usable_size(&buddy, block);
    hp_buddy_free(&buddy, block);
    hp_buddy_largest_free(&buddy);
    hp_buddy_block_at(&buddy, 0);
    hp_buddy_check(&buddy);
    assert_int_equal(counter.releases, 11);
    assert_false(counter.is_held);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_split_and_merge_as_the_manual_shows),
        cmocka_unit_test(every_pool_gives_all_its_units_and_gets_them_back),
        cmocka_unit_test(no_pool_is_an_allocator_that_refuses),
        cmocka_unit_test(a_pool_beyond_4_gib_is_used_whole),
        cmocka_unit_test(impossible_sizes_fail_and_change_nothing),
        cmocka_unit_test(a_pointer_into_no_live_block_changes_nothing),
        cmocka_unit_test(realloc_stays_in_place_when_it_can),
        cmocka_unit_test(memalign_wastes_nothing_in_an_aligned_pool),
        cmocka_unit_test(memalign_skips_into_the_block_in_any_other),
        cmocka_unit_test(the_largest_block_is_split_last),
        cmocka_unit_test(a_copy_carries_on_at_another_address),
        cmocka_unit_test(a_tree_with_any_byte_changed_is_refused_or_works),
        cmocka_unit_test(each_call_holds_the_lock_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
