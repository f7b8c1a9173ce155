#include "expect.h"

#include "trace/raw.h"
#include "trace/unroll.h"

static void loops_read_as_people_type_them(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "keep = malloc 24\n5000 times: small += malloc 8..64\nfree every 2 of small\n"
        "4096 times: small += malloc 40; free oldest of small\nfree keep",
        "void *p = malloc(24);\n5 * 1000 TIMES {\n\tg += malloc(8 .. 64);\n}\nfree(every 2 of G)\n"
        "4K times: { g+=malloc 40; free oldest of g }; free(p)",
        "  1  a = malloc 24 -> heap+8\n     5000 times: all += malloc 8..0x40\n"
        "     free every 2 of all\n     4096 times {all += malloc(40)\nfree oldest of all}\n"
        "     # call 7: free b2\n9000  free a\n",
    };
    for (size_t i = 0; i < LENGTH(forms); i++)
        expect_reads_as(forms[i],
                        "a = malloc 24\n5000 times: group1 += malloc 8..64\n"
                        "free every 2 of group1\n"
                        "4096 times: group1 += malloc 40; free oldest of group1\nfree a\n");
    expect_reads_as("3 times: 2 times: thread 1..4: g += calloc 2 8",
                    "3 times {\n    2 times: thread 1..4: group1 += calloc 2 8\n}\n");
    expect_reads_as("a = malloc 8\n9 times: b = realloc a 9; a = realloc b 8\na = malloc 7",
                    "a = malloc 8\n9 times: a = realloc a 9; a = realloc a 8\nb = malloc 7\n");
    expect_reads_as("9 times: a = NULL; a = realloc a 8; free a",
                    "9 times: a = realloc NULL 8; free a\n");
    expect_reads_as("any = malloc 8; realloc any 9; free any",
                    "a = malloc 8\na = realloc a 9\nfree a\n");
}

static void a_wrong_loop_is_refused_with_its_cause(void **state)
{
    (void)state;
    expect_refused("malloc 1\n5 times {\nmalloc 8\n", ":2: this loop has no '}'");
    expect_refused("malloc 8 }", ":1: this '}' ends no loop");
    expect_refused("5 times:\n  malloc 8", ":1: 'times:' repeats the rest of its line");
    expect_refused("5 times malloc 8", ":1: expected ':' or '{'");
    expect_refused("g += malloc 8\nfree all of h", ":2: nothing joins the group 'h'");
    expect_refused("g += malloc 8\nfree first of g", ":2: expected oldest, newest");
    expect_refused("g += malloc 8\nfree every 0 of g", ":2: the number after 'every'");
    expect_refused("g += malloc 8\na = realloc any of g 9", ":2: a block of a group stays");
    expect_refused("malloc 64..8", ":1: a range must have its smaller end first");
    expect_refused("a = malloc 8\n9 times: free a; a = malloc 8", ":2: 'a' would carry a block");
    expect_refused("a = NULL\n9 times: a = realloc a 8", ":2: 'a' would carry a block");
    expect_refused("a = NULL\n9 times: free a; a = malloc 8", ":2: 'a' would carry a block");
    expect_refused("a = malloc 8\n9 times {\nfree a\n2 times: a = malloc 8\n}", ":4: 'a' would");
    expect_refused("a = malloc 8; b = malloc 8\n9 times: free b; b = realloc a 9", ":2: 'b' would");
}

struct collector {
    struct trace plain;
    size_t most_lines; /* after that, every line comes to nothing */
};

static bool collect(void *subject, struct call *call, const char *name)
{
    (void)name;
    struct collector *collector = subject;
    trace_append(&collector->plain, *call);
    return collector->plain.length <= collector->most_lines;
}

static uint32_t next_variable(void *subject)
{
    return ((struct collector *)subject)->plain.blocks++;
}

static struct trace unrolled(const char *text, size_t most_lines)
{
    static struct unroller unroller = {collect, next_variable};
    struct trace trace = must_read(text);
    struct collector collector = {.most_lines = most_lines};
    unroller.subject = &collector;
    unroller_reset(&unroller, 0);
    for (size_t i = 0; i < trace.length;)
        i = unroll_statement(&unroller, &trace, i);
    trace_destroy(&trace);
    return collector.plain;
}

static void expect_unrolls_to(const char *text, const char *wanted)
{
    struct trace plain = unrolled(text, SIZE_MAX);
    char *written = text_of(&plain);
    assert_string_equal(written, wanted);
    free(written);
    trace_destroy(&plain);
}

