/* Raw inputs, and files that are no trace at all. */
#include "expect.h"

#include "trace/raw.h"

/* Corpora outlive releases, so both formats are pinned. This is format 1. */
static const char raw_input[] = "\x89HP\x01"
                                "\x05\xaa\xbb\x03"
                                "\x00\x00\x01\x00\x00\x00\x00\x00"
                                "\x00\x00\x00\x00\x02\x00\x00\x00"
                                "\x01\x02\x05\x00\x00\x00\x00\x00"

                                "\x01\x00\x01\x01"
                                "\x08\x00\x00\x00\x00\x00\x00\x00"
                                "\x03\x00\x00\x00\x00\x00\x00\x00"

                                "\x05\x02\x01\x01"
                                "\xf7\xff\xff\xff\xff\xff\xff\xff"
                                "\x00\x00\x00\x00\x00\x00\x00\x00";

static const char raw_input_2[] = "\x89HP\x02"
                                  "\x05\xaa\xbb\x03"
                                  "\x00\x00\x01\x00\x00\x00\x00\x00"
                                  "\x00\x00\x00\x00\x02\x00\x00\x00"
                                  "\x01\x02\x05\x00\x00\x00\x00\x00"
                                  "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"

                                  "\x01\x00\x01\x01"
                                  "\x08\x00\x00\x00\x00\x00\x00\x00"
                                  "\x03\x00\x00\x00\x00\x00\x00\x00"
                                  "\x00\x00\x00\x00"

                                  "\x05\x02\x01\x01"
                                  "\xf7\xff\xff\xff\xff\xff\xff\xff"
                                  "\x00\x00\x00\x00\x00\x00\x00\x00"
                                  "\x07\x00\x02\x01";

enum { RAW_INPUT_SIZE = sizeof raw_input - 1 };

static void the_raw_format_is_pinned(void **state)
{
    (void)state;
    struct trace trace = {0};
    char error[READ_ERROR_SIZE];
    assert_true(read_bytes(&trace, raw_input, RAW_INPUT_SIZE, error));
    char *text = text_of(&trace);
    assert_string_equal(text, "pool 65536 offset 513\nlimit 0x200000000\nbreak 5\ndirt 0xaa\n"
                              "contents 0xbb\nchoice 3\nrepeat\n"
                              "x9 = calloc 3 8\nthread 2: x9 = realloc x9 SIZE_MAX-8\n");
    free(text);

    uint8_t bytes[RAW_MAX_SIZE];
    raw_decode(&trace, (const uint8_t *)raw_input_2, sizeof raw_input_2 - 1);
    assert_true(trace.length == 2 && trace.calls[1].third == 7 && trace.calls[1].pause == 258);

    /* Format 3 adds eight bytes to each call. */
    trace.calls[1].size_spread = 8;
    trace.calls[1].group = 9;
    trace.calls[1].pick = PICK_EVERY;
    trace.calls[1].stride = 4;
    trace.calls[1].thread_spread = 5;
    assert_int_equal(raw_encode(&trace, bytes, sizeof bytes), 64 + 2 * 32);
    assert_memory_equal(bytes, "\x89HP\x03", 4);
    assert_memory_equal(bytes + 4, raw_input_2 + 4, 60 + 24);
    assert_memory_equal(bytes + 64 + 32, raw_input_2 + 64 + 24, 24);
    assert_memory_equal(bytes + 64 + 32 + 24, "\x08\0\0\0\x09\x03\x04\x05", 8);
    trace_destroy(&trace);
}

static void the_stored_operation_numbers_are_pinned(void **state)
{
    (void)state;
    static const char *const names[] = {
        "malloc", "calloc", "memalign", "posix_memalign", "aligned_alloc", "realloc", "free",
        "trim",   "region", "refuse",   "jump",           "exhaust",       "largest", "free-all"};
    for (size_t op = 0; op < LENGTH(names); op++)
        assert_string_equal(operations[op].word, names[op]);
}

static void a_raw_input_may_end_inside_a_call(void **state)
{
    (void)state;
    struct trace trace = {0};
    char error[READ_ERROR_SIZE];
    assert_true(read_bytes(&trace, raw_input, RAW_INPUT_SIZE - 1, error));
    assert_int_equal(trace.length, 1);
    trace_destroy(&trace);
}

static void other_bytes_are_named(void **state)
{
    (void)state;
    expect_bytes_refused(raw_input, 31, ": a raw input that ends inside");
    expect_bytes_refused(raw_input_2, RAW_HEADER_SIZE - 1, ": a raw input that ends inside");
    expect_refused("\x89HP\x04",
                   ": a raw input of version 4, but this heapproof reads up to version 3");
    expect_refused("\x89PNG\r\n", ": binary data");
    expect_bytes_refused("\177ELF\2\1\1\0", 8, ":1: binary data");
    expect_bytes_refused("trim\n\0", 6, ":2: binary data");
    expect_refused("trim\n\033[1mtrim", ":2: a terminal's colour codes");
    expect_bytes_refused("\xff\xfet\0r\0", 6, ":1: UTF-16 text");
    expect_bytes_refused("\xfe\xff\0t\0r", 6, ":1: UTF-16 text");
    expect_bytes_refused("t\0r\0i\0", 6, ":1: UTF-16 text");
    expect_bytes_refused("\0t\0r\0i", 6, ":1: UTF-16 text");
}

static void expect_path_refused(const char *path, const char *cause)
{
    char error[READ_ERROR_SIZE];
    assert_false(trace_read(&(struct trace){0}, path, error));
    assert_memory_equal(error, path, strlen(path));
    assert_string_equal(error + strlen(path), cause);
}

static void paths_that_hold_no_trace(void **state)
{
    (void)state;
    expect_path_refused("tests", ": a directory, not a trace file");
    expect_path_refused("tests/no such trace", ": No such file or directory");
}

/* The errors have no line number: they come before any parsing. */
static void limits_are_checked_first(void **state)
{
    (void)state;
    int file = memfd_create("sparse", 0);
    assert_int_equal(ftruncate64(file, (4LL << 30) + 1), 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    expect_path_refused(path, ": larger than 4 GiB, which is the limit for a trace");
    close(file);

    enum { SIZE = 30 * 1000 * 1000 + 1 };
    char *text = malloc(SIZE);
    expect_bytes_refused(memset(text, '\n', SIZE), SIZE, ": more than 30000000 lines");
    expect_bytes_refused(memset(text, 'a', SIZE), SIZE, ":1: a line of more than 16383");
    memcpy(text + 64, "=malloc 1", sizeof "=malloc 1");
    expect_refused(text, ":1: a name of more than 63 characters");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_raw_format_is_pinned),
        cmocka_unit_test(the_stored_operation_numbers_are_pinned),
        cmocka_unit_test(a_raw_input_may_end_inside_a_call),
        cmocka_unit_test(other_bytes_are_named),
        cmocka_unit_test(paths_that_hold_no_trace),
        cmocka_unit_test(limits_are_checked_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
