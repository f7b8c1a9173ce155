/* Stands in for engine/libfuzzer.c's mutator: the real mutator, on a corpus and seeds that do not
   depend on coverage. So every build in the benchmark gets the very same inputs. */
#include "mutator/mutate.h"
#include "trace/raw.h"

#include <err.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_PARENTS = 4096 };

static struct input parents[MOST_PARENTS];
static size_t parent_count, period;

static void load_parents(void)
{
    glob_t found;
    const char *pattern = getenv("BENCH_CORPUS"), *inputs = getenv("BENCH_INPUTS");
    if (pattern == NULL || inputs == NULL || glob(pattern, 0, NULL, &found) != 0)
        errx(2, "BENCH_CORPUS and BENCH_INPUTS must be set");
    period = strtoul(inputs, NULL, 10);
    for (; parent_count < found.gl_pathc && parent_count < MOST_PARENTS; parent_count++) {
        uint8_t *bytes = malloc(RAW_MAX_SIZE);
        FILE *file = fopen(found.gl_pathv[parent_count], "rb");
        if (bytes == NULL || file == NULL)
            err(2, "%s", found.gl_pathv[parent_count]);
        parents[parent_count] = (struct input){bytes, fread(bytes, 1, RAW_MAX_SIZE, file)};
        fclose(file);
    }
    if (period == 0 || parent_count == 0)
        errx(2, "there are no inputs");
}

/* The builds count different work, so it must decide nothing. Then inputs stay small. */
void __wrap_charge_work(uint64_t work);

void __wrap_charge_work(uint64_t work)
{
    (void)work;
}

/* The calls that a probe makes depend on the model, which two of the builds do not have. */
static size_t comparable(uint8_t *bytes, size_t size)
{
    static struct trace trace;
    size_t length = 0;
    raw_decode(&trace, bytes, size);
    for (size_t i = 0; i < trace.length; i++)
        if (!has_trait(trace.calls[i].op, PROBE))
            trace.calls[length++] = trace.calls[i];
    trace.length = length;
    trace.environment.budget = 0;
    return raw_encode(&trace, bytes, size);
}

size_t __wrap_mutate(struct input input, struct input other, uint8_t *out, size_t capacity,
                     uint64_t seed);
__typeof__(__wrap_mutate) __real_mutate;

size_t __wrap_mutate(struct input input, struct input other, uint8_t *out, size_t capacity,
                     uint64_t seed)
{
    static size_t made;
    if (made == 0)
        load_parents();
    seed = made++ % period;
    input = parents[seed * 7919 % parent_count];
    other = (struct input){0};
    return comparable(out, __real_mutate(input, other, out, capacity, seed));
}
