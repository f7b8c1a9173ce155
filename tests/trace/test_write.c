#include "expect.h"

enum { VARIABLES = 60 };

static uint64_t random_number(void)
{
    uint64_t number = ((uint64_t)mrand48() << 32 ^ (uint32_t)mrand48()) >> lrand48() % 64;
    return lrand48() % 4 == 0 ? ~number : number;
}

static uint64_t often_zero(void)
{
    return lrand48() % 2 == 0 ? 0 : random_number();
}

static struct call random_call(bool live[VARIABLES])
{
    struct call call = {.op = lrand48() % OP_COUNT,
                        .thread = often_zero() % MAX_THREADS,
                        .block = lrand48() % VARIABLES};
    if (has_trait(call.op, BRACKETS) || call.op == OP_GATHER) /* test_loops.c has these */
        call.op = OP_MALLOC;
    FOR_EACH_OPERAND(operand, call.op) {
        uint64_t most = form_of(*operand).most;
        *operand_in(&call, *operand) = *operand == BLOCK       ? !live[call.block]
                                       : *operand == ALIGNMENT ? (uint64_t)1 << lrand48() % 64
                                       : most == UINT64_MAX    ? often_zero()
                                                               : often_zero() % (most + 1);
    }
    if (creates_block(&call) || has_trait(call.op, ENDS_BLOCK))
        live[call.block] = creates_block(&call);
    if (call.op == OP_FREE_ALL)
        memset(live, 0, VARIABLES);
    return call;
}

static void what_is_written_reads_back(void **state)
{
    (void)state;
    for (long seed = 0; seed < 300; seed++) {
        srand48(seed);
        bool live[VARIABLES] = {0};
        struct trace trace = {0};
        for (size_t i = 0; i < SETTING_COUNT; i++)
            if (settings[i].form != AS_ARGUMENT || trace.environment.values[i - 1] != 0)
                trace.environment.values[i] = settings[i].most == UINT64_MAX
                                                  ? often_zero()
                                                  : often_zero() % (settings[i].most + 1);
        for (long i = 0; i < seed; i++)
            trace_append(&trace, random_call(live));
        if (!survives_as_text(&trace))
            fail_msg("seed %ld", seed);
        trace_destroy(&trace);
    }
}

static void a_repaired_trace_uses_no_empty_variable(void **state)
{
    (void)state;
    struct call calls[] = {{.op = OP_FREE},    {.op = OP_MALLOC}, {.op = OP_FREE},
                           {.op = OP_REALLOC}, {.op = OP_MALLOC}, {.op = OP_FREE_ALL},
                           {.op = OP_FREE}};
    struct trace trace = {.calls = calls, .length = LENGTH(calls), .blocks = 1};
    trace_repair(&trace);
    char *text = text_of(&trace);
    assert_string_equal(text, "a = malloc 0\nfree a\nb = malloc 0\nc = malloc 0\nfree-all\n");
    free(text);
}

static void block_names(void **state)
{
    (void)state;
    char name[BLOCK_NAME_SIZE];
    assert_string_equal(block_name(0, name), "a");
    assert_string_equal(block_name(25, name), "z");
    assert_string_equal(block_name(26, name), "a1");
    assert_string_equal(block_name(UINT32_MAX, name), "v165191049");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(a_repaired_trace_uses_no_empty_variable),
        cmocka_unit_test(block_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
