#include "subject.h"

#include "../trace/text_of.h"
#include "mutator/fit.h"
#include "mutator/mutate.h"
#include "mutator/phases.h"
#include "mutator/schedule.h"
#include "run/guard.h"
#include "search/steering.h"
#include "shrink/shrink.h"
#include "trace/raw.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

static struct trace *running;

static void each_tier_gets_its_share_of_the_work(void **state)
{
    (void)state;
    double spent[TIERS] = {0};
    fresh_run();
    subject_profile.memory = MEMORY_POOL;
    while (spent[0] < 1e11) {
        size_t tier = next_tier();
        charge_work((uint64_t)tiers[tier].aim);
        spent[tier] += tiers[tier].aim;
    }
    for (size_t i = 0; i < TIERS; i++) {
        double share =
            tiers[i].share * (tiers[i].purpose == RUN_LOOPS && tiers[i].aim > 0x1p23 ? 3 : 1);
        assert_in_range(100 * spent[i] / spent[0], 100 * share - 2, 100 * share + 2);
    }
}

static void seeds_do_not_hold_back_short_inputs(void **state)
{
    (void)state;
    size_t short_inputs = 0;
    fresh_run();
    charge_work(UINT64_C(1) << 32);
    for (size_t turn = 0; turn < 100; turn++) {
        size_t tier = next_tier();
        charge_work((uint64_t)tiers[tier].aim);
        short_inputs += tier == 0;
    }
    assert_in_range(short_inputs, 5, 100);
}

/* Each input is charged what it is forecast to cost, and none is run. */
static void the_mutator_plans_deep_states(void **state)
{
    (void)state;
    static uint8_t bytes[RAW_MAX_SIZE];
    struct trace trace = {0};
    struct forecast most = {0};
    fresh_run();
    for (uint64_t seed = 0; seed < 4000; seed++) {
        raw_decode(&trace, bytes,
                   mutate((struct input){0}, (struct input){0}, bytes, sizeof bytes, seed));
        size_t tier = tier_of(&trace.environment);
        struct forecast planned = forecast_of(&trace, UINT32_MAX, cost_of_call);
        charge_work((uint64_t)(tier == 0 && !trace.environment.repeat ? 1e8 : 1e8 + planned.cost));
        if (tiers[tier].purpose != RUN_LOOPS)
            continue;
        most.calls = planned.calls > most.calls ? planned.calls : most.calls;
        most.most_live = planned.most_live > most.most_live ? planned.most_live : most.most_live;
        most.most_bytes =
            planned.most_bytes > most.most_bytes ? planned.most_bytes : most.most_bytes;
    }
    assert_true(most.calls > 1e7 && most.most_live > 1e5 && most.most_bytes > 0x1p32);
    trace_destroy(&trace);
}

static void a_budget_ends_a_loop_at_a_line_that_a_replay_can_stop_at(void **state)
{
    (void)state;
    struct run *run = fresh_run();
    char text[128];
    first_broken(run, "budget 18; 2^50 times: g += malloc 8..64; free any of g");
    size_t calls = run->outcome->calls;
    assert_true(run->outcome->finished && calls > 1000 && calls < 10000);
    snprintf(text, sizeof text, "stop-after %d; 2^50 times: g += malloc 8..64; free any of g",
             (int)run->outcome->stopped_after);
    first_broken(run, text);
    assert_int_equal(run->outcome->calls, calls);
}

static void shorten_running_loop(size_t index, uint64_t passes)
{
    running->calls[index].size = passes;
}

static void a_slow_loop_leaves_work_for_the_lines_after_it(void **state)
{
    (void)state;
    struct run *run = fresh_run();
    struct run_options options = full_options();
    options.shorten_loop = shorten_running_loop;
    running = parsed("budget 20; 2^50 times: g += malloc 8..64; free any of g\n"
                     "100 times: h += malloc 8");
    guard_process();
    run_guarded(run, &options, drive_trace, running);
    size_t calls = run->outcome->calls;
    assert_true(run->outcome->stopped_after == 0 && run->model.live_count == 100);
    assert_int_equal(calls, 2 * running->calls[0].size + 100);
}

static void peaks_leave_out_no_magnitude_of_size(void **state)
{
    (void)state;
    struct random random = {1};
    struct trace trace = {0};
    uint64_t magnitudes = 0;
    fresh_run();
    for (int i = 0; i < 60; i++) {
        struct style style = any_style(&random, &trace.environment);
        trace.length = 0;
        append_peak(&random, &style, &trace, 0x1p27);
        uint64_t largest = trace.calls[1].size + trace.calls[1].size_spread;
        magnitudes |= UINT64_C(1) << (63 - __builtin_clzll(largest)) / 2;
    }
    assert_int_equal(magnitudes & 0x1FFC, 0x1FFC); /* each power of 4 from 16 bytes to 16 MiB */
    trace_destroy(&trace);
}

