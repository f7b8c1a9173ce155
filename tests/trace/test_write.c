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
    if (call.op != OP_FREE && call.op != OP_TRIM && call.op != OP_LARGEST && call.op != OP_FREE_ALL)
        call.size = random_number();

    if (call.op == OP_MEMALIGN || call.op == OP_ALIGNED_ALLOC)
        call.extra = (uint64_t)1 << lrand48() % 64;
    else if (call.op == OP_REALLOC || call.op == OP_FREE)
        call.extra = live[call.block] ? 0 : FROM_NULL;
    else if (call.op == OP_FREE_ALL)
        call.extra = lrand48() % 3;
    else if (call.op == OP_CALLOC || call.op == OP_POSIX_MEMALIGN || call.op == OP_REGION ||
             call.op == OP_REFUSE || call.op == OP_JUMP)
        call.extra = often_zero();

    if (creates_block(&call) || call.op == OP_FREE)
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
        bool live[VARIABLES] = {0}, plain = lrand48() % 2;
        struct trace trace = {.environment = {.pool_size = often_zero(),
                                              .limit = often_zero(),
                                              .pool_offset = often_zero() % 4096,
                                              .break_offset = often_zero(),
                                              .dirt = often_zero(),
                                              .contents = plain ? often_zero() : 0,
                                              .choice = often_zero(),
                                              .plain_contents = plain,
                                              .spare_slack = lrand48() % 2,
                                              .repeat = lrand48() % 2}};
        for (long i = 0; i < seed; i++)
            trace_append(&trace, random_call(live));
        if (!survives_as_text(&trace))
            fail_msg("seed %ld", seed);
        trace_destroy(&trace);
    }
}

static void calls_on_an_empty_variable_are_written_as_they_run(void **state)
{
    (void)state;
    struct call calls[] = {{.op = OP_FREE},    {.op = OP_MALLOC}, {.op = OP_FREE},
                           {.op = OP_REALLOC}, {.op = OP_MALLOC}, {.op = OP_FREE_ALL},
                           {.op = OP_FREE}};
    char *text = text_of(&(struct trace){.calls = calls, .length = LENGTH(calls), .blocks = 1});
    assert_string_equal(text, "a = malloc 0\nfree a\na = realloc NULL 0\na = malloc 0\nfree-all\n");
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
        cmocka_unit_test(calls_on_an_empty_variable_are_written_as_they_run),
        cmocka_unit_test(block_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
