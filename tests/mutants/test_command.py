"""heapproof mutants, on an allocator whose lines say what becomes of their edits."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.edits.switching import Run
from heapproof_cli.mutants.judge import left_untested, visible_change
from heapproof_cli.paths import ROOT
from heapproof_cli.status import Totals

SLOTS = Path(__file__).with_name("slots.c")
LINES = SLOTS.read_text().splitlines()
WORDS = ["-DMISALIGNS_ONE", "--time", "0.1", "--jobs", "1", "--out", "out"]


def run_mutants(folder, *words):
    done = subprocess.run([ROOT / "scripts/heapproof", "mutants", "a <b>.c", *WORDS, *words],
                          cwd=folder, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, json.loads((folder / "out/mutants.json").read_text())


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mutants")
    shutil.copy(SLOTS, folder / "a <b>.c")
    return folder, *run_mutants(folder, "--count", "1000", "--seed", "1")


def on_lines(results, remark):
    return [each for each in results["mutants"] if f"/* {remark} */" in LINES[each["line"] - 1]]


def test_a_run_sorts_the_edits_and_resumes(first):
    folder, output, results = first
    for result in ("killed", "survived", "unreached"):
        assert {each["result"] for each in on_lines(results, result)} == {result}
    assert on_lines(results, "left out") == []
    assert results["already_broken"] == ["misaligned"]
    assert {each["changes"] for each in on_lines(results, "survived")} == {None}
    [refusing] = [each for each in on_lines(results, "visible") if "16 + 4" in each["edit"]]
    assert refusing["result"] == "survived" and "requests fail" in refusing["changes"]
    assert output.index(refusing["edit"]) < output.index("`tally++`") < output.index("`tally = 0`")

    page = (folder / "out/mutants.html").read_text()
    assert "<mark>    tally++;" in page and "a &lt;b&gt;.c" in page and "<b>.c" not in page
    assert sorted(path.name for path in folder.iterdir()) == ["a <b>.c", "out"]
    assert (folder / "a <b>.c").read_bytes() == SLOTS.read_bytes()

    kept = results["mutants"][:-1]
    (folder / "out/.heapproof-digests").unlink()
    (folder / "out/mutants.json").write_text(json.dumps(results | {"mutants": kept}, indent=1))
    output, resumed = run_mutants(folder, "--count", "1000")
    assert f"seed 1; {len(kept)} have a result already" in output
    assert len(resumed["mutants"]) == len(kept) + 1 and resumed["mutants"][:-1] == kept


@pytest.mark.parametrize("counts, reason", [
    ({}, None), ({"blocks": 0}, "never grants"), ({"declined_size": 4096}, "declines a pool"),
    ({"succeeded": 1}, "calloc never succeeds"), ({"succeeded": 1, "tried": 1}, None)])
def test_a_mutant_is_killed_if_fuzz_would_give_no_clean_verdict(counts, reason):
    unedited = Totals({"blocks": 9, "tried": 0b111, "succeeded": 0b11})
    edited = Totals(unedited.counts | counts)
    objection = left_untested(unedited, edited)
    assert reason in objection if reason else objection is None
    assert left_untested(edited, edited) is None or not edited["blocks"]


def test_memory_is_compared_only_after_the_same_calls():
    unedited, shorter, larger = (Run([], True, calls, 0, held, 0, [])
                                 for calls, held in [(90, 8192), (50, 4096), (90, 12288)])
    assert visible_change([(unedited, shorter)]) is None
    assert "4,096 more bytes" in visible_change([(unedited, larger)])


def test_a_target_without_sources_is_refused(heapproof):
    run = heapproof("mutants", "glibc")
    assert run.status == 2 and "C and C++ sources" in run.output


def test_code_that_only_gcc_compiles_is_refused(heapproof, tmp_path):
    (tmp_path / "nested.c").write_text(SLOTS.read_text() + "void outer(void) { void inner() {} }")
    run = heapproof("mutants", "nested.c", "-UNDEBUG")
    assert run.status == 2 and "clang, which rejects nested.c" in run.output