static void a_sampled_loop_still_shows_each_fault(void **state)
{
    (void)state;
    static const enum subject_fault faults[] = {NO_FAULT, REPEATS_ADDRESS, SCRIBBLES, MISALIGNS};
    for (size_t i = 0; i < LENGTH_OF(faults); i++) {
        struct run *run = fresh_run();
        struct run_options options = full_options();
        options.depth = SAMPLED;
        subject_fault = faults[i];
        guard_process();
        run_guarded(run, &options, drive_trace, parsed("5000 times: g += malloc 200"));
        assert_int_equal(run->outcome->finding_count, faults[i] != NO_FAULT);
    }
}

static void the_search_steers_round_a_known_finding(void **state)
{
    (void)state;
    static struct outcome failed = {.finding_count = 1}, passed = {.finished = true};
    size_t met = 0, others = 0;
    failed.findings[0] =
        (struct finding){RULE_CRASH, .context.call = {.op = OP_MALLOC, .size = 5000}};
    fresh_run();
    for (int i = 0; i < 1000; i++) {
        struct trace *trace = parsed("a = malloc 8; b = malloc 5000; free a");
        trace_forget_names(trace);
        steer(trace);
        met += trace->length == 3;
        others += trace->calls[0].size == 8 && trace->calls[trace->length - 1].op == OP_FREE;
        learn_from(trace->length == 3 ? &failed : &passed);
    }
    assert_in_range(met, 2, 20);
    assert_int_equal(others, 1000);
}

static void the_search_steers_round_a_refusal_before_the_first_call(void **state)
{
    (void)state;
    static struct outcome failed = {.finding_count = 1}, passed = {.finished = true, .blocks = 1};
    size_t met = 0;
    failed.findings[0] = (struct finding){RULE_CRASH, .context.call = {.op = OP_FREE}};
    struct run *run = fresh_run();
    for (int i = 0; i < 1000; i++) {
        struct trace *trace = parsed("limit 4096; a = malloc 8; free a");
        steer(trace);
        met += run->system.grants.counts.refusals = trace->environment.limit != 0;
        learn_from(trace->environment.limit != 0 ? &failed : &passed);
    }
    assert_in_range(met, 2, 30);
}

static bool has_many_live(void *unused, const struct trace *trace)
{
    (void)unused;
    return forecast_of(trace, UINT64_MAX, NULL).most_live >= 4321;
}

static void the_shrinker_bisects_a_count(void **state)
{
    (void)state;
    fresh_run();
    struct trace *trace =
        parsed("a = malloc 99; 900000 times: g += calloc 3 10..500; h += malloc 9; "
               "free any of h\n300 times: realloc any of g 77\nfree a");
    shrink(trace, (struct predicate){.holds = has_many_live}, 600);
    char *text = text_of(trace);
    assert_string_equal(text, "4321 times: group1 += malloc 8\n");
    free(text);
}

static void the_shrinker_trades_lines_for_passes(void **state)
{
    (void)state;
    fresh_run();
    struct trace *trace = parsed("1441 times: g += malloc 8; g += calloc 1 9; g += malloc 1..50");
    shrink(trace, (struct predicate){.holds = has_many_live}, 600);
    char *text = text_of(trace);
    assert_string_equal(text, "4321 times: group1 += malloc 8\n");
    free(text);
}

static bool has_many_calls(void *runs, const struct trace *trace)
{
    return planned_calls(trace) >= 100000 && ++*(int *)runs < 5;
}

/* The predicate soon stops holding, as if the time had run out. */
static void the_shrinker_first_tries_a_long_life_as_one_loop(void **state)
{
    (void)state;
    int runs = 0;
    fresh_run();
    struct trace *trace = parsed("a = malloc 1; 9000 times: g += malloc 8\nb = malloc 2; free a\n"
                                 "40000 times: h += malloc 8; free any of h\nc = malloc 3\n"
                                 "12000 times: g += calloc 2 8");
    shrink(trace, (struct predicate){.holds = has_many_calls, .subject = &runs}, 600);
    assert_in_range(trace->length, 3, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeds_do_not_hold_back_short_inputs),
        cmocka_unit_test(each_tier_gets_its_share_of_the_work),
        cmocka_unit_test(the_mutator_plans_deep_states),
        cmocka_unit_test(a_budget_ends_a_loop_at_a_line_that_a_replay_can_stop_at),
        cmocka_unit_test(a_slow_loop_leaves_work_for_the_lines_after_it),
        cmocka_unit_test(peaks_leave_out_no_magnitude_of_size),
        cmocka_unit_test(a_sampled_loop_still_shows_each_fault),
        cmocka_unit_test(the_search_steers_round_a_known_finding),
        cmocka_unit_test(the_search_steers_round_a_refusal_before_the_first_call),
        cmocka_unit_test(the_shrinker_bisects_a_count),
        cmocka_unit_test(the_shrinker_trades_lines_for_passes),
        cmocka_unit_test(the_shrinker_first_tries_a_long_life_as_one_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
