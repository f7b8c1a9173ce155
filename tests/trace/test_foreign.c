/* The malloc lab's .rep files and glibc's mtrace logs. */
#include "expect.h"

static void rep_of_every_generation(void **state)
{
    (void)state;
    static const char *const files[] = {
        "20000\n2\n4\n1\na 0 24\na 1 8\nr 0 100\nf 1\n",
        "1\n2\n4\n0\na 0 24\na 1 8\nr 0 100\nf 1\n",
        "1\n2\n4\n108\na 0 24\na 1 8\nr 0 100\nf 1",
        "\xef\xbb\xbf# mine\r\n1 2 4 0\r\n\r\nA\t0\t0x18\r\n a 01 8 \r\nR 0 100 # grow\r\nF 1\r\n",
        "a 0 24\na 1 8\nr 0 100\nf 1\n",
        "1\n2\n4\n0\na 0 24\na 1 8\nr 0 100\nf 1\nf 0\nnever read\n",
    };
    for (size_t i = 0; i < LENGTH(files); i++)
        expect_reads_as(files[i], "a = malloc 24\nb = malloc 8\na = realloc a 100\nfree b\n");
}

static void rep_follows_the_driver(void **state)
{
    (void)state;
    expect_reads_as("1 1 3 0\nf -1\nr 0 8\nr 0 0\n",
                    "free NULL\na = realloc NULL 8\na = realloc a 0\n");
    expect_reads_as("0 2 3 0\na 1 77\nf 1\na 0 \n", "a = malloc 77\nfree a\na = malloc 77\n");

    struct trace trace = must_read("a 12 8");
    assert_string_equal(trace.names[0], "id12");
    trace_destroy(&trace);
}

static void wrong_rep_files(void **state)
{
    (void)state;
    expect_refused("1\n2\n", ":2: the file ends inside the four numbers");
    expect_refused("1\n2\n1\na 0 8\n", ":4: expected one of the four numbers");
    expect_refused("1 1 2 0\na 0 8\n", ":2: the file ends after 1 of the 2 calls");
    expect_refused("20000 1 1 1\na 0 8\nf 0\n", ":3: more than the 1 calls");
    expect_refused("20000 2 2 1\na 0 8\na 1\n", ":3: expected a size");
    expect_refused("1 1 1 0\na 0\n", ":2: expected a size");
    expect_refused("1 1 1 0\na 1 8\n", ":2: id 1 is not below the 1 ids");
    expect_refused("1 1 1 0\nm 0 8\n", ":2: expected a, r or f");
    expect_refused("1 1 1 0\na 0 -8\n", ":2: a size cannot be negative");
    expect_refused("1 1 1 0\na 0 8k\n", ":2: expected only digits");
    expect_refused("1 1 1 0\na 0 8 8\n", ":2: expected no more arguments");
    expect_refused("1 1 1 0\nf 0\n", ":2: 'id0' was never allocated");
    expect_refused("1 1 3 0\na 0 8\nf 0\nr 0 9\n", ":4: 'id0' was already freed on line 3");
    expect_refused("1\n1\n30000001\n0\n", ":3: more than 30000000 calls");
}

static const char mtrace_log[] = "= Start\n"
                                 "@ ./my prog#1:[0x1190] - 0x5010\n"
                                 "@ /a//b[1]/libc.so.6:(strdup+1a)[0x9a] + 0x5a0 0x18\n"
                                 "@ [0x11a0] + (nil) 0xffffffffffffffff\n"
                                 "@ ./p:[0x11b0] ! 0x5a0 0x7fffffffffffffff\n"
                                 "@ ./p:[0x11c0] < 0x5a0\n"
                                 "@ ./p:[0x11c0] > 0x6b0 0x100\n"
                                 "+ 0x5a0 0\n"
                                 "@ ./p:[0x11d0] < 0x5020\n"
                                 "@ ./p:[0x11d0] > 0x5020 0x9\n"
                                 "@ ./p:[0x11e0] - 0x6B0\n"
                                 "= End\n";

static void mtrace_keeps_the_calls_that_took_effect(void **state)
{
    (void)state;
    const char *clean = "a = malloc 24\na = realloc a 256\nb = malloc 0\nc = malloc 9\nfree a\n";
    expect_reads_as(mtrace_log, clean);
    expect_reads_as(strchr(mtrace_log, '@'), clean);
}

