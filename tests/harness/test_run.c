#include "subject.h"

#include "mutator/mutate.h"
#include "run/admit.h"
#include "run/guard.h"
#include "run/isolate.h"
#include "trace/raw.h"

#include <setjmp.h>
#include <stdarg.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

static void each_fault_breaks_its_rule_and_only_with_the_fault(void **state)
{
    (void)state;
    static const struct {
        enum subject_fault fault;
        enum rule rule;
        const char *lines;
    } cases[] = {
        {REPEATS_ADDRESS, RULE_OVERLAP, "a = malloc 8; b = malloc 8"},
        {SCRIBBLES, RULE_CORRUPTED, "a = malloc 8; b = malloc 8"},
        {SKIPS_CLEARING, RULE_CALLOC_DIRTY, "dirt 1; a = calloc 2 8"},
        {SKIPS_COPYING, RULE_REALLOC_CONTENTS, "a = malloc 8; a = realloc a 200"},
        {MISALIGNS, RULE_MISALIGNED, "a = malloc 8"},
        {CRASHES, RULE_CRASH, "a = malloc 8"},
        {SPINS, RULE_HANG, "a = malloc 8"},
        {LEAKS, RULE_LOST_MEMORY, "repeat; a = malloc 8; free a"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct run *run = fresh_run();
        assert_int_equal(first_broken(run, cases[i].lines), RULE_COUNT);
        assert_true(run->outcome->finished);
        subject_fault = cases[i].fault;
        assert_int_equal(first_broken(run, cases[i].lines), cases[i].rule);
        assert_int_equal(run->outcome->finished, rules[cases[i].rule].severity != FATAL);
    }
}

/* Large blocks are lost, so small ones are churned. The trace may be stopped at either line of that. */
static void a_measurement_ends_when_the_trace_is_stopped(void **state)
{
    (void)state;
    static const char *const traces[] = {"repeat; a = malloc 999",
                                         "repeat; a = malloc 999; b = malloc 999",
                                         "repeat; a = malloc 999; jump 16"};
    for (size_t i = 0; i < LENGTH_OF(traces); i++) {
        struct run *run = fresh_run();
        subject_fault = SWELLS;
        assert_int_equal(first_broken(run, traces[i]), RULE_COUNT);
        assert_int_equal(run->outcome->cut, CUT_OUT_OF_TIME);
        note_resident(0);
    }
}

static void an_allowed_fatal_finding_leaves_no_verdict(void **state)
{
    (void)state;
    struct run *run = fresh_run();
    subject_fault = REPEATS_ADDRESS;
    subject_profile.allowed_kinds = 1 << KIND_OVERLAP;
    assert_int_equal(first_broken(run, "a = malloc 8; b = malloc 8; free a"), RULE_COUNT);
    assert_int_equal(run->outcome->cut, CUT_ALLOWED);
    assert_false(run->outcome->finished);
}

static void the_watchdog_waits_for_the_harness(void **state)
{
    (void)state;
    struct run *run = fresh_run();
    subject_fault = SPINS;
    for (int i = 0; i < 8; i++) {
        assert_int_equal(first_broken(run, "a = malloc 8"), RULE_HANG);
        assert_int_equal(run->outcome->findings[0].context.harness_depth, 1); /* its own report */
    }
}

static void a_child_brings_back_its_finding(void **state)
{
    (void)state;
    struct run *run = fresh_run();
    struct run_options options = full_options();
    subject_fault = CRASHES;
    run_isolated(run, &options, drive_trace, parsed("a = malloc 8"));
    assert_int_equal(run->outcome->finding_count, 1);
    assert_int_equal(run->outcome->findings[0].rule, RULE_CRASH);
}

static void each_word_of_without_removes_its_stimulus(void **state)
{
    (void)state;
    static const struct {
        enum stimulus stimulus;
        const char *lines;
    } cases[] = {
        {STIMULUS_JUMP, "jump 64"},
        {STIMULUS_ODD_BREAK, "jump 3"},
        {STIMULUS_ODD_BREAK, "break 3; a = malloc 8"},
        {STIMULUS_REFUSAL, "refuse"},
        {STIMULUS_REFUSAL, "limit 100; a = malloc 8"},
        {STIMULUS_HUGE, "a = malloc 17M"},
        {STIMULUS_HUGE, "a = calloc 2^32 2^32"},
        {STIMULUS_ZERO, "a = malloc 0"},
        {STIMULUS_NULL, "free NULL"},
        {STIMULUS_NULL, "a = realloc NULL 8"},
        {STIMULUS_DIRT, "dirt 1; a = malloc 8"},
    };
    struct run *run = fresh_run();
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        for (unsigned bit = 1; bit <= STIMULUS_DIRT; bit *= 2) {
            const struct trace *trace = parsed(cases[i].lines);
            struct environment environment = trace->environment;
            struct call call = trace->calls[0];
            subject_profile.without = bit;
            admit_environment(&environment);
            bool is_kept = admit_call(&run->model, &call) && call.op == trace->calls[0].op &&
                           call.size == trace->calls[0].size;
            for (size_t setting = 0; setting < SETTING_COUNT; setting++)
                is_kept &= environment.values[setting] == trace->environment.values[setting];
            bool is_its_word =
                bit == cases[i].stimulus || (bit == STIMULUS_JUMP && call.op == OP_JUMP);
            assert_int_equal(is_kept, !is_its_word);
        }
}

static void probes_become_plain_calls(void **state)
{
    (void)state;
    struct run *run = fresh_run();
    first_broken(run, "limit 1000; exhaust 64");
    assert_int_equal(run->outcome->blocks, 1000 / 80 + 1);
    first_broken(run, "limit 160; a = malloc 8; b = malloc 8; free-all 2; c = largest");
    assert_int_equal(block_after(&run->model, NULL)->size, 64);
    assert_int_equal(run->model.live.count, 1);
}

static void a_correct_allocator_survives_the_mutator(void **state)
{
    (void)state;
    static uint8_t bytes[RAW_MAX_SIZE];
    static struct trace trace;
    struct run *run = fresh_run();
    struct run_options options = full_options();
    size_t size = 0, calls = 0;
    options.depth = QUICK;
    subject_profile.largest_argument = 1 << 18;
    guard_process();
    for (uint64_t seed = 0; seed < 1500; seed++) {
        size = mutate((struct input){bytes, size}, (struct input){0}, bytes, sizeof bytes, seed);
        raw_decode(&trace, bytes, size);
        run_guarded(run, &options, drive_trace, &trace);
        FOR_EACH_FINDING(finding, run->outcome)
            assert_false(rule_counts(finding->rule));
        assert_true(run->outcome->finished);
        calls += run->outcome->calls;
    }
    assert_true(calls > 100 * 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_breaks_its_rule_and_only_with_the_fault),
        cmocka_unit_test(a_measurement_ends_when_the_trace_is_stopped),
        cmocka_unit_test(an_allowed_fatal_finding_leaves_no_verdict),
        cmocka_unit_test(the_watchdog_waits_for_the_harness),
        cmocka_unit_test(a_child_brings_back_its_finding),
        cmocka_unit_test(each_word_of_without_removes_its_stimulus),
        cmocka_unit_test(probes_become_plain_calls),
        cmocka_unit_test(a_correct_allocator_survives_the_mutator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
