#include "expect.h"

static void each_line_sets_its_fields(void **state)
{
    (void)state;
    struct trace trace = must_read("pool 5000 offset 3\nlimit 9000\nbreak 5\ndirt 0xff\n"
                                   "contents 0\nchoice 7\nspare-slack\nrepeat\n"
                                   "a = malloc 1\nb = calloc 2 3\nc = memalign 4 5\n"
                                   "d = posix_memalign 6 7\ne = aligned_alloc 8 16\n"
                                   "b = realloc b 9\nf = realloc NULL 10\nfree NULL\ntrim\n"
                                   "region 11 offset 12\nrefuse\nrefuse 13 after 14\n"
                                   "jump 15 after 1\nexhaust 17\ng = largest\n"
                                   "thread 15: free c\nfree-all 2\n");
    struct call calls[] = {
        {1, 0, 0, OP_MALLOC, 0},         {3, 2, 1, OP_CALLOC, 0},         {5, 4, 2, OP_MEMALIGN, 0},
        {7, 6, 3, OP_POSIX_MEMALIGN, 0}, {16, 8, 4, OP_ALIGNED_ALLOC, 0}, {9, 0, 1, OP_REALLOC, 0},
        {10, 1, 5, OP_REALLOC, 0},       {0, 1, 0, OP_FREE, 0},           {0, 0, 0, OP_TRIM, 0},
        {11, 12, 0, OP_REGION, 0},       {1, 0, 0, OP_REFUSE, 0},         {13, 14, 0, OP_REFUSE, 0},
        {15, 1, 0, OP_JUMP, 0},          {17, 0, 0, OP_EXHAUST, 0},       {0, 0, 6, OP_LARGEST, 0},
        {0, 0, 2, OP_FREE, 15},          {0, 2, 0, OP_FREE_ALL, 0},
    };
    struct trace expected = {.environment = {.pool_size = 5000,
                                             .limit = 9000,
                                             .pool_offset = 3,
                                             .break_offset = 5,
                                             .dirt = 0xff,
                                             .choice = 7,
                                             .plain_contents = true,
                                             .spare_slack = true,
                                             .repeat = true},
                             .calls = calls,
                             .length = LENGTH(calls),
                             .blocks = 7};
    assert_true(same_trace(&trace, &expected));
    assert_int_equal(trace.blocks, 7);
    trace_destroy(&trace);
}

static void typed_and_saved_forms_read_as_the_clean_one(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "a = calloc 3 8\na = realloc a 24\nfree a",
        "a = calloc 3 8\r\na = realloc a 24\r\nfree a\r\n\x1a",
        "a = calloc 3 8\ra = realloc a 24\rfree a\r",
        "\xef\xbb\xbf# caf\xc3\xa9\na\xc2\xa0= calloc 3 8\na = realloc a 24\nfree a\n",
        "\n \n\ta\t=\tcalloc\t3\t8  \n\n\na=realloc a 24\nfree   a\n\n",
        "A = CALLOC 0X3 0x08\nA = Realloc a 0x18\nFREE a\n",
        "void *p = calloc(3, 8);\np = realloc(p, 24); // grow\nfree(p);\n",
        "char* p = (unsigned char *) calloc (3,8); q = realloc(p, 3 * 8); free((void *)q);",
        "/* one\n */ p[0] = calloc(3u, /* of */ 8UL)\nrealloc p[0] 24 bytes\nfree p[0] # /*\n",
        " 1  a = calloc 3 8   -> heap+8\n 2  a = realloc a 24 -> heap+8 in b\n 3  free a\n",
        "pool = calloc 3, 8\nthread = realloc pool 24\nthread 0: free thread\n",
    };
    for (size_t i = 0; i < LENGTH(forms); i++)
        expect_reads_as(forms[i], "a = calloc 3 8\na = realloc a 24\nfree a\n");

    expect_reads_as("", "");
    expect_reads_as("stand-ins", "any-thread\n");
    expect_reads_as("free(NULL); free(0); free nullptr", "free NULL\nfree NULL\nfree NULL\n");
    expect_reads_as("int status = posix_memalign((void **)&p, 3, 8);\nfree(p);",
                    "a = posix_memalign 3 8\nfree a\n");
    expect_reads_as("char *p = NULL; p = realloc(p, 8); free(p); p = NULL; free(p);",
                    "a = realloc NULL 8\nfree a\nfree NULL\n");
    expect_reads_as("Spare_Slack\ntrim()\nfree_all()\nrefuse after 2",
                    "spare-slack\ntrim\nfree-all\nrefuse after 2\n");
}

