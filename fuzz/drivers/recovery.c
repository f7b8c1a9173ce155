#include "drivers/recovery.h"

#include "base/process.h"
#include "run/probes.h"

#define FLUSH_BYTES ((size_t)64 << 20)
#define FLUSH_PIECE ((size_t)64 << 10)
#define LAZY_SECONDS 1.0
#define LONGEST_STRIDE ((size_t)2 << 20)
#define LARGEST_DRAINED ((size_t)16 << 20)

enum {
    FLUSH_BLOCKS = 4096,
    HOUR_MILLISECONDS = 3600 * 1000,
    DRAIN_CALLS = 1 << 19,
    LARGEST_CACHED = 1280,
    SIZE_CLASS_STEP = 16,
    HEADER_ALLOWANCE = 32, /* a sample this near to a block may have become its header or padding */
};

void offer_sample(struct samples *samples, const struct block *block)
{
    uint64_t hash = mix(++samples->offered);
    size_t place = samples->count < MAX_SAMPLES ? samples->count++ : hash % samples->offered;
    /* What is lost may never have been handed out, as with a remainder that a split drops. */
    uintptr_t low = block->address < samples->latest ? block->address : samples->latest;
    size_t stride = block->address + samples->latest - 2 * low;
    if (place < MAX_SAMPLES)
        samples->addresses[place] = stride <= LONGEST_STRIDE
                                        ? low + mix(hash) % (stride + 1)
                                        : block->address + mix(hash) % (block->size + 1);
    samples->latest = block->address;
}

void note_returned_samples(struct samples *samples, const struct block *block)
{
    uintptr_t start = block->address - HEADER_ALLOWANCE;
    for (size_t i = 0; i < samples->count; i++)
        samples->came_back[i] |=
            samples->addresses[i] - start <= block->usable + 2 * HEADER_ALLOWANCE;
}

static bool allocate(struct run *run, struct samples *samples, struct call call)
{
    size_t calls = run->outcome->calls;
    call.pause = 0;
    run_line(run, call, NULL);
    finish_calls(run);
    const struct block *block = block_in(&run->model, call.block);
    if (calls == run->outcome->calls || block->state != BLOCK_LIVE)
        return false;
    note_returned_samples(samples, block);
    return true;
}

static bool churn(struct run *run, struct samples *samples, size_t size, size_t count,
                  double deadline)
{
    uint32_t variable = new_variable(&run->model);
    for (size_t i = 0; i < count; i++) {
        if (!allocate(run, samples,
                      (struct call){.op = OP_MALLOC, .block = variable, .size = size}))
            return false;
        run_line(run, (struct call){.op = OP_FREE, .block = variable}, NULL);
        if (i % 64 == 0 && processor_seconds() > deadline)
            cut_short(&run->verdict, CUT_OUT_OF_TIME);
    }
    return true;
}

bool flush_caches(struct run *run, struct samples *samples, double deadline)
{
    double lazy_deadline = processor_seconds() + LAZY_SECONDS;
    bool flushed = churn(run, samples, 1, FLUSH_BLOCKS, deadline);
    for (size_t size = FLUSH_PIECE; size >= FLUSH_PIECE / 64; size /= 8)
        if (churn(run, samples, size, FLUSH_BYTES / size, deadline))
            break;
    /* A heap that walks its lists may be too slow for all of these, but then it is not lazy. */
    for (size_t calls = 0;
         calls < run->options.budget.further_calls && processor_seconds() < lazy_deadline;
         calls += 2 * FLUSH_BLOCKS)
        if (!churn(run, samples, 1, FLUSH_BLOCKS, deadline))
            break;
    run_line(run, (struct call){.op = OP_WAIT, .size = HOUR_MILLISECONDS}, NULL);
    churn(run, samples, 1, 1, deadline);
    return flushed;
}

size_t count_missing(struct run *run, const struct samples *samples)
{
    size_t missing = 0;
    for (size_t i = 0; i < samples->count; i++)
        missing += !samples->came_back[i] && granted_from(&run->system, samples->addresses[i]) > 0;
    return missing;
}

bool many_are_missing(struct run *run, const struct samples *samples)
{
    size_t missing = count_missing(run, samples);
    return 3 * missing > samples->count && missing >= FEWEST_MISSING;
}

/* Once the target asks the system for more, it has nothing left of this size. */
static void drain(struct run *run, struct samples *samples, struct call call, size_t last_call,
                  double deadline)
{
    size_t held = run->system.grants.counts.held;
    call.block = new_variable(&run->model);
    for (size_t i = 1; allocate(run, samples, call) && run->system.grants.counts.held <= held;
         i++) {
        if (i % 64 == 0 && !many_are_missing(run, samples))
            return;
        if (i % 64 == 0 && (run->outcome->calls > last_call || processor_seconds() > deadline))
            cut_short(&run->verdict, CUT_OUT_OF_TIME);
    }
}

/* In small steps, so that a block nearly fills whatever slot it gets. A cache such as glibc's serves
   only the exact size, so no small one is passed over. */
static size_t next_smaller(size_t size)
{
    size_t step = (size + 7) / 8;
    return size - (size <= LARGEST_CACHED && step > SIZE_CLASS_STEP ? SIZE_CLASS_STEP : step);
}

bool samples_are_lost(struct run *run, struct samples *samples, const struct trace *trace,
                      double deadline)
{
    size_t last_call = run->outcome->calls + DRAIN_CALLS;
    for (size_t size = LARGEST_DRAINED; size > 0 && many_are_missing(run, samples);
         size = next_smaller(size))
        for (unsigned thread = 0; thread < profile.machine.threads; thread++)
            drain(run, samples,
                  (struct call){.op = OP_MALLOC, .size = size, .thread = (uint8_t)thread},
                  last_call, deadline);
    /* A size class gives its blocks to nothing but the calls that they came from. */
    for (size_t i = 0; i < trace->length && many_are_missing(run, samples); i++) {
        struct call call = trace->calls[i];
        call.op =
            has_trait(call.op, REQUESTS) && has_trait(call.op, TAKES_BLOCK) ? OP_MALLOC : call.op;
        if (has_trait(call.op, REQUESTS) && call.size <= LARGEST_DRAINED)
            drain(run, samples, call, last_call, deadline);
    }
    return many_are_missing(run, samples);
}

bool stop_growth(struct run *run)
{
    run_step(run, (struct call){.op = OP_REFUSE, .size = UINT64_MAX}, NULL);
    return !has_memory(MEMORY_SOURCE) || may_use(STIMULUS_REFUSAL);
}

size_t largest_to_be_had(struct run *run, size_t most)
{
    return stop_growth(run) ? search_largest(run, new_variable(&run->model), NULL, most) : 0;
}

void free_leftovers_of(struct run *run, const struct trace *trace)
{
    run_line(run, (struct call){.op = OP_FREE_ALL}, NULL);
    run->model.block_count = trace->blocks;
}
