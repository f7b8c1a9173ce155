"""--accept sets known findings aside, and no others."""
import json
import re

import pytest

from heapproof_cli.errors import CannotRun
from heapproof_cli.findings.accepted import read_accepted

NAME = "overlap:split:1f0c93ab"
TWO_FAULTS = """
#include <stddef.h>
static _Alignas(16) char heap[1 << 16];
static size_t used;
int calls = -1, bytes = -1;
void *target_malloc(size_t size)
{
    calls STEP;
    bytes STEP;
    size_t at = __atomic_fetch_add(&used, 64, __ATOMIC_RELAXED);
    return size > 64 || at >= sizeof heap ? NULL : heap + at;
}
"""


def test_only_new_findings_fail(heapproof, allocator, tmp_path):
    [known] = heapproof("fuzz", allocator("PRODUCT"), "--first").summary["findings"]
    (tmp_path / "known.txt").write_text(f"{known['name']}\n{NAME}\n")
    source = allocator("PRODUCT", "DIRTY", name="moved/heap.c")  # one line further down, too
    run = heapproof("fuzz", source, "--accept", "known.txt", "--time", 1)
    assert run.status == 1 and run.kinds == {"calloc-dirty"}
    assert [finding["name"] for finding in run.summary["accepted"]] == [known["name"]]
    assert run.summary["accepted_but_unseen"] == [NAME]
    run = heapproof("replay", run.out / known["folder"], source, "--accept", "known.txt",
                    "--out", "replayed")
    assert run.status == 0 and "accepted" in run.output
    assert json.loads((tmp_path / "replayed/results.sarif").read_text())["runs"][0]["results"] == []
    assert "<skipped" in (tmp_path / "replayed/junit.xml").read_text()


SEVERAL_BUGS = """
#include <assert.h>
#include <stdlib.h>
static _Alignas(16) char scratch[2][1000];
static int counts[30];
static size_t rounded(size_t size)
{
    %s
    return (size + 31) & ~(size_t)15;
}
void *target_malloc(size_t size)
{
    assert(size != 777 && size != 1 << 30);
    if (size == 1000)
        return scratch[0];
    if (size == 8)
        return scratch[1];
    return malloc(rounded(size));
}
"""
ELSEWHERE = "\n".join(["if (counts[0] < 0)", "assert(size != 777 && size != 1 << 30);",
                       "if (counts[0] < 0)", "return scratch[0];",
                       *(f"counts[{number}]++;" for number in range(30))])


def test_each_bug_has_its_own_name_which_survives_an_edit_elsewhere(heapproof, tmp_path):
    traces = ["malloc 1000\nmalloc 1000", "malloc 8\nmalloc 8", "malloc 777", "malloc 2^30",
              "malloc SIZE_MAX"]
    (tmp_path / "traces").mkdir()
    for number, text in enumerate(traces):
        (tmp_path / f"traces/{number}.txt").write_text(text)
    names = []
    for edit in ("", ELSEWHERE):
        (tmp_path / "heap.c").write_text(SEVERAL_BUGS % edit)
        output = heapproof("replay", "traces", "heap.c", "-UNDEBUG").output
        names.append(re.findall(r"--accept: (\S+)", output))
    assert len(set(names[0])) == len(traces) and names[0] == names[1]
    assert 0 < output.index("give its name to --accept") < output.index("use --without huge")


@pytest.mark.parametrize("options", [["-DSTEP=<<= 1"], ["-DSTEP=++", "--threads", 2]],
                         ids=["shifts", "races"])
def test_an_accepted_finding_hides_none_that_always_follows_it(heapproof, tmp_path, options):
    (tmp_path / "heap.c").write_text(TWO_FAULTS)
    command = ["fuzz", "heap.c", *options, "--first", "--accept", "known.txt"]
    (tmp_path / "known.txt").write_text("")
    [first] = heapproof(*command).summary["findings"]
    (tmp_path / "known.txt").write_text(first["name"])
    run = heapproof(*command)
    [second], [accepted] = run.summary["findings"], run.summary["accepted"]
    assert accepted["name"] == first["name"]
    assert {finding["places"][0]["line"] for finding in (first, second)} == {8, 9}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_as_people_save_it(tmp_path, encoding):
    (tmp_path / "known").write_bytes(f"# é\r\n\r\n  {NAME}\t# why\r\n".encode(encoding))
    assert read_accepted(tmp_path / "known") == {NAME}


@pytest.mark.parametrize("line", ["overlap", "findings/overlap-1", NAME[1:], f"{NAME} later"])
def test_a_line_that_is_no_name_is_an_error(tmp_path, line):
    (tmp_path / "known").write_text(f"\n{line}\n")
    with pytest.raises(CannotRun, match="known:2: .* is not the name of a finding"):
        read_accepted(tmp_path / "known")
