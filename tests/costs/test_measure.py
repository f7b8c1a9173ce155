"""Measures traces in the build whose costs count."""
from heapproof_cli.builder.checked import build_alone
from heapproof_cli.builder.variants import MEASURED
from heapproof_cli.costs.measure import measure
from heapproof_cli.costs.worst import worst_costs
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

# The environment lies outside what is put back between two runs.
SOURCE = """
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void *target_malloc(size_t size)
{
    if (size == 1)
        syscall(SYS_exit_group, 3);
    if (size == 2 || (size == 3 && getenv("WRECKED") != NULL))
        abort();
    if (size == 4)
        putenv("WRECKED=1");
    return size > 999 ? NULL : sbrk(1024);
}
"""
TRACES = ["malloc 8", "malloc 1", "99 times: malloc 8", "malloc 2", "malloc 4", "malloc 3",
          "malloc 8"]


def test_each_trace_is_measured_as_if_alone(tmp_path):
    """Many are measured in one process, and none may change what another gets."""
    (source := tmp_path / "wrecking.c").write_text(SOURCE)
    programs = build_alone(resolve([str(source)], Options()), MEASURED, tmp_path)
    paths = [tmp_path / f"{number}.txt" for number in range(len(TRACES))]
    for path, trace in zip(paths, TRACES):
        path.write_text(trace)
    together = measure(programs, paths)
    broken = {trace: [*each.broken] for trace, each in zip(TRACES, together) if each.broken}
    assert broken == {"malloc 1": ["crash"], "malloc 2": ["assertion"]}
    assert together == [measure(programs, [path])[0] for path in paths]


SLOW_ONCE = """
#include <sys/resource.h>
#include <unistd.h>

static long milliseconds(void)
{
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000
           + (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000;
}

void *target_malloc(size_t size)
{
    for (long start = milliseconds(); size == 777 && milliseconds() < start + 350;)
        continue;
    return size > 999 ? NULL : sbrk(1024);
}
"""


def test_a_call_that_takes_a_third_of_a_second_is_the_worst_case(tmp_path):
    (source := tmp_path / "slow.c").write_text(SLOW_ONCE)
    programs = build_alone(resolve([str(source)], Options()), MEASURED, tmp_path)
    steps, *_ = worst_costs(programs, ["malloc 8", "malloc 777"], calls=0, seconds=0)
    assert steps.value > 1000 and "malloc 777" in steps.trace


EXACT_FIT = """
#include <unistd.h>

static struct block { struct block *next; size_t size; } *freed;

void *target_malloc(size_t size)
{
    struct block **link = &freed, *block;
    while ((block = *link) != NULL && block->size != size)
        link = &block->next;
    if (block != NULL)
        *link = block->next;
    else if (size > 1 << 20 || (block = sbrk(size / 16 * 16 + 32)) == (void *)-1)
        return NULL;
    block->size = size;
    return block + 1;
}

void target_free(void *payload)
{
    struct block *block = (struct block *)payload - 1;
    block->next = freed;
    freed = block;
}
"""


def test_a_walk_of_the_free_blocks_is_linear_although_few_are_live(tmp_path):
    (source := tmp_path / "exact.c").write_text(EXACT_FIT)
    programs = build_alone(resolve([str(source)], Options()), MEASURED, tmp_path)
    corpus = ["250 times: malloc 8", "costs\n9999 times: a = malloc 8..60000; free a"]
    steps, *_ = worst_costs(programs, corpus, calls=0, seconds=0)
    assert steps.growth == "linear"
