#include "subject.h"

#include "base/process.h"
#include "run/guard.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

void *simulated_mmap(void *wanted, size_t length, int access, int flags, int file, off_t offset);
void *simulated_realloc(void *block, size_t size);

static bool is_open(const void *address, size_t size)
{
    return first_poisoned((uintptr_t)address, size) == 0;
}

static void the_break_is_guarded_to_the_byte(void **state)
{
    (void)state;
    struct system *system = &fresh_run()->system;
    system->environment.dirt = 0x5A;
    char *start = simulated_sbrk(24);
    assert_true(is_open(start, 24) && !is_open(start, 25) && start[23] == 0x5A);
    jump_break(system, 16, 0);
    assert_ptr_equal(simulated_sbrk(8), start + 40);
    assert_false(is_open(start + 24, 1));
    assert_ptr_equal(simulated_sbrk(-8), start + 48);
    assert_int_equal(system->grants.counts.held, 24);
    fresh_run();
    assert_false(is_open(start, 1));
}

/* Pages stay resident between sequences, in the near part and in the far one. */
static void a_new_mapping_is_zero_where_an_earlier_one_was_written(void **state)
{
    (void)state;
    static const size_t sizes[] = {MIB, 8 * MIB, 64 * MIB, 300 * MIB, KEPT_BYTES + MIB};
    for (size_t turn = 0; turn < 40; turn++) {
        size_t size = sizes[turn % LENGTH_OF(sizes)];
        fresh_run();
        char *start = simulated_mmap(NULL, size, turn % 2 ? PROT_NONE : READ_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_int_equal(simulated_mprotect(start, size, READ_WRITE), 0);
        for (size_t at = 0; at < size; at += size / 16 + 1) {
            assert_int_equal(start[at], 0);
            start[at] = 1;
        }
        if (turn % 4 == 0)
            assert_int_equal(simulated_munmap(start, size), 0);
    }
}

static void discarded_pages_do_not_pile_up(void **state)
{
    (void)state;
    fresh_run();
    guard_process(); /* its watchdog measures the process */
    size_t before = process_memory().resident;
    for (size_t i = 0; i < 32; i++) {
        char *start = simulated_mmap(NULL, 8 * MIB, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        fill_bytes((uintptr_t)start, (uintptr_t)start + 8 * MIB, 1);
        assert_int_equal(simulated_madvise(start, 8 * MIB, MADV_DONTNEED), 0);
    }
    assert_true(process_memory().resident < before + 128 * MIB);
}

/* In the near part and in the far one, and with holes that are too small for many requests. */
static void a_mapping_among_thousands_is_placed_without_a_walk(void **state)
{
    (void)state;
    enum { LIVE = 4000, TURNS = 3 * LIVE };
    static struct bytes mapped[LIVE];
    struct random random = {5};
    struct system *system = &fresh_run()->system;
    uint64_t before = counted_work, held = 0;
    for (size_t turn = 0; turn < TURNS; turn++) {
        struct bytes *slot = &mapped[turn < LIVE ? turn : below(&random, LIVE)];
        if (slot->size != 0)
            assert_int_equal(simulated_munmap((void *)slot->start, slot->size), 0);
        size_t size = PAGE_BYTES * (1 + below(&random, 6));
        char *start = simulated_mmap(NULL, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_true(start[0] == 0 && start[size - 1] == 0);
        start[0] = start[size - 1] = 1;
        held += size - slot->size;
        *slot = (struct bytes){(uintptr_t)start, size};
    }
    assert_int_equal(system->grants.counts.held, held); /* so none overlap */
    assert_true(system->space.areas[AREA_MAPPED].far_top != 0);
    assert_true(system->mappings.top - system->space.areas[AREA_MAPPED].start < 2 * held);
    assert_true(counted_work - before < TURNS * 6 * WORK_PER_SYSTEM_CALL);
}

static void refusals_come_when_they_are_due(void **state)
{
    (void)state;
    struct run *run = fresh_run();
    run_step(run, parsed("refuse 2 after 1")->calls[0], NULL);
    for (int i = 0; i < 4; i++)
        assert_int_equal(simulated_sbrk(8) == (void *)-1, i == 1 || i == 2);
    run->system.environment.limit = 24;
    assert_true(simulated_sbrk(9) == (void *)-1 && errno == ENOMEM);
    assert_true(simulated_sbrk(8) != (void *)-1);
}

static void a_mapping_is_zeroed_each_time(void **state)
{
    (void)state;
    fresh_run();
    for (int i = 0; i < 2; i++) {
        char *page =
            simulated_mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_true(is_open(page, PAGE_BYTES) && !is_open(page + PAGE_BYTES, 1));
        assert_int_equal(page[100]++, 0);
        assert_int_equal(simulated_munmap(page, 1), 0);
        assert_false(is_open(page, 1));
    }
}

static void libcs_realloc_keeps_the_contents_and_ends_the_old_block(void **state)
{
    (void)state;
    fresh_run();
    char *old = simulated_realloc(NULL, 8);
    old[7] = 7;
    char *grown = simulated_realloc(old, 100);
    assert_true(grown[7] == 7 && is_open(grown, 100) && !is_open(grown, 101) && !is_open(old, 1));
}

static void a_pool_has_the_address_that_was_asked_for(void **state)
{
    (void)state;
    struct system *system = &fresh_run()->system;
    uintptr_t pool = grant_region(system, 100, 13, APART_ABOVE);
    assert_int_equal(pool % PAGE_BYTES, 13);
    assert_int_equal(granted_from(system, pool + 1), 99);
    assert_string_equal(describe_address(system, pool + 8), "pool+8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_break_is_guarded_to_the_byte),
        cmocka_unit_test(a_new_mapping_is_zero_where_an_earlier_one_was_written),
        cmocka_unit_test(discarded_pages_do_not_pile_up),
        cmocka_unit_test(a_mapping_among_thousands_is_placed_without_a_walk),
        cmocka_unit_test(refusals_come_when_they_are_due),
        cmocka_unit_test(a_mapping_is_zeroed_each_time),
        cmocka_unit_test(libcs_realloc_keeps_the_contents_and_ends_the_old_block),
        cmocka_unit_test(a_pool_has_the_address_that_was_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
