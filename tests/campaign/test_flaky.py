"""A finding that shows only in some runs is kept, labelled and shrunk."""
import re

import pytest

SOURCE = """
#undef NDEBUG
#include <assert.h>
#include <sys/stat.h>
#include <unistd.h>
static _Alignas(16) char memory[64][64];
static size_t used;
static int has_asked;
void *target_malloc(size_t size)
{
    /* Every other run fails. Chance at each call would make a long trace fail every time. */
    if (size > 64 && !has_asked++)
        assert(mkdir("FOLDER", 0700) == 0 || rmdir("FOLDER") != 0);
    return size <= 64 && used < 64 ? memory[used++] : NULL;
}
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "heap.c").write_text(SOURCE.replace("FOLDER", str(tmp_path / "passed")))
    return tmp_path / "heap.c"


def test_a_finding_that_replays_only_sometimes_is_kept_and_labelled(heapproof, source):
    run = heapproof("fuzz", source, "--first", "--time", 120, "--seed", 1)
    [finding] = run.summary["findings"]
    assert run.status == 1 and finding["flaky"] and "replays only sometimes" in run.output


def test_a_probe_becomes_plain_calls_although_the_next_run_passes(triaged, source, tmp_path):
    triaged([source], "assertion", "whole-pool", 60)
    assert re.fullmatch(r"#.*\na = malloc \d+\n", (tmp_path / "trace.txt").read_text())
