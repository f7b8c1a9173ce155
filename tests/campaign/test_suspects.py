"""From a finding to the line that is wrong, and into the debugger."""
import json
import re
import subprocess

from heapproof_cli.findings.model import Finding, Place, Step
from heapproof_cli.findings.suspects.clues import clues_of
from heapproof_cli.findings.suspects.evidence import Event, Evidence, Runs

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
"""
TRACE = "a = malloc 32\nb = malloc 48\n"
SUSPECT = "suspect: heap.c:12 in stamp wrote the offending bytes during call 2\n     12 | block"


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


def test_a_constant_argument_is_not_said_to_come_from_a_huge_one():
    caller, callee = Place("a.c", 1, "malloc"), Place("a.c", 9, "take")
    log = [Event("enter", caller, 1, 0, 0, 0), Event("load-local", caller, 1, 100, 8, 1 << 40),
           Event("enter", callee, 1, 0, 0, 0, caller), Event("store-local", callee, 1, 200, 8, 0),
           Event("load-local", callee, 1, 200, 8, 16)]
    steps = [Step("malloc", 1, 0, 0, "a = malloc 0x10000000000")]
    finding = Finding("crash", "crash", "", "", True, True, 1, (0, 0), ["huge"], [], [], steps)
    clues = clues_of(finding, Evidence("crash", (0, 0), False, steps, log, True, Runs(1, 0, 0), []))
    sorts = {clue.sort for clue in clues}
    assert "flow" in sorts and "narrowed" not in sorts
