#include "run/probes.h"

#include "base/array.h"
#include "model/order.h"

enum {
    EXHAUST_BLOCKS = 1024,
    FALLING = 1,
    EVERY_OTHER_FIRST = 2,
    MANY_FREED = 4096,
    FREED_AHEAD = 4
};

#define EXHAUST_BYTES (64 * MIB)
#define LARGEST_SEARCHED (4 * MIB)

static bool try_malloc(struct run *run, uint32_t variable, uint64_t size, const char *name)
{
    run->probe_calls_left -= run->probe_calls_left > 0;
    run_step(run, (struct call){.op = OP_MALLOC, .block = variable, .size = size}, name);
    return block_in(&run->model, variable)->state == BLOCK_LIVE;
}

static void release(struct run *run, uint32_t variable)
{
    run_step(run, (struct call){.op = OP_FREE, .block = variable},
             block_in(&run->model, variable)->name);
}

void apply_exhaust(struct run *run, const struct call *probe, const char *name)
{
    if (run->probe_calls_left == 0)
        return;
    uint32_t first = new_variable(&run->model), count = 0;
    for (uint32_t variable = first; try_malloc(run, variable, probe->size, name);
         variable = new_variable(&run->model))
        if (++count == EXHAUST_BLOCKS || run->probe_calls_left == 0 ||
            probe->size > EXHAUST_BYTES / count)
            return;
    if (count > 0) {
        release(run, first + count / 2);
        try_malloc(run, new_variable(&run->model), probe->size, name);
    }
}

size_t search_largest(struct run *run, uint32_t variable, const char *name, size_t most)
{
    size_t fits = 0, fails = most + 1;
    while (fails - fits > 1) {
        size_t size = fits + (fails - fits) / 2;
        if (try_malloc(run, variable, size, name)) {
            release(run, variable);
            fits = size;
        } else {
            fails = size;
        }
    }
    return fits;
}

void apply_largest(struct run *run, const struct call *probe, const char *name)
{
    if (run->probe_calls_left == 0)
        return;
    vacate(&run->model, probe->block);
    size_t fits = search_largest(run, probe->block, name, LARGEST_SEARCHED);
    if (fits > 0)
        try_malloc(run, probe->block, fits, name);
}

void apply_free_all(struct run *run, const struct call *probe, const char *name)
{
    (void)name;
    struct model *model = &run->model;
    size_t count = 0;
    if (profile.frees_in_stack_order) {
        for (size_t left = model->live_count; left > 0 && top_block(model) != NULL; left--)
            release(run, (uint32_t)(top_block(model) - model->blocks));
        return;
    }
    RESERVE(run->freed, run->freed_capacity, model->live_count);
    index_blocks(model);
    for (const struct range *r = range_after(&model->live, 0); r;
         r = range_after(&model->live, r->end))
        run->freed[count++] = r->tag;

    bool is_sampled = run->options.depth == SAMPLED && count >= MANY_FREED;
    if (is_sampled)
        unindex_blocks(model);
    size_t stride = probe->extra == EVERY_OTHER_FIRST ? 2 : 1;
    for (size_t i = 0; probe->extra == FALLING && i < count / 2; i++) {
        uint32_t other = run->freed[count - 1 - i];
        run->freed[count - 1 - i] = run->freed[i];
        run->freed[i] = other;
    }
    for (size_t first = 0; first < stride; first++)
        for (size_t i = first; i < count; i += stride) {
            if (i + 2 * FREED_AHEAD < count)
                prefetch_blocks(model, run->freed[i + FREED_AHEAD],
                                run->freed[i + 2 * FREED_AHEAD]);
            release(run, run->freed[i]);
        }
    if (is_sampled)
        index_blocks(model);
}

static int by_age(const void *a, const void *b, void *model)
{
    size_t first = block_in(model, *(const uint32_t *)a)->number;
    size_t second = block_in(model, *(const uint32_t *)b)->number;
    return (first > second) - (first < second);
}

/* The blocks get new variables, since their old ones may be used again. */
void apply_gather(struct run *run, const struct call *probe, const char *name)
{
    (void)name;
    struct model *model = &run->model;
    uint32_t first = model->block_count, count = 0;
    if (probe->group == 0)
        return;
    for (uint32_t variable = 0; variable < first; variable++)
        vacate(model, variable);
    RESERVE(run->freed, run->freed_capacity, model->block_count - first + 1);
    for (; first + count < model->block_count; count++)
        run->freed[count] = first + count;
    qsort_r(run->freed, count, sizeof *run->freed, by_age, model);
    empty_groups(&run->unroller);
    for (uint32_t i = 0; i < count; i++)
        add_to_group(&run->unroller.groups[probe->group], run->freed[i]);
}
