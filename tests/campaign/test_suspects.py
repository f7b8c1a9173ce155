"""From a finding to the line that is wrong, and into the debugger."""
import json
import re
import subprocess
from types import SimpleNamespace

import pytest

from heapproof_cli.edits.switching import Run, Trial
from heapproof_cli.findings.suspects.explain import MOST_EDITED_LINES, Watched, trials_of
from heapproof_cli.findings.suspects.repairs import cures_in
from heapproof_cli.paths import shown_path

SOURCE = """#include <stddef.h>
#include <string.h>
#include <unistd.h>
static char *next, *end;
static size_t rounded(size_t size)
{
    return (size + 15) & ~(size_t)15;
}
static void stamp(char *block, size_t size)
{
    if (size == 48)
        block[-20] = 0; /* wrong */
    memcpy(block - 16, &size, sizeof size);
}
void *target_malloc(size_t size)
{
    if (next == NULL && (next = sbrk(4112)) != (void *)-1)
        end = next + 4096, next += -(size_t)next & 15;
    if (end == NULL || size > 256 || end - next < 300)
        return NULL;
    char *block = next + 16;
    next = block + rounded(size + !size);
    stamp(block, size);
    return block;
}
""" + "\n" * MOST_EDITED_LINES  # so that no repair is sought
TRACE = "a = malloc 32\nb = malloc 48\n"
SUSPECT = "suspect: heap.c:12 in stamp wrote the offending bytes during call 2\n     12 | block"
SLOTS = """#include <stddef.h>
#include <string.h>
static struct { _Alignas(16) char bytes[8][64]; char is_taken[8]; } heap;
static size_t rounded(size_t size)
{
    return (size + 15) / 16 * 16;
}
void *target_malloc(size_t size)
{
    if (size > 4096 || rounded(size) > 64)
        return NULL;
    for (int i = 0; i < 8; i++)
        if (!heap.is_taken[i]) {
            heap.is_taken[i] = 1;
            return heap.bytes[i];
        }
    return NULL;
}
void target_free(void *block)
{
    for (int i = 0; i < 8; i++)
        if (block == heap.bytes[i])
            heap.is_taken[i] = 0;
}
"""


def replay(heapproof, tmp_path, source, trace, *options):
    (tmp_path / "heap.c").write_text(source)
    (tmp_path / "trace.txt").write_text(trace)
    run = heapproof("replay", "trace.txt", "heap.c", *options)
    assert run.status == 1, run.output
    return run