static void each_pick_takes_its_blocks(void **state)
{
    (void)state;
#define THREE "a = malloc 8\nb = malloc 8\nc = malloc 8\n"
    expect_unrolls_to("3 times: g += malloc 8\n9 times: free oldest of g",
                      THREE "free a\nfree b\nfree c\n");
    expect_unrolls_to("3 times: g += malloc 8\nfree newest of g", THREE "free c\n");
    expect_unrolls_to("3 times: g += malloc 8\nfree every 2 of g; realloc all of g 9",
                      THREE "free b\na = realloc a 9\nc = realloc c 9\n");
    expect_unrolls_to("3 times: g += malloc 8\nfree-all; free all of g", THREE "free-all\n");
    expect_unrolls_to("3 times: thread 1..2: trim",
                      "thread 1: trim\nthread 2: trim\nthread 1: trim\n");
}

static void a_range_gives_each_size_and_a_long_loop_few_variables(void **state)
{
    (void)state;
    struct trace plain = unrolled("10000 times: g += malloc 8..71; free any of g", SIZE_MAX);
    uint64_t sizes = 0;
    FOR_EACH_CALL(call, &plain)
        if (call->op == OP_MALLOC) {
            assert_in_range(call->size, 8, 71);
            sizes |= UINT64_C(1) << (call->size - 8);
        }
    assert_int_equal(sizes, UINT64_MAX);
    assert_true(plain.length == 20000 && plain.blocks < 200);
    trace_destroy(&plain);
}

static void a_loop_ends_once_nothing_comes_of_it(void **state)
{
    (void)state;
    struct trace plain = unrolled("2^60 times: g += malloc 8", 10);
    assert_int_equal(plain.length, 10 + 128);
    trace_destroy(&plain);
}

static void the_forecast_counts_calls_and_blocks(void **state)
{
    (void)state;
    struct trace trace = must_read("1000 times: g += malloc 10\nfree every 2 of g\n"
                                   "7 times { 100 times: g += malloc 10; free any of g\n}");
    struct forecast planned = forecast_of(&trace, UINT64_MAX, NULL);
    assert_true(planned.calls == 2900 && planned.most_live == 1000 && planned.most_bytes == 10000);
    trace_destroy(&trace);
}

static void any_repaired_lines_survive_as_text_and_as_bytes(void **state)
{
    (void)state;
    static const enum op ops[] = {OP_LOOP,   OP_LOOP,    OP_END,  OP_MALLOC,
                                  OP_CALLOC, OP_REALLOC, OP_FREE, OP_FREE_ALL};
    static uint8_t bytes[RAW_MAX_SIZE];
    struct trace again = {0};
    for (uint64_t seed = 0; seed < 500; seed++) {
        struct random random = {seed};
        struct trace trace = {0};
        for (uint32_t lines = below(&random, 40); lines > 0; lines--) {
            struct call call = {
                .op = ONE_OF(&random, ops), .block = below(&random, 4), .group = below(&random, 3)};
            call.size = call.op == OP_FREE || call.op == OP_FREE_ALL ? 0 : below(&random, 99);
            call.size_spread = below(&random, 2) * 50;
            call.pick = call.group == 0 ? 0 : below(&random, PICK_EVERY + 1);
            call.stride = call.group == 0 ? 0 : below(&random, 4);
            trace_append(&trace, call);
        }
        trace_repair(&trace);
        raw_decode(&again, bytes, raw_encode(&trace, bytes, sizeof bytes));
        if (!survives_as_text(&trace) || !same_trace(&trace, &again))
            fail_msg("seed %d:\n%s", (int)seed, text_of(&trace));
        trace_destroy(&trace);
    }
    trace_destroy(&again);
}

static void an_input_of_format_2_still_opens(void **state)
{
    (void)state;
    uint8_t bytes[64 + 2 * 24] = {0x89, 'H', 'P', 2, [5] = 0xFF};
    memcpy(bytes + 64, (uint8_t[24]){OP_MALLOC, 3, 1, 0, 100, [22] = 7}, 24);
    memcpy(bytes + 88, (uint8_t[24]){OP_FREE, 0, 1}, 24);
    struct trace trace = {0};
    raw_decode(&trace, bytes, sizeof bytes);
    char *text = text_of(&trace);
    assert_string_equal(text, "dirt 0xff\nthread 3: b = malloc 100 pause 7\nfree b\n");
    free(text);
    trace_destroy(&trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_read_as_people_type_them),
        cmocka_unit_test(a_wrong_loop_is_refused_with_its_cause),
        cmocka_unit_test(each_pick_takes_its_blocks),
        cmocka_unit_test(a_range_gives_each_size_and_a_long_loop_few_variables),
        cmocka_unit_test(a_loop_ends_once_nothing_comes_of_it),
        cmocka_unit_test(the_forecast_counts_calls_and_blocks),
        cmocka_unit_test(any_repaired_lines_survive_as_text_and_as_bytes),
        cmocka_unit_test(an_input_of_format_2_still_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
