#include "subject.h"

#include "../trace/text_of.h"
#include "mutator/mutate.h"
#include "shrink/shrink.h"
#include "trace/raw.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

enum { MOST_REFUSED = 1 << 14 };

static void expect_shrunk(struct trace *trace, bool (*holds)(void *, const struct trace *),
                          const char *wanted)
{
    shrink(trace, (struct predicate){.holds = holds}, 600);
    char *text = text_of(trace);
    assert_string_equal(text, wanted);
    free(text);
}

/* It also checks that the shrinker asks only about sound traces. */
static bool frees_a_large_block(void *unused, const struct trace *trace)
{
    (void)unused;
    static uint64_t sizes[RAW_MAX_BLOCKS];
    bool live[RAW_MAX_BLOCKS] = {false}, found = false;
    FOR_EACH_CALL(call, trace) {
        assert_true(!uses_block(call) || live[call->block]);
        found |= call->op == OP_FREE && uses_block(call) && sizes[call->block] >= 1000;
        if (creates_block(call) || uses_block(call)) {
            live[call->block] = !has_trait(call->op, ENDS_BLOCK);
            sizes[call->block] = bytes_asked(call);
        }
    }
    return found;
}

/* Holds if the large block is made after the small one, by a pause or by its place. */
static bool large_comes_last(void *unused, const struct trace *trace)
{
    (void)unused;
    if (trace->length != 2 || trace->calls[0].size + trace->calls[1].size != 1008)
        return false;
    return trace->calls[0].size == 1000 ? trace->calls[0].pause != 0 : trace->calls[0].size == 8;
}

static void a_pause_that_only_delays_a_call_goes(void **state)
{
    (void)state;
    fresh_run();
    expect_shrunk(parsed("a = malloc 1000 pause 1; b = malloc 8"), large_comes_last,
                  "a = malloc 8\nb = malloc 1000\n");
}

static void any_input_shrinks_to_the_same_two_calls(void **state)
{
    (void)state;
    static uint8_t bytes[RAW_MAX_SIZE];
    struct trace trace = {0};
    size_t shrunk = 0;
    fresh_run();
    subject_profile.operations = UINT64_MAX;
    for (uint64_t seed = 0; shrunk < 40; seed++) {
        raw_decode(&trace, bytes,
                   mutate((struct input){0}, (struct input){0}, bytes, sizeof bytes, seed));
        if (!frees_a_large_block(NULL, &trace))
            continue;
        shrink(&trace, (struct predicate){.holds = frees_a_large_block}, 600);
        assert_int_equal(trace.length, 2);
        assert_true(bytes_asked(trace.calls) >= 1000);
        assert_memory_equal(&trace.environment,
                            &(struct environment){.contents = trace.environment.contents},
                            sizeof trace.environment);
        shrunk++;
    }
    trace_destroy(&trace);
}

static bool is_dirty_and_aligned(void *unused, const struct trace *trace)
{
    (void)unused;
    FOR_EACH_CALL(call, trace)
        if (has_trait(call->op, ALIGNS) && call->extra >= 64)
            return trace->environment.dirt != 0;
    return false;
}

static void operands_and_settings_become_plain(void **state)
{
    (void)state;
    fresh_run();
    subject_profile.operations = UINT64_MAX;
    expect_shrunk(parsed("pool 5000 offset 3; dirt 7; spare-slack; a = malloc 9; b = "
                         "posix_memalign 4096 777; free b"),
                  is_dirty_and_aligned, "dirt 0xff\na = memalign 64 8\n");
}

static bool has_two_equal_sizes(void *unused, const struct trace *trace)
{
    (void)unused;
    return trace->length >= 2 && trace->calls[0].size == trace->calls[1].size;
}

static void sizes_that_must_match_fall_together(void **state)
{
    (void)state;
    fresh_run();
    expect_shrunk(parsed("a = malloc 777; b = malloc 777"), has_two_equal_sizes,
                  "a = malloc 8\nb = malloc 8\n");
}

static bool refuses_everything(void *subject, const struct trace *trace)
{
    char **asked = subject, *text = text_of(trace);
    for (; *asked != NULL; asked++)
        assert_string_not_equal(*asked, text);
    *asked = text;
    return false;
}

static void no_trace_is_tried_twice_and_none_is_kept_untried(void **state)
{
    (void)state;
    static char *asked[MOST_REFUSED];
    const char *lines =
        "a = malloc 100\nb = calloc 3 50\na = realloc a 300\nfree a\nfree b\nc = malloc 9\n";
    fresh_run();
    struct trace *trace = parsed(lines);
    shrink(trace, (struct predicate){.holds = refuses_everything, .subject = asked}, 600);
    assert_non_null(asked[20]);
    char *text = text_of(trace);
    assert_string_equal(text, lines);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pause_that_only_delays_a_call_goes),
        cmocka_unit_test(any_input_shrinks_to_the_same_two_calls),
        cmocka_unit_test(operands_and_settings_become_plain),
        cmocka_unit_test(sizes_that_must_match_fall_together),
        cmocka_unit_test(no_trace_is_tried_twice_and_none_is_kept_untried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
