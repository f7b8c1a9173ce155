#include "base/random.h"
#include "mutator/mutate.h"
#include "target/target.h"
#include "trace/raw.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { INPUTS = 30000, NEAR = 64 };

const struct profile profile = {.operations = UINT64_MAX,
                                .machine = {.threads = 4, .may_pause = true},
                                .pool_min = 16,
                                .pool_max = 1U << 30};

static uint8_t bytes[RAW_MAX_SIZE], earlier[RAW_MAX_SIZE];
static struct trace trace;

/* Returns the most blocks that are live at once. */
static size_t expect_sound(size_t size)
{
    bool live[RAW_MAX_BLOCKS] = {false};
    size_t count = 0, most = 0;
    assert_true(size <= RAW_MAX_SIZE && raw_has_signature(bytes, size));
    raw_decode(&trace, bytes, size);
    for (const struct call *call = trace.calls; call < trace.calls + trace.length; call++) {
        if (has_variable(call)) {
            assert_int_equal(live[call->block], uses_block(call));
            live[call->block] = !has_trait(call->op, ENDS_BLOCK);
            count += creates_block(call) - has_trait(call->op, ENDS_BLOCK);
        }
        most = count > most ? count : most;
    }
    return most;
}

static void mutants_are_sound_and_reach_the_edges(void **state)
{
    (void)state;
    uint64_t just_below = 0, just_above = 0;
    uint64_t operations = 0;
    size_t size = 0, earlier_size = 0, most_live = 0, zeroes = 0, near_limit = 0;
    for (uint64_t seed = 0; seed < INPUTS; seed++) {
        struct input other = {earlier, seed % 4 == 0 ? earlier_size : 0};
        size = mutate((struct input){bytes, size}, other, bytes, sizeof bytes, seed);
        size_t live = expect_sound(size);
        most_live = live > most_live ? live : most_live;
        if (seed % 16 == 1)
            memcpy(earlier, bytes, earlier_size = size);
        for (const struct call *call = trace.calls; call < trace.calls + trace.length; call++) {
            operations |= UINT64_C(1) << call->op;
            if (count_of(call) != 1)
                continue;
            zeroes += call->size == 0;
            near_limit += call->size > SIZE_MAX - NEAR;
            uint64_t floor =
                call->size == 0 ? 0 : UINT64_C(1) << (63 - __builtin_clzll(call->size));
            just_above |= call->size - floor < NEAR ? floor : 0;
            just_below |= 2 * floor - call->size < NEAR ? 2 * floor : 0;
        }
    }
    assert_int_equal(operations,
                     (UINT64_C(1) << OP_DESTROY) - 1); /* the rest are for deep inputs */
    assert_int_equal(just_above, UINT64_MAX);
    assert_int_equal(just_below, UINT64_MAX - 1);
    assert_true(zeroes > 0 && near_limit > 0 && most_live >= 500);
}

static void any_bytes_can_be_mutated(void **state)
{
    (void)state;
    struct random random = {3};
    for (uint64_t seed = 0; seed < 300; seed++) {
        size_t size = mutate((struct input){0}, (struct input){0}, earlier, sizeof earlier, seed);
        for (size_t i = 4; i < sizeof earlier; i++)
            earlier[i] = (uint8_t)(random_next(&random) % (seed % 2 ? 256 : OP_COUNT));
        struct input noise = {earlier, seed % 3 ? sizeof earlier : size};
        expect_sound(mutate(noise, noise, bytes, sizeof bytes, seed));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutants_are_sound_and_reach_the_edges),
        cmocka_unit_test(any_bytes_can_be_mutated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
