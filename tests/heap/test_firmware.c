/* What firmware asks for: a stop on misuse, further regions, and counters. */
#define _DEFAULT_SOURCE
#include "source.h"
#include "unit.h"

#include <heapproof/image.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BUFFER = 2048, SLOTS = 24, SEEDS = 40, CALLS = 150 };

static unsigned char *buffer;
static void *stopped_at;
static bool is_locked;

static void take(void *context)
{
    *(bool *)context = true;
}

static void give(void *context)
{
    *(bool *)context = false;
}

static void note_stop(hp_heap *stopped, void *pointer)
{
    assert_true(stopped == &heap && !is_locked);
    stopped_at = pointer;
}

/* ASan poisons all of the arena but the buffer. */
static void start_in_buffer(void)
{
    start_heap(64, 100000);
    buffer = fake_sbrk(BUFFER);
    assert_true(hp_init_buffer(&heap, buffer, BUFFER));
    hp_set_lock(&heap, (hp_lock){take, give, &is_locked});
    hp_set_misuse_hook(&heap, note_stop);
}

static void expect_stopped_without_damage(void *pointer)
{
    unsigned char memory[BUFFER], handle[sizeof heap];
    memcpy(memory, buffer, BUFFER);
    memcpy(handle, &heap, sizeof heap);
    stopped_at = NULL;
    hp_free(&heap, pointer);
    assert_ptr_equal(stopped_at, pointer);
    for (size_t size = 1; size != 0; size = size == 1 ? SIZE_MAX : 0) {
        stopped_at = NULL;
        assert_null(hp_realloc(&heap, pointer, size));
        assert_ptr_equal(stopped_at, pointer);
    }
    assert_memory_equal(memory, buffer, BUFFER);
    assert_memory_equal(handle, &heap, sizeof heap);
}

TEST(a_second_free_is_stopped_whatever_the_block_merged_with)
{
    const char *orders[] = {"1", "01", "10", "12", "21", "012", "021", "102", "120", "201", "210"};
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        start_in_buffer();
        void *blocks[4];
        for (size_t j = 0; j < 4; j++)
            blocks[j] = hp_malloc(&heap, 24);
        for (const char *at = orders[i]; *at != '\0'; at++)
            hp_free(&heap, blocks[*at - '0']);
        for (const char *at = orders[i]; *at != '\0'; at++)
            expect_stopped_without_damage(blocks[*at - '0']);
    }
}

TEST(a_pointer_outside_the_heap_is_stopped_and_not_read)
{
    start_in_buffer();
    unsigned char *live = hp_malloc(&heap, 24);
    const uintptr_t first = (uintptr_t)live, end = (uintptr_t)buffer + BUFFER;
    const uintptr_t strays[] = {8,
                                16,
                                first - 8,
                                first - 16,
                                first + 1,
                                first + 4,
                                end,
                                end + 16,
                                first + 0x800000000 /* the same cell, modulo 2^32 */,
                                UINTPTR_MAX - 15,
                                (uintptr_t)&heap};
    for (size_t i = 0; i < sizeof strays / sizeof *strays; i++)
        expect_stopped_without_damage((void *)strays[i]);
    hp_init_sbrk(&heap, fake_sbrk);
    hp_set_misuse_hook(&heap, note_stop);
    expect_stopped_without_damage(live);
}

/* Payloads are not written, so every old header and link is still there to mislead. */
TEST(only_live_blocks_pass_however_the_memory_was_used_before)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        srandom(seed);
        start_in_buffer();
        void *slots[SLOTS] = {0};
        for (size_t call = 0; call < CALLS; call++) {
            void **slot = &slots[random() % SLOTS];
            size_t size = (size_t)random() % (seed % 2 == 0 ? 24 : 200);
            stopped_at = NULL;
            hp_free(&heap, *slot);
            assert_null(stopped_at);
            *slot = *slot != NULL      ? NULL
                    : random() % 4 > 0 ? hp_malloc(&heap, size)
                                       : hp_memalign(&heap, 32, size);
            for (unsigned char *pointer = buffer; pointer < buffer + BUFFER; pointer += 8) {
                bool is_live = false;
                for (size_t i = 0; i < SLOTS; i++)
                    is_live |= slots[i] == pointer;
                if (!is_live) {
                    hp_free(&heap, pointer);
                    assert(stopped_at == pointer);
                }
            }
        }
        assert_true(hp_check(&heap));
    }
}

TEST(a_payload_that_only_says_live_is_no_header)
{
    start_in_buffer();
    uint32_t *words = hp_calloc(&heap, 64, sizeof *words);
    const uint32_t sizes[] = {0, 8, 16, 32, 0x7FFFFFF0, UINT32_MAX};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        words[2] = sizes[i];
        words[3] = HP_LIVE;
        expect_stopped_without_damage(words + 4);
    }
}

