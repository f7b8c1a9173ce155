"""The allocator is held to every byte that it was granted, and to its own counts of them."""
import re
from pathlib import Path

import pytest

from heapproof_cli.builder.checked import built
from heapproof_cli.harness_tool import ToolRun
from heapproof_cli.paths import CORPUS
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

ACCOUNTED, SLOTS = (Path(__file__).with_name(name) for name in ("accounted.c", "slots.c"))
CASES = [
    (ACCOUNTED, "RESET_FORGETS", "repeat; a = malloc 8; reset", ["lost-memory"]),
    (ACCOUNTED, "FREE_WAITS_FOR_RESET", "repeat; a = malloc 8", ["kept-until-reset"]),
    (ACCOUNTED, "DESTROY_FORGETS", "a = malloc 8", ["kept-after-destroy"]),
    (ACCOUNTED, "REALLOC_TO_ZERO_FORGETS", "repeat; a = malloc 8; realloc a 0", ["lost-memory"]),
    (ACCOUNTED, "REFUSAL_FORGETS", "repeat; refuse after 1; a = malloc 8", ["lost-memory"]),
    (ACCOUNTED, "LARGE_FORGOTTEN", "repeat; a = malloc 40M", ["lost-memory"]),
    (ACCOUNTED, "QUARANTINES_ALL", "repeat; a = malloc 8", []),
    (ACCOUNTED, "UNDERCOUNTS", "a = malloc 8", ["wrong-count"]),
    (ACCOUNTED, "PEAK_LAGS", "a = malloc 8", ["wrong-count"]),
    (ACCOUNTED, "OVERSTATES_FREE", "a = malloc 8", ["wrong-count"]),
    (ACCOUNTED, "REALLOC_DRIFTS", "repeat; a = malloc 8; realloc a 9", ["count-drifts"]),
    (ACCOUNTED, "FAILS_ONE_SIZE", "a = malloc 100; b = malloc 500", ["needless-null"]),
    (ACCOUNTED, "CANNOT_GROW", "a = malloc 8; b = malloc 500; realloc a 99", ["needless-null"]),
    # Only the measurement's own calls are refused here, and UBSan reports a place only once.
    (ACCOUNTED, "INDEXES_PAST_TABLE_WHEN_REFUSED", "repeat; a = malloc 8", ["bad-index"]),
    (SLOTS, "USES_HALF", "whole-pool", ["unused-pool"]),
    (SLOTS, "COUNTS_FREE_SLOTS", "a = malloc 8", ["wrong-count"]),
    (SLOTS, "JOINS_REGIONS_BADLY", "a = malloc 8; region 4096 place 1", ["corrupted"]),
]


@pytest.fixture(scope="module")
def tools():
    with (built(resolve([str(ACCOUNTED)], Options())) as accounted,
          built(resolve([str(SLOTS)], Options())) as slots):
        yield {ACCOUNTED: accounted.variants[0], SLOTS: slots.variants[0]}


@pytest.mark.parametrize("source, habit, lines, rules", CASES, ids=[case[1] for case in CASES])
def test_the_rule_trips_with_the_habit_and_only_with_it(tools, tmp_path, source, habit, lines,
                                                        rules):
    habits = re.findall(r"\w+", re.search(r"enum habit \{(.*?)\}", source.read_text(), re.S)[1])
    traces = [tmp_path / "faulty.txt", tmp_path / "sound.txt"]
    for trace, choice in zip(traces, (habits.index(habit), 0)):
        trace.write_text(f"choice {choice}; {lines}")
    faulty, sound = ToolRun(tools[source], ["replay", "findings"], traces).records()
    shown = {finding["rule"] for finding in faulty["findings"]}
    assert sorted(shown - ({"wrong-count"} if "count-drifts" in rules else set())) == rules
    assert sound["findings"] == [] and (faulty["cut_short"], sound["cut_short"]) == ("", "")


