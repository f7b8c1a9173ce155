"""What `make test-arm64` runs on its machine: each command, through each part that knows the
processor. Emulation is slow, so campaigns stop at a finding, and only verdicts are asserted."""
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUGGY = ROOT / "examples/buggy/my_malloc.c"
FIRST = ["--first", "--time", 200, "--seed", 1]
GUARDED = Path(__file__).with_name("guarded.c")


@pytest.fixture
def heapproof(heapproof):
    return partial(heapproof, timeout=1800)  # compiling a target takes minutes here


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_a_finding_replays_and_has_a_reproducer(heapproof, engine):
    run = heapproof("fuzz", BUGGY, "--engine", engine, *FIRST)
    assert run.status == 1, run.output
    folder = run.out / run.summary["findings"][0]["folder"]
    assert run.summary["findings"][0]["suspects"]
    assert heapproof("replay", folder / "trace.txt", BUGGY).status == 1
    if engine == "libfuzzer":
        made = subprocess.run(["make", "-C", folder], capture_output=True, text=True)
        assert run.summary["findings"][0]["kind"] in made.stdout + made.stderr


@pytest.mark.parametrize("target", [
    ["reference"], ["dropin", "--threads", 4], ["glibc", "--without", "jump"],
    ["jemalloc", "--without", "refusal", "--without", "zero"],
], ids=lambda words: words[0])
def test_a_correct_allocator_is_clean(heapproof, target):
    run = heapproof("fuzz", *target, "--time", 20, "--seed", 1)
    assert run.status == 0 and run.summary["calls"] > 50_000, run.output


def test_faults_threads_and_constants(heapproof, tmp_path):
    (tmp_path / "traces").mkdir()
    for size in (1, 12344, 0x7000):
        (tmp_path / f"traces/{size}.txt").write_text(f"a = malloc {size}\n")
    run = heapproof("replay", "traces", GUARDED)
    assert "3 traces, 3 calls checked, 2 with findings" in run.output, run.output
    assert "reads at" in run.output and "writes at" in run.output
    assert heapproof("fuzz", GUARDED, *FIRST).kinds == {"out-of-bounds"}


def test_a_concurrency_bug_is_found(heapproof):
    run = heapproof("fuzz", ROOT / "examples/lock-free/slots.c", "--threads", 2, *FIRST)
    assert run.status == 1 and "pauses" in run.output, run.output


def test_a_recording_is_compared(heapproof):
    assert heapproof("record", "-o", "sort.txt", "--", "sort", BUGGY).status == 0
    run = heapproof("compare", "sort.txt", "reference", "glibc", "jemalloc")
    assert run.status == 0 and (run.out / "compare.html").exists(), run.output


def test_32_bits_are_refused(heapproof):
    run = heapproof("fuzz", BUGGY, "--bits", 32)
    assert run.status == 2 and "needs an x86-64 machine" in run.output


def test_the_dropin_passes_its_own_scenarios():
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", "tests/dropin/test_calls.py"],
                          cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