static void numbers(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t value;
    } cases[] = {
        {"0", 0},
        {"0xAb", 171},
        {"4K", 4096},
        {"4 KiB", 4096},
        {"3m", 3 << 20},
        {"4GiB+8", 0x100000008},
        {"1T", 1ULL << 40},
        {"SIZE_MAX-8", UINT64_MAX - 8},
        {"size_max - 4K - 1", UINT64_MAX - 4097},
        {"SIZE_MAX/2+1", 1ULL << 63},
        {"18446744073709551615", UINT64_MAX},
        {"1<<32", 1ULL << 32},
        {"(1ULL << 32) + 8", 0x100000008},
        {"((size_t)1 << 63)", 1ULL << 63},
        {"2^32+8", 0x100000008},
        {"3*2**10", 3072},
        {"1^SIZE_MAX", 1},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char text[64];
        snprintf(text, sizeof text, "a = malloc %s", cases[i].text);
        struct trace trace = must_read(text);
        assert_int_equal(trace.calls[0].size, cases[i].value);
        trace_destroy(&trace);
    }
    expect_reads_as("a = calloc (1<<4) (1<<5)", "a = calloc 16 32\n");
}

static void wrong_lines_name_their_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\r\n# x\r\na = maloc 8", ":3: expected a call such as malloc"},
        {"a = malloc", ":1: expected a size, but the line ends"},
        {"a = calloc 3", ":1: expected a size, but the line ends"},
        {"a = malloc 8 8", ":1: expected no more arguments, found '8'"},
        {"a = malloc(8, 8)", ":1: expected ')' and no more arguments"},
        {"a = malloc(8", ":1: expected ')'"},
        {"a = malloc -8", ":1: a size cannot be negative"},
        {"a = calloc 8 -3", ":1: a size cannot be negative"},
        {"a = malloc 3-8", ":1: a size cannot be negative"},
        {"a = malloc 18446744073709551616", ":1: a size does not fit"},
        {"a = malloc SIZE_MAX+1", ":1: a size does not fit"},
        {"a = malloc 2^64", ":1: a size does not fit"},
        {"a = malloc 1<<64", ":1: a size does not fit"},
        {"a = malloc 0x10000000000G", ":1: a size does not fit"},
        {"a = malloc 8/0", ":1: a size divides by zero"},
        {"a = malloc 1<<32+8", ":1: C and people read <<"},
        {"a = malloc 010", ":1: a leading 0 may mean octal"},
        {"a = calloc 1,024", ":1: a leading 0 may mean octal"},
        {"a = malloc 1,200", ":1: one argument too many, or a thousands separator"},
        {"a = malloc 1.5K", ":1: a size must be a whole number"},
        {"a = malloc 4KB", ":1: 'KB' may count in 1000s or 1024s"},
        {"a = malloc 12x", ":1: 'x' after a number is not a unit"},
        {"a = malloc(sizeof(int))", ":1: a trace has no types"},
        {"a = malloc ((((((((((((((((((1))))))))))))))))))", ":1: a size has too many paren"},
        {"a = malloc 8 \xe2\x88\x92 1", ":1: expected no more arguments, found a character that"},
        {"a = memalign 24 8", ":1: the alignment, 24, is not a power of two"},
        {"a = aligned_alloc 0 8", ":1: the alignment, 0, is not a power of two"},
        {"a b = malloc 8", ":1: expected one name before '='"},
        {"NULL = malloc 8", ":1: expected one name before '='"},
        {"p[i] = malloc 8", ":1: the index of 'p' must be a plain number"},
        {"a = malloc 8\nb = free a", ":2: free returns no block"},
        {"free", ":1: expected the name of a block"},
        {"free a", ":1: 'a' was never allocated"},
        {"a = malloc 8\nfree a\nfree a", ":3: 'a' was already freed on line 2"},
        {"a = malloc 8\nfree-all\na = realloc a 9", ":3: 'a' was already freed on line 2"},
        {"a = malloc 8\nb = realloc a 9\nfree a",
         ":3: the realloc on line 2 gave the block of 'a'"},
        {"a = malloc 8\nA = malloc 8", ":2: 'A' and 'a' (line 1) differ only in capitals"},
        {"dirt 1\ndirt 1", ":2: 'dirt' was already given on line 1"},
        {"trim\nlimit 8", ":2: 'limit' holds for the whole trace"},
        {"dirt 256", ":1: a byte must be from 0 to 255"},
        {"pool 8K offset 4096", ":1: an offset must be from 0 to 4095"},
        {"repeat 3", ":1: expected no more arguments"},
        {"free-all 3", ":1: the order must be from 0 to 2"},
        {"thread 64: trim", ":1: a thread number must be from 0 to 63"},
        {"thread 1 trim", ":1: expected ':'"},
        {"thread 1: dirt 0", ":1: expected a call"},
        {"trim\n/* trim\ntrim", ":2: this /* comment never ends"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_refused(cases[i][0], cases[i][1]);
}

