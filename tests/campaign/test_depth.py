"""Campaigns reach deep states, show them as loops, and can be repeated."""
import os
import subprocess
from pathlib import Path

import pytest
from heapproof_cli.builder.checked import built
from heapproof_cli.paths import ROOT
from heapproof_cli.seeds import encode_traces
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

COUNTING = [Path(__file__).with_name("counting.c"), "-UNDEBUG"]


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_a_deep_finding_reads_as_a_loop(heapproof, reproduce, engine):
    run = heapproof("fuzz", *COUNTING, "-DMOST_LIVE=12345", "--first", "--seed", 1, "--time", 200,
                    "--engine", engine)
    [finding] = run.summary["findings"]
    folder = run.out / finding["folder"]
    lines = (folder / "trace.txt").read_text().splitlines()
    assert len(lines) <= 4 and any(" times" in line for line in lines)
    assert " times" in run.output and f"# call {finding['calls']}: " in run.output
    assert 12345 <= finding["calls"] < 25000
    assert " times" in (run.out / "report.html").read_text()
    assert "TIMES(" in (folder / "repro.c").read_text()
    assert "assertion failed" in reproduce(folder).stderr


def test_one_seed_and_one_count_give_the_same_campaign(heapproof, tmp_path):
    def campaign(out, seed):
        run = heapproof("fuzz", *COUNTING, "--inputs", 1500, "--seed", seed, "--out", out)
        assert run.status == 0
        return sorted(path.name for path in (tmp_path / out / "corpus").iterdir())

    assert campaign("first", 1) == campaign("again", 1) != campaign("other", 2)


def test_inputs_start_from_the_heap_of_a_recorded_program(heapproof, tmp_path):
    (tmp_path / "program.txt").write_text("malloc 8\n" * 4999)
    words = ["fuzz", *COUNTING, "-DMOST_LIVE=5000", "--inputs", 10, "--seed", 1]
    assert heapproof(*words).status == 0
    run = heapproof(*words, "--from", "program.txt", "--first")
    assert run.status == 1 and run.summary["findings"][0]["calls"] == 5000

    (tmp_path / "program.txt").write_text("free a\n")
    run = heapproof(*words, "--from", "program.txt")
    assert run.status == 2 and "program.txt:1: 'a' was never allocated" in run.output


def test_a_typed_loop_is_replayed_and_compared(heapproof, tmp_path):
    (tmp_path / "t.txt").write_text("500 times: small += malloc 8..64\nfree every 2 of small\n")
    run = heapproof("replay", "t.txt", *COUNTING)
    assert run.status == 0 and "500 times: small += malloc 8..64" in run.output
    assert "750 calls checked" in run.output
    assert "750 calls" in heapproof("compare", "t.txt", *COUNTING).output


def test_the_build_for_threads_cuts_short_a_deep_input_on_one_thread(heapproof, tmp_path):
    slots = ROOT / "tests/costs/slots.c"
    (tmp_path / "deep.txt").write_text("1000000 times: a += malloc 8; free oldest of a\n")
    (corpus := tmp_path / "heapproof-out/corpus").mkdir(parents=True)
    with built(resolve([str(slots)], Options())) as build:
        encode_traces(build.variants[0], [tmp_path / "deep.txt"], corpus)
    run = heapproof("fuzz", slots, "--threads", 2, "--inputs", 12, "--allow", "lost-memory")
    assert 2_000_000 <= run.summary["calls"] < 3_000_000


def test_a_replay_does_not_fill_the_gigabyte_that_a_loop_holds(tmp_path):
    (tmp_path / "t.txt").write_text("900 times: large += malloc 1000000\n")
    replay = subprocess.Popen([ROOT / "scripts/heapproof", "replay", "t.txt"], cwd=tmp_path)
    _, status, usage = os.wait4(replay.pid, 0)
    assert status == 0 and usage.ru_maxrss < 600 << 10
