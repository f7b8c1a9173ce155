#include "drivers/recovery.h"

#include "base/process.h"
#include "run/probes.h"

#include <sys/mman.h>

#define FLUSH_BYTES ((size_t)64 << 20)
#define FLUSH_PIECE ((size_t)64 << 10)
#define LONGEST_STRIDE ((size_t)2 << 20)
#define LARGEST_DRAINED ((size_t)16 << 20)

enum {
    FLUSH_BLOCKS = 4096,
    FEWEST_MISSING = 6,
    DRAIN_CALLS = 1 << 19,
    HEADER_ALLOWANCE = 32, /* a sample this near to a block may have become its header or padding */
};

size_t memory_held(struct run *run)
{
    return has_memory(MEMORY_REAL) ? process_memory().mapped : run->system.grants.counts.held;
}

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
    run_step(run, call, NULL);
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
        run_step(run, (struct call){.op = OP_FREE, .block = variable}, NULL);
        if (i % 64 == 0 && processor_seconds() > deadline)
            cut_short(&run->verdict, CUT_OUT_OF_TIME);
    }
    return true;
}

bool flush_quarantine(struct run *run, struct samples *samples, double deadline)
{
    bool flushed = churn(run, samples, 1, FLUSH_BLOCKS, deadline);
    for (size_t size = FLUSH_PIECE; size >= FLUSH_PIECE / 64; size /= 8)
        if (churn(run, samples, size, FLUSH_BYTES / size, deadline))
            break;
    return flushed;
}

static bool is_still_held(struct run *run, uintptr_t address)
{
    if (!has_memory(MEMORY_REAL))
        return granted_from(&run->system, address) > 0;
    return msync((void *)round_down(address, PAGE_BYTES), 1, MS_ASYNC) == 0;
}

bool many_are_missing(struct run *run, const struct samples *samples)
{
    size_t missing = 0;
    for (size_t i = 0; i < samples->count; i++)
        missing += !samples->came_back[i] && is_still_held(run, samples->addresses[i]);
    return 3 * missing > samples->count && missing >= FEWEST_MISSING;
}

/* Once the target asks the system for more, it has nothing left of this size. */
static void drain(struct run *run, struct samples *samples, struct call call, size_t last_call,
                  double deadline)
{
    size_t held = memory_held(run);
    call.block = new_variable(&run->model);
    for (size_t i = 1; allocate(run, samples, call) && memory_held(run) <= held; i++) {
        if (i % 64 == 0 && !many_are_missing(run, samples))
            return;
        if (i % 64 == 0 && (run->outcome->calls > last_call || processor_seconds() > deadline))
            cut_short(&run->verdict, CUT_OUT_OF_TIME);
    }
}

bool samples_are_lost(struct run *run, struct samples *samples, const struct trace *trace,
                      double deadline)
{
    size_t last_call = run->outcome->calls + DRAIN_CALLS;
    /* In small steps, so that a block nearly fills whatever slot it gets. */
    for (size_t size = LARGEST_DRAINED; size > 0 && many_are_missing(run, samples);
         size = size * 7 / 8)
        drain(run, samples, (struct call){.op = OP_MALLOC, .size = size}, last_call, deadline);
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

size_t largest_to_be_had(struct run *run)
{
    run_step(run, (struct call){.op = OP_REFUSE, .size = UINT64_MAX}, NULL);
    if (has_memory(MEMORY_SOURCE) && !may_use(STIMULUS_REFUSAL))
        return 0;
    return search_largest(run, new_variable(&run->model), NULL, LARGEST_DRAINED);
}
