#include "mutator/records.h"
#include "mutator/schedule.h"
#include "trace/raw.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const struct environment measuring = {.costs = true};

static void offer_malloc(uint64_t size, uint64_t value)
{
    static uint8_t bytes[RAW_MAX_SIZE];
    struct call call = {.op = OP_MALLOC, .size = size};
    struct trace trace = {measuring, &call, 1};
    offer_as_record((struct input){bytes, raw_encode(&trace, bytes, sizeof bytes)}, 0, value);
}

static void only_the_costliest_input_of_a_tier_is_kept(void **state)
{
    (void)state;
    struct random random = {1};
    struct trace taken = {0};
    size_t tier = tier_of(&measuring), found = 0;
    offer_malloc(8, 100);
    offer_malloc(16, 300);
    offer_malloc(24, 200);
    for (int i = 0; i < 64; i++) {
        assert_false(take_record(&random, tier + 1, &taken));
        found += take_record(&random, tier, &taken);
    }
    assert_true(found > 0);
    assert_int_equal(taken.calls[0].size, 16);
    trace_destroy(&taken);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_costliest_input_of_a_tier_is_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