def test_every_result_of_a_campaign_leads_to_the_write(heapproof, tmp_path):
    (tmp_path / "heap.c").write_text(SOURCE)
    run = heapproof("fuzz", "heap.c", "--first", "--seed", 1)
    [finding] = run.summary["findings"]
    assert finding["suspects"][0].items() >= {"file": "heap.c", "line": 12}.items()
    assert SUSPECT in run.output and finding["places"] == []
    [result] = json.loads((run.out / "results.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 12
    [picture] = re.findall(r'json">(.*?)</script>', (run.out / "report.html").read_text())
    heap = json.loads(picture)
    assert [span[1:3] for span in heap["spans"] if span[5] == "heap.c:12 in stamp"] == [heap["bad"]]

    [regression] = (run.out / "regressions").iterdir()
    assert regression.read_text() == (run.out / finding["folder"] / "trace.txt").read_text()

    debugger = subprocess.run(["make", "-C", run.out / finding["folder"], "debug"], text=True,
                              input="frame function main\nprint a\n", capture_output=True).stdout
    assert "Breakpoint 1, stamp (block=0x" in debugger and "size=48)" in debugger
    assert "{pointer = 0x" in debugger and "{pointer = 0x0," not in debugger


def test_a_replay_has_suspects_in_32_bits_too(heapproof, tmp_path):
    assert SUSPECT in replay(heapproof, tmp_path, SOURCE, TRACE, "--bits", 32).output


def test_code_that_links_only_when_optimised_keeps_its_finding(heapproof, tmp_path):
    source = SOURCE.replace("static size_t rounded", "__attribute__((pure)) inline size_t rounded")
    output = replay(heapproof, tmp_path, source, TRACE).output
    assert "corrupted: call 2" in output and "suspect" not in output


def test_a_stimulus_is_needed_only_if_the_trace_passes_without_it(heapproof, tmp_path):
    source = SOURCE.replace("block[-20] = 0;", "*(volatile char *)(size_t)*block = 0;")
    assert "needs" not in replay(heapproof, tmp_path, source, f"dirt 0x7f\n{TRACE}").output


@pytest.mark.parametrize("old, new, trace, line, repair", [
    ("i < 8; i++)\n        if (!", "i <= 8; i++)\n        if (!", "exhaust 8", 12, "`i < 8`"),
    ("size > 4096 || ", "", "a = malloc SIZE_MAX", 6, "SIZE_MAX / 2"),
    ("heap.is_taken[i] = 1;", "", "a = malloc 8\nb = malloc 8", 12, None),
], ids=["operator", "sum", "missing"])
def test_a_repair_leads_unless_it_only_refuses(heapproof, tmp_path, old, new, trace, line, repair):
    output = replay(heapproof, tmp_path, SLOTS.replace(old, new), trace).output
    first = re.search(r"^suspect: (.*)", output, re.M)[1]
    assert first.startswith(f"heap.c:{line} ")
    assert ("may not be the right fix" in output) == bool(repair) and (repair or "runs in") in first


def test_a_calloc_that_does_not_clear_leads_the_code_that_reuses_blocks(
        heapproof, allocator, tmp_path):
    source = allocator("DIRTY").read_text()
    run = replay(heapproof, tmp_path, source, "a = malloc 8\nfree a\nb = calloc 1 8\n")
    assert re.search(r"^suspect: heap.c:\d+ in calloc ", run.output, re.M), run.output


def test_a_file_has_one_name_however_it_is_reached(tmp_path, monkeypatch):
    for folder in ("build", "src/inner"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "build/link").symlink_to("../src/inner")
    monkeypatch.chdir(tmp_path / "build")
    ways = ("src/heap.c", "build/../src/heap.c", "build/link/../heap.c")
    assert {shown_path(tmp_path / way) for way in ways} == {str(tmp_path / "src/heap.c")}


class FakeEdit(str):
    kind, new, function = "operator", "", SimpleNamespace(name="take")


EDITS = [FakeEdit(name) for name in ("mends", "refuses", "refuses too", "grants nothing")]


def crashing_trials(count, numbers):
    """Every trace crashes, and each edit gets it through."""
    outcomes = {1: (0, 7), 2: (30, 7), 3: (30, 7), 4: (40, 0)}
    runs = {number: Run([], True, 40, outcomes[number][0], 0, outcomes[number][1], [])
            for number in numbers}
    return [Trial({0: Run(["crash"], False, 1, 0, 0, 0, []), **runs}, index > 10, [], False)
            for index in range(count)]


@pytest.mark.parametrize("count, numbers, repairs", [
    (30, [1, 2, 3], ["mends"]), (30, [4], []), (5, [1], [])])
def test_a_repair_serves_requests_in_many_traces(count, numbers, repairs):
    cures = cures_in(crashing_trials(count, numbers), EDITS, "crash")
    assert [cure.edit for cure in cures if cure.is_repair] == repairs


@pytest.mark.parametrize("known, searches", [(0, [[1]]), (3, [[4], [1, 2, 3, 4]])])
def test_every_edit_is_tried_only_if_no_earlier_repair_helps(known, searches):
    asked = []

    def trials(mode, seconds, numbers, traces):
        asked.append(numbers)
        return crashing_trials(30, numbers)

    watched = Watched(SimpleNamespace(trials=trials), EDITS, {EDITS[known]})
    trials_of(watched, SimpleNamespace(places=[], rule="crash"), None)
    assert asked == searches


def test_the_code_that_prints_a_failed_check_is_no_suspect(heapproof, tmp_path):
    reporting = """#include <stdio.h>
#include <stdlib.h>
static void say(const char *text)
{
    while (*text)
        putchar(*text++);
}
static void fatal(const char *why)
{
    say(why);
    abort();
}
"""
    source = SLOTS.replace("    if (size > 4096", '    if (size == 24)\n        fatal("no");\n'
                                                  "    if (size > 4096")
    run = replay(heapproof, tmp_path, reporting + source + "\n" * MOST_EDITED_LINES,
                 "a = malloc 24\n")
    assert re.search(r"suspect: heap.c:\d+ in target_malloc", run.output), run.output
    assert " in say" not in run.output