static void mtrace_may_reuse_an_address_before_its_realloc(void **state)
{
    (void)state;
    expect_reads_as("+ 0x10 0x1\n+ 0x10 0x2\n< 0x10\n> 0x20 0x3\n- 0x10\n- 0x20\n",
                    "a = malloc 1\nb = malloc 2\na = realloc a 3\nfree b\nfree a\n");
    /* Meanwhile the new block is resized in place and freed, and the address is used again. */
    expect_reads_as("+ 0x10 0x1\n+ 0x10 0x2\n< 0x10\n> 0x10 0x4\n- 0x10\n+ 0x10 0x5\n"
                    "< 0x10\n> 0x20 0x3\n- 0x20\n- 0x10\n",
                    "a = malloc 1\nb = malloc 2\nb = realloc b 4\nfree b\nb = malloc 5\n"
                    "a = realloc a 3\nfree a\nfree b\n");
    /* Another realloc gets the address, and the late one was to size 0. */
    expect_reads_as("+ 0x10 0x1\n+ 0x20 0x2\n< 0x20\n> 0x10 0x3\n- 0x10\n- 0x10\n",
                    "a = malloc 1\nb = malloc 2\nb = realloc b 3\nfree b\nfree a\n");
    /* Two are late at once. */
    expect_reads_as("+ 0x10 0x1\n+ 0x10 0x2\n+ 0x10 0x3\n< 0x10\n> 0x20 0x4\n< 0x10\n> 0x30 0x5\n"
                    "- 0x10\n",
                    "a = malloc 1\nb = malloc 2\nc = malloc 3\na = realloc a 4\n"
                    "b = realloc b 5\nfree c\n");
}

static void mtrace_may_be_cut_anywhere(void **state)
{
    (void)state;
    for (size_t size = strlen("= Start"); size < sizeof mtrace_log; size++) {
        struct trace trace = {0};
        char error[READ_ERROR_SIZE];
        if (!read_bytes(&trace, mtrace_log, size, error))
            fail_msg("cut after %zu bytes%s", size, error);
        trace_destroy(&trace);
    }
}

static void wrong_mtrace_logs(void **state)
{
    (void)state;
    expect_refused("= Start\n+ 0x10\n", ":2: expected a size");
    expect_refused("= Start\n- 0x10 0x8\n", ":2: expected the end of the line");
    expect_refused("= Start\nhello\n", ":2: expected one of + - < > !");
    expect_refused("= Start\na8] - 0x10\n",
                   ":2: expected one of + - < > !, as in any mtrace log; a program that forks");
    expect_refused("= Start\n@ prog + 0x10 0x8\n", ":2: expected the caller's [address]");
    expect_refused("= Start\n> 0x10 0x8\n", ":2: a realloc must be");
    expect_refused("= Start\n< 0x10\n- 0x10\n", ":3: a realloc must be");
}

static void other_tools_logs_are_refused_by_name(void **state)
{
    (void)state;
    expect_refused("==25237== Memcheck, a memory error detector\n", ": this is a valgrind log");
    expect_refused("hello\n--25236-- malloc(24) = 0x4A42040\n", ": this is a valgrind log");
    expect_refused("desc: (none)\ncmd: ./p\ntime_unit: i\n", ": this is a valgrind log");
    expect_refused("malloc(24)     = 0x5592b57c22a0\n", ": this is an ltrace log");
    expect_refused("25233 05:53:33.004847 p->free(0x56390c9ba2a0)  = <void>\n",
                   ": this is an ltrace log");
    expect_refused("v 10400 3\nX ./p\n",
                   ": this is a heaptrack log, which heapproof does not read. "
                   "Capture the calls with: heapproof record");
    expect_refused("a = mallox 8\n# malloc(8) = 0x10\n", ":1: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rep_of_every_generation),
        cmocka_unit_test(rep_follows_the_driver),
        cmocka_unit_test(wrong_rep_files),
        cmocka_unit_test(mtrace_keeps_the_calls_that_took_effect),
        cmocka_unit_test(mtrace_may_reuse_an_address_before_its_realloc),
        cmocka_unit_test(mtrace_may_be_cut_anywhere),
        cmocka_unit_test(wrong_mtrace_logs),
        cmocka_unit_test(other_tools_logs_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
