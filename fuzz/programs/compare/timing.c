#include "programs/compare/timing.h"

#include "base/process.h"
#include "programs/compare/metered.h"
#include "system/memory/space.h"

#include <float.h>
#include <malloc.h>
#include <sys/param.h>

#define ENOUGH_SECONDS 0.2
#define TOO_LONG_SECONDS 4.0
enum { FEWEST_RUNS = 5, MOST_RUNS = 1000, CLOCK_TRIALS = 32, CLOCK_READS = 64 };

static const struct observation *timed;
static struct timing *timing_result;
static void **timed_slots;
static double clock_cost;

static void measure_clock(void)
{
    clock_cost = DBL_MAX;
    for (int trial = 0; trial < CLOCK_TRIALS; trial++) {
        double began = seconds_now(), ended = began;
        for (int i = 0; i < CLOCK_READS; i++)
            ended = seconds_now();
        clock_cost = MIN(clock_cost, (ended - began) / CLOCK_READS);
    }
}

/* Not inlined, so that the target and the empty one run the same code. False if a call failed. */
__attribute__((noinline)) static bool take_steps(const struct target *calls)
{
    const struct step *step = timed->workload->steps, *end = step + timed->workload->length;
    void **slots = timed_slots;
    struct outcome *outcome = current_run()->outcome;
    for (; step < end; step++) {
        outcome->progress = (uintptr_t)step;
        slots[step->slot] = make_step(calls, step, slots[step->slot]);
        if (slots[step->slot] == NULL && step->size != 0)
            return false;
    }
    return true;
}

/* Takes the lower of two clocks. Wall time includes other processes, and processor time includes
   the simulated sources. */
static double time_steps(const struct target *calls)
{
    source_meter = (struct source_meter){.is_timed = true};
    double processor = processor_seconds(), began = seconds_now();
    enter_target(current_system);
    bool done = take_steps(calls);
    leave_target();
    double own = seconds_now() - began - source_meter.seconds;
    own -= clock_cost * (double)(source_meter.timings + 1);
    processor = processor_seconds() - processor;
    return done ? MIN(own, processor) : DBL_MAX;
}

/* Starting afresh drops the pages of a large pool or array. Faults would swamp the design. */
static void touch_blocks(void)
{
    for (size_t i = 0; i < timed->workload->length; i++) {
        uintptr_t start = timed->answers[i].address, end = start + timed->workload->steps[i].size;
        for (uintptr_t at = start; at < end && at - start < HUGE_SIZE; at += PAGE_BYTES)
            if (counts_as_used(timed, at))
                *(volatile char *)at = *(volatile char *)at;
    }
}

/* A library cannot start afresh, so it gets back what the trace left live. */
static void free_leftovers(void)
{
    for (size_t i = timed->workload->length; i-- > 0;) {
        struct step step = timed->workload->steps[i];
        void **slot = &timed_slots[step.slot];
        bool is_aligned = step.way >= BY_MEMALIGN && step.way <= BY_ALIGNED_ALLOC;
        if (*slot == NULL)
            continue;
        step = (struct step){.old_size = step.size, .extra = is_aligned ? step.extra : 0};
        enter_target(current_system);
        release_through(&target, &step, *slot);
        leave_target();
        *slot = NULL;
    }
}

static void time_target(void)
{
    double began = seconds_now(), spent = 0, best = DBL_MAX;
    size_t runs = 0;
    while (runs < MOST_RUNS && spent < (runs < FEWEST_RUNS ? TOO_LONG_SECONDS : ENOUGH_SECONDS)) {
        if (has_memory(MEMORY_REAL))
            free_leftovers();
        start_as_observed(timed);
        if (!has_memory(MEMORY_REAL) && (timed->pool.size != 0 || timed->source_calls == 0))
            touch_blocks();
        double seconds = time_steps(&target);
        if (seconds == DBL_MAX)
            break;
        best = MIN(best, seconds);
        runs++;
        spent = seconds_now() - began;
    }
    /* Taking the sources out may take a little too much. */
    timing_result->seconds =
        source_meter.timings > 0 || best <= 0 ? MAX(best, timing_result->loop_seconds) : best;
    timing_result->loop_seconds = MIN(timing_result->loop_seconds, timing_result->seconds);
    timing_result->runs = runs;
}

static void *give_nothing(size_t size)
{
    (void)size;
    return &timed_slots;
}

static void take_nothing(void *block, size_t size)
{
    (void)block, (void)size;
}

/* The same steps as mallocs and frees, since the others might write to the block. */
static void time_loop(void)
{
    enum { SAMPLE = 1 << 16 };
    struct target empty = target;
    empty.malloc = give_nothing;
    empty.free = take_nothing;
    const struct observation *whole = timed;
    size_t length = MIN(whole->workload->length, SAMPLE);
    struct workload *sample = shared_memory(sizeof *sample + length * sizeof *sample->steps);
    struct observation part = {.workload = sample};
    for (; sample->length < length; sample->length++) {
        struct step step = whole->workload->steps[sample->length];
        step.way = gives_block(&step) ? BY_MALLOC : BY_FREE;
        sample->steps[sample->length] = step;
    }
    timed = &part;
    double best = DBL_MAX;
    for (size_t run = 0; run < MIN(MOST_RUNS, 8 * SAMPLE / length); run++) {
        double seconds = time_steps(&empty);
        best = MIN(best, seconds);
    }
    timed = whole;
    timing_result->loop_seconds = MAX(best, 0) * (double)whole->workload->length / (double)length;
    memset(timed_slots, 0, whole->workload->slots * sizeof *timed_slots);
}

static void time_in_child(struct run *run, const struct trace *unused)
{
    (void)run, (void)unused;
    /* glibc would give its pages back between runs, and so be the only one to pay for faults. */
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_MMAP_MAX, 0);
    timed_slots = shared_memory(timed->workload->slots * sizeof *timed_slots);
    measure_clock();
    time_loop();
    time_target();
    current_run()->outcome->finished = true;
}

struct timing time_workload(const struct observation *seen)
{
    timed = seen;
    timing_result = shared_memory(sizeof *timing_result);
    measure_in_child(time_in_child);
    return *timing_result;
}
