"""What the tool makes of one saved input."""
from pathlib import Path

import pytest
from faults import catalog
from heapproof_cli.paths import ROOT

# Written out as its first round ran, it frees in another order, and then loses nothing.
LOSS = """repeat; choice 217; a = realloc NULL 4096; b = calloc 1 8143; c = aligned_alloc 65536 10
d = aligned_alloc 64 0; e = aligned_alloc 64 4; f = memalign 32 97; f = realloc f 12479
refuse 100; g = memalign 64 76; refuse 100; g = realloc g 0; h = calloc 10 9; free h
g = realloc g 914"""


def test_a_loss_survives_triage(triaged, tmp_path):
    [fault] = (each for each in catalog.faults() if each.name == "tags/gap-never-released")
    record = triaged(fault.write(tmp_path / "source"), "lost-memory", LOSS, 0)
    assert record["rule"] == "lost-memory"


def test_a_size_0_is_not_called_needed_where_1_would_do(heapproof, tmp_path):
    (tmp_path / "trace.txt").write_text("a = malloc 8\nb = malloc 0\n")
    run = heapproof("replay", "trace.txt", Path(__file__).with_name("counting.c"), "-UNDEBUG",
                    "-DMOST_LIVE=2")
    assert run.status == 1 and "--without zero" not in run.output


# It takes a block for free if most of its old marks are still there.
STALE_MARKS = """
#include <assert.h>
#include <stdlib.h>
enum { WORDS = 2048, MARK = 0x1F2E3D4C };
void *target_malloc(size_t size)
{
    int *block = size == WORDS * sizeof(int) ? malloc(size) : NULL;
    for (int i = 0; block != NULL && i < WORDS; i++)
        block[i] = MARK;
    return block;
}
void target_free(void *block)
{
    int marks = 0;
    for (int i = 0; block != NULL && i < WORDS; i++)
        marks += ((int *)block)[i] == MARK;
    assert(marks < WORDS / 2);
    free(block);
}
"""


def test_a_bug_that_needs_unwritten_bytes_is_confirmed(heapproof, triaged, tmp_path):
    (source := tmp_path / "stale.c").write_text(STALE_MARKS)
    record = triaged([source], "assertion", "malloc 8; a = malloc 8192; free a", 1)
    assert record["replays"] == [11, 11]
    assert (tmp_path / "trace.txt").read_text().endswith("\nsampled\na = malloc 8192\nfree a\n")
    assert heapproof("replay", "trace.txt", source, "-UNDEBUG").status == 1


@pytest.mark.parametrize("loop", [
    "2000 times: kept += malloc 1..1005", "90000 times {\na = malloc 1..9000\nfree a\n}",
], ids=["held", "freed"])
def test_a_long_loop_that_only_draws_the_right_size_is_dropped(allocator, triaged, tmp_path, loop):
    record = triaged([allocator("ASSERT")], "assertion", loop, 60)
    assert record["shrunk_from"] > 600
    assert (tmp_path / "trace.txt").read_text().splitlines()[1:] == ["a = malloc 777"]


def test_a_hole_and_the_block_that_nearly_fills_it_shrink_together(triaged, tmp_path):
    trace = "a = malloc 204800; free a; b = malloc 204776; c = malloc 8"
    triaged([ROOT / "examples/buggy/my_malloc.c"], "overlap", trace, 60)
    assert (tmp_path / "trace.txt").read_text().splitlines()[1:] == [
        "a = malloc 8", "free a", "b = malloc 8", "c = malloc 8"]