def test_what_was_not_tested_gives_no_clean_verdict(heapproof, tmp_path):
    source = tmp_path / "slots.c"
    source.write_text(SLOTS.read_text().replace("heapproof_choice(256)", "0"))
    words = ["fuzz", source, "-DLARGEST_TAKEN=32768", "--inputs", 150, "--seed", 1]
    run = heapproof(*words)
    assert run.status == 2 and "init declined a pool of" in run.output
    assert run.summary["declined_pools"] > 0

    run = heapproof(*words, "--pool", "4K..32K")
    assert run.status == 2 and "add --without realloc" in run.output

    run = heapproof(*words, "--pool", "4K..32K", "--without", "realloc")
    assert run.status == 0 and "blocks can fill 100% of a fresh pool" in run.output


def test_calloc_may_have_a_lower_limit_than_malloc(heapproof, tmp_path):
    (tmp_path / "heap.c").write_text("""
#include <stdlib.h>
void *target_malloc(size_t size) { return malloc(size); }
void *target_calloc(size_t count, size_t size)
{
    size_t bytes = count * size;
    return bytes > 100 && bytes < RESUMES ? NULL : calloc(count, size);
}
""")
    (tmp_path / "t.txt").write_text("a = malloc 5000\nb = calloc 1 200\n")
    assert heapproof("replay", "t.txt", "heap.c", "-DRESUMES=-1UL").status == 0
    run = heapproof("replay", "t.txt", "heap.c", "-DRESUMES=300")
    assert "although there is room" in run.output


def test_the_smallest_pool_that_init_accepts_is_tried(heapproof, tmp_path):
    (tmp_path / "heap.c").write_text("""
#include <stdbool.h>
#include <stddef.h>
static char *spare;
bool target_init(void *memory, size_t size)
{
    if (size < 3001 * 3)
        return false;
    spare = memory;
    spare[9003] = 0;
    return true;
}
void *target_malloc(size_t size) { return NULL; }
""")
    run = heapproof("fuzz", "heap.c", "--inputs", 60, "--seed", 1, "--first")
    assert run.status == 1 and "pool 9003" in run.output


def test_the_seeds_show_a_page_that_only_a_huge_mapping_loses(heapproof, tmp_path):
    (tmp_path / "heap.c").write_text("""
#include <stddef.h>
#include <sys/mman.h>
void *target_malloc(size_t size)
{
    if (size > 1 << 30)
        return NULL;
    size_t pages = (size + 16 + 4095) / 4096;
    size_t *start = mmap(0, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return start == MAP_FAILED ? NULL : (*start = pages, start + 2);
}
void target_free(size_t *block)
{
    if (block != NULL)
        munmap(block - 2, block[-2] * 4095);
}
""")
    run = heapproof("fuzz", "heap.c", "--inputs", 20, "--seed", 1, "--first")
    assert [finding["rule"] for finding in run.summary["findings"]] == ["lost-memory"]


@pytest.mark.parametrize("rest, status", [("left - size", 0), ("0", 1)])
def test_a_heap_that_never_merges_may_not_lose_its_rest(heapproof, tmp_path, rest, status):
    (tmp_path / "heap.c").write_text("""
#include <stdbool.h>
#include <stddef.h>
static struct block { struct block *next; size_t size; } *spare;
static void put(void *start, size_t size)
{
    *(struct block *)start = (struct block){spare, size};
    spare = start;
}
bool target_init(void *memory, size_t size) { return put(memory, size), true; }
void *target_malloc(size_t size)
{
    size = (size + 31) / 16 * 16;
    for (struct block **link = &spare, *block; (block = *link); link = &block->next)
        if (block->size >= size) {
            size_t left = block->size;
            *link = block->next;
            block->size = size;
            if (REST >= 16)
                put((char *)block + size, REST);
            return block + 1;
        }
    return NULL;
}
void target_free(struct block *block) { if (block) put(block - 1, block[-1].size); }
""".replace("REST", rest))
    run = heapproof("replay", CORPUS / "seeds/whole-pool.txt", "heap.c")
    assert run.status == status and ("whole pool back" in run.output) == bool(status)
