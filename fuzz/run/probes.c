#include "run/probes.h"

#include "model/shadow.h"
#include "run/run.h"
#include "target/target.h"

#include <err.h>
#include <stdlib.h>

enum {
    EXHAUST_BLOCKS = 1024,
    PROBE_CALLS = 2048, /* in one sequence, so that no input takes long */
    FALLING = 1,
    EVERY_OTHER_FIRST = 2,
};

#define EXHAUST_BYTES ((size_t)64 << 20)
#define LARGEST_SEARCHED ((size_t)4 << 20)

static size_t calls_left;

void probes_reset(void)
{
    calls_left = PROBE_CALLS;
}

static bool try_malloc(uint32_t variable, uint64_t size, const char *name)
{
    calls_left -= calls_left > 0;
    run_step((struct call){.op = OP_MALLOC, .block = variable, .size = size}, name);
    return block_in(variable)->state == BLOCK_LIVE;
}

static void release(uint32_t variable)
{
    run_step((struct call){.op = OP_FREE, .block = variable}, block_in(variable)->name);
}

static void exhaust(uint64_t size)
{
    uint32_t first = new_variable(), count = 0;
    for (uint32_t variable = first; try_malloc(variable, size, NULL); variable = new_variable())
        if (++count == EXHAUST_BLOCKS || calls_left == 0 || size > EXHAUST_BYTES / count)
            return;
    if (count > 0) {
        release(first + count / 2);
        try_malloc(new_variable(), size, NULL);
    }
}

size_t search_largest(uint32_t variable, const char *name, size_t most)
{
    size_t fits = 0, fails = most + 1;
    while (fails - fits > 1) {
        size_t size = fits + (fails - fits) / 2;
        if (try_malloc(variable, size, name)) {
            release(variable);
            fits = size;
        } else {
            fails = size;
        }
    }
    return fits;
}

static void take_largest(uint32_t variable, const char *name)
{
    vacate(variable);
    size_t fits = search_largest(variable, name, LARGEST_SEARCHED);
    if (fits > 0)
        try_malloc(variable, fits, name);
}

void free_all(uint64_t order)
{
    static uint32_t *variables;
    static size_t capacity;
    size_t count = 0;
    if (live_count() > capacity) {
        capacity = 2 * live_count();
        variables = reallocarray(variables, capacity, sizeof *variables);
        if (variables == NULL)
            err(2, "a list of %zu blocks", capacity);
    }
    for (const struct block *b = block_after(NULL); b != NULL && count < capacity;
         b = block_after(b))
        variables[count++] = variable_of(b);

    size_t stride = order == EVERY_OTHER_FIRST ? 2 : 1;
    for (size_t first = 0; first < stride; first++)
        for (size_t i = first; i < count; i += stride)
            release(variables[order == FALLING ? count - 1 - i : i]);
}

void run_probe(const struct call *probe, const char *name)
{
    if (probe->op == OP_FREE_ALL)
        free_all(probe->extra);
    else if (calls_left > 0 && probe->op == OP_EXHAUST)
        exhaust(probe->size);
    else if (calls_left > 0)
        take_largest(probe->block, name);
}
