#include "model/meter.h"

#include "model/attempt.h"
#include "model/steps.h"

#include <sys/param.h>

enum {
    STEPS_OF_A_REQUEST = 50, /* to the system, whose own work is not the target's code */
    LEAST_PAYLOAD = 64 << 10,
    LEAST_PAYLOAD_ONE_IN = 16, /* of a fixed heap */
    LEAST_MEAN_SIZE = 16,
    ORDINARY_ALIGNMENT = 64,
};

static struct costs *costs_of(struct model *model)
{
    return &model->verdict->outcome->costs;
}

void meter_reset(struct model *model, bool is_on)
{
    model->meter = (struct meter){.is_on = is_on, .used = model->meter.used};
    if (!is_on)
        return;
    range_clear(&model->meter.used);
    *costs_of(model) = (struct costs){0};
}

static void record_cost(struct model *model, enum cost cost, uint64_t heap_size, uint64_t value)
{
    struct worst *worst = &costs_of(model)->worst[cost];
    int size = MIN(63 - __builtin_clzll(heap_size | 1), HEAP_MAGNITUDES - 1);
    worst->by_size[size] = MAX(worst->by_size[size], value);
    if (value > worst->value) {
        worst->value = value;
        worst->statement = model->verdict->outcome->position.statement;
    }
}

/* 0 for a heap that can grow. */
static size_t fixed_capacity(const struct model *model)
{
    return has_memory(MEMORY_SOURCE) ? 0 : memory_held(model);
}

static size_t bytes_from_sources(const struct model *model)
{
    return model->system->grants.counts.held - model->system->pieces.lent;
}

/* Under an operating system, pages that were never touched cost nothing. */
static size_t memory_in_use(const struct model *model)
{
    return MAX(model->meter.used_bytes, profile.has_fresh_pages ? 0 : bytes_from_sources(model));
}

void meter_call_begins(struct model *model)
{
    start_counting_steps(model->verdict->keeps_stacks ? profile.max_steps / 2 : 0);
    model->meter.steps_before_call = steps_taken();
}

/* Where a call was halfway is most likely the loop that took its steps. */
static void report_steps(struct model *model, uint64_t steps)
{
    struct finding *finding = open_finding(model->verdict, RULE_MAX_STEPS, 0);
    if (finding == NULL)
        return;
    snprintf(finding->remark, REMARK_SIZE, "%llu, and --max-steps allows %llu",
             (unsigned long long)steps, (unsigned long long)profile.max_steps);
    finding->frame_count = stack_at_marked_step(finding->frames);
}

void meter_call_ends(const struct attempt *attempt, bool has_failed)
{
    struct model *model = attempt->model;
    const struct grant_counts *before = &attempt->before, *now = &model->system->grants.counts;
    uint64_t steps = steps_taken() - model->meter.steps_before_call;
    struct costs *costs = costs_of(model);
    if (!has_trait(attempt->call->op, REQUESTS | ENDS_BLOCK) || model->verdict->is_probing)
        return;
    costs->results = mix(costs->results + has_failed) + bytes_from_sources(model);
    if (steps == 0)
        return;
    costs->steps += steps + STEPS_OF_A_REQUEST *
                                (now->grants - before->grants + now->releases - before->releases);
    size_t blocks = model->verdict->outcome->most_live, capacity = fixed_capacity(model);
    bool is_full =
        has_failed || now->refusals != before->refusals ||
        (capacity != 0 && model->meter.used_bytes + attempt->call->size > capacity / 4 * 3);
    record_cost(model, CALL_STEPS, blocks, steps);
    record_cost(model, CALL_STEPS_WITH_ROOM, blocks, is_full ? 0 : steps);
    if (profile.max_steps != 0 && steps > profile.max_steps)
        report_steps(model, steps);
}

size_t mark_as_used(struct range_set *used, uintptr_t start, uintptr_t end)
{
    const struct range *near = range_after(used, start - PAGE_BYTES);
    if (near != NULL && near->start <= start && near->end >= end)
        return 0;
    start = near != NULL && near->end < start ? near->end : start;
    near = range_after(used, end);
    end = near != NULL && near->start > end && near->start - end < PAGE_BYTES ? near->start : end;
    return range_include(used, start, end);
}

static bool is_nearly_empty(const struct model *model)
{
    size_t capacity = fixed_capacity(model);
    uint64_t least =
        capacity != 0 ? MIN(capacity / LEAST_PAYLOAD_ONE_IN, LEAST_PAYLOAD) : LEAST_PAYLOAD;
    return model->live_bytes <= least || model->live_bytes < model->most_live_bytes / 2 ||
           model->live_bytes < LEAST_MEAN_SIZE * (uint64_t)model->live_count;
}

void meter_block(struct model *model, const struct block *block)
{
    struct meter *meter = &model->meter;
    struct costs *costs = costs_of(model);
    uintptr_t start = block->address, end = start + MAX(block->usable, 1);
    size_t unit = profile.has_fresh_pages ? PAGE_BYTES : 1;
    /* Where static objects lie differs from one program to the next. */
    meter->first_address = meter->first_address != 0 ? meter->first_address : start;
    costs->results = mix(costs->results + (start - meter->first_address)) + block->usable;
    meter->used_bytes += mark_as_used(&meter->used, round_down(start, unit), round_up(end, unit));
    meter->has_wide_alignment |= block->alignment > MAX(block->size, ORDINARY_ALIGNMENT);
    uint64_t memory = memory_in_use(model);
    costs->memory = MAX(costs->memory, memory);
    if (!is_nearly_empty(model) && !meter->has_wide_alignment)
        record_cost(model, FOOTPRINT, model->live_bytes, 100 * memory / model->live_bytes);
}

void meter_release(struct model *model, uintptr_t start, uintptr_t end)
{
    model->meter.used_bytes -= range_exclude(&model->meter.used, start, end);
}

void meter_empty_heap(struct model *model)
{
    if (!model->meter.has_wide_alignment && !model->verdict->outcome->has_huge_request)
        record_cost(model, KEPT_BYTES_WHEN_EMPTY, model->most_live_bytes,
                    MIN(memory_in_use(model), bytes_from_sources(model)));
}