static void names_behave_as_in_c(void **state)
{
    (void)state;
    expect_reads_as("p = malloc 1\np = malloc 2\nfree p\nmalloc 3\nq = malloc 4",
                    "a = malloc 1\nb = malloc 2\nfree b\nb = malloc 3\nc = malloc 4\n");
    expect_reads_as("p = malloc 1\nq = malloc 2\nq = realloc p 3\nfree q",
                    "a = malloc 1\nb = malloc 2\na = realloc a 3\nfree a\n");
    expect_reads_as("p = malloc 1\nq = malloc 2\nfree-all\nq = malloc 3\nfree q",
                    "a = malloc 1\nb = malloc 2\nfree-all\na = malloc 3\nfree a\n");

    struct trace trace = must_read("first = malloc 1\ntrim\nsecond = realloc first 2\nfree second");
    assert_string_equal(trace.names[0], "first");
    assert_null(trace.names[1]);
    assert_string_equal(trace.names[2], "second");
    assert_string_equal(trace.names[3], "second");
    trace_destroy(&trace);
}

static void threads_do_not_share_a_freed_variable(void **state)
{
    (void)state;
    expect_reads_as("p = malloc 1\nfree p\nthread 1: q = malloc 2\nr = malloc 3",
                    "a = malloc 1\nfree a\nthread 1: b = malloc 2\na = malloc 3\n");
}

static void a_long_trace_keeps_few_variables_and_no_names(void **state)
{
    (void)state;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs("kept = malloc 1\n", out);
    for (int i = 0; i < 60000; i++)
        fprintf(out, "p%d = malloc 8\nthread 1: free p%d\n", i, i);
    fputs("free kept\n", out);
    fflush(out);

    struct trace trace = must_read(text);
    assert_int_equal(trace.length, 120002);
    assert_int_equal(trace.calls[120001].block, trace.calls[0].block);
    assert_in_range(trace.blocks, 2, 300);
    assert_null(trace.names);
    trace_destroy(&trace);

    fputs("free p7\n", out);
    fclose(out);
    expect_refused(text, ":120003: 'p7' was never allocated, or is already freed");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_line_sets_its_fields),
        cmocka_unit_test(typed_and_saved_forms_read_as_the_clean_one),
        cmocka_unit_test(numbers),
        cmocka_unit_test(wrong_lines_name_their_cause),
        cmocka_unit_test(names_behave_as_in_c),
        cmocka_unit_test(threads_do_not_share_a_freed_variable),
        cmocka_unit_test(a_long_trace_keeps_few_variables_and_no_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