TEST(without_a_hook_misuse_traps)
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGILL, SIG_DFL);
        start_heap(0, 100000);
        void *payload = hp_malloc(&heap, 1);
        hp_free(&heap, payload);
        hp_free(&heap, payload);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGILL);
}

TEST(regions_at_any_distance_serve_blocks_and_leave_what_lies_between)
{
    for (size_t distance = 0; distance < 70; distance++) {
        start_in_buffer();
        while (hp_malloc(&heap, 1) != NULL)
            continue;
        for (size_t size = HP_MIN_BUFFER; size < HP_MIN_BUFFER + 20; size++) {
            someone_else_takes(distance);
            unsigned char *region = fake_sbrk((intptr_t)size);
            assert_true(hp_add_region(&heap, region, size));
            unsigned char *payload = hp_malloc(&heap, 8);
            assert_true(payload != NULL && payload + 8 <= region + size);
            assert_true(all_bytes_are(granted + offset_of(payload), true, 8));
            while (hp_malloc(&heap, 1) != NULL)
                continue;
        }
        assert_true(hp_check(&heap) && foreign_bytes_intact() && hp_trim(&heap) == 0);
    }
}

TEST(a_region_that_cannot_be_used_is_refused)
{
    start_in_buffer();
    unsigned char *end = buffer + BUFFER;
    assert_false(hp_add_region(&heap, NULL, 100));
    assert_false(hp_add_region(&heap, end, HP_MIN_BUFFER - 1));
    assert_false(hp_add_region(&heap, end, (size_t)HP_MAX_HEAP + 1));
    assert_false(hp_add_region(&heap, arena, 64));
    assert_false(hp_add_region(&heap, end - 1, 100));
    assert_false(hp_add_region(&heap, (void *)((uintptr_t)end + HP_MAX_HEAP - 100), 100));
    assert_int_equal(hp_statistics(&heap).free_bytes, BUFFER - HP_ALIGN);
    hp_init_sbrk(&heap, fake_sbrk);
    assert_false(hp_add_region(&heap, buffer, BUFFER));
    assert_false(hp_init_buffer(&heap, NULL, 0));
    assert_true(hp_add_region(&heap, buffer, BUFFER) && hp_malloc(&heap, 1000) != NULL);
}

static void expect_usage(size_t in_use, size_t peak, size_t failures)
{
    hp_usage usage = hp_usage_of(&heap);
    assert_int_equal(usage.in_use, in_use);
    assert_int_equal(usage.peak, peak);
    assert_int_equal(usage.failures, failures);
}

TEST(usage_follows_every_call)
{
    start_in_buffer();
    expect_usage(0, 0, 0);
    void *first = hp_malloc(&heap, 104), *second = hp_calloc(&heap, 5, 8);
    expect_usage(160, 160, 0);
    first = hp_realloc(&heap, first, 200);
    expect_usage(256, 256, 0);
    hp_free(&heap, second);
    first = hp_realloc(&heap, first, 24);
    expect_usage(32, 256, 0);
    assert_true(!hp_malloc(&heap, BUFFER) && !hp_malloc(&heap, SIZE_MAX) &&
                !hp_calloc(&heap, SIZE_MAX, 2) && !hp_memalign(&heap, 24, 1) &&
                !hp_realloc(&heap, first, BUFFER) && !hp_realloc(&heap, first, SIZE_MAX));
    expect_usage(32, 256, 6);
    heap.failures = UINT32_MAX;
    assert_null(hp_malloc(&heap, BUFFER));
    expect_usage(32, 256, UINT32_MAX);
    hp_reset_peak(&heap);
    hp_free(&heap, hp_malloc(&heap, 8));
    expect_usage(32, 48, UINT32_MAX);
    assert_int_equal(hp_reopen(&heap, buffer, BUFFER, NULL, NULL, (hp_lock){0}), HP_REOPENED);
    expect_usage(32, 32, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_free_is_stopped_whatever_the_block_merged_with),
        cmocka_unit_test(a_pointer_outside_the_heap_is_stopped_and_not_read),
        cmocka_unit_test(only_live_blocks_pass_however_the_memory_was_used_before),
        cmocka_unit_test(a_payload_that_only_says_live_is_no_header),
        cmocka_unit_test(without_a_hook_misuse_traps),
        cmocka_unit_test(regions_at_any_distance_serve_blocks_and_leave_what_lies_between),
        cmocka_unit_test(a_region_that_cannot_be_used_is_refused),
        cmocka_unit_test(usage_follows_every_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
