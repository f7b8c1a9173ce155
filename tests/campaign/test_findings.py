"""From the command to a finding, its files, and its fix."""
import signal
from pathlib import Path

import pytest
from campaign.waiting import wait_until

FIRST = ("--first", "--time", 120, "--seed", 1)


def only_finding(run):
    assert run.status == 1, run.output
    [finding] = run.summary["findings"]
    return finding


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_each_engine_finds_a_planted_fault(heapproof, allocator, engine):
    run = heapproof("fuzz", allocator("OVERLAP"), "--engine", engine, *FIRST)
    finding = only_finding(run)
    assert (finding["kind"], finding["calls"]) == ("overlap", 4)
    assert "overlap: call 4 returned memory that is still in use" in run.output
    assert "seed 1" in run.output and "malloc, free, calloc from my_malloc.c" in run.output
    assert run.summary.items() >= {"format": 1, "engine": engine, "seed": 1}.items()
    assert (run.out / "report.html").exists()


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_each_engine_finds_a_size_that_no_seed_has(heapproof, allocator, engine):
    source = allocator("ASSERT")
    run = heapproof("fuzz", source, "--engine", engine, *FIRST)
    finding = only_finding(run)
    assert any((run.out / "corpus").iterdir())
    line = next(n for n, text in enumerate(source.read_text().split("\n"), 1) if "!= 777" in text)
    assert (finding["kind"], finding["calls"]) == ("crash", 1)
    assert f"my_malloc.c:{line}" in finding["message"]


@pytest.mark.parametrize("bug, kind, options", [
    ("OVERLAP", "overlap", ["--bits", "32"]),
    ("JUMP", "out-of-bounds", []),
    ("LEAK", "lost-memory", []),
    ("HANG", "hang", []),
    ("RELEASE", None, []),
    ("RACE", "race", ["--threads", "2", "--allow", "lost-memory"]),  # which the race also causes
])
def test_repro_fails_until_the_bug_is_fixed(
    heapproof, allocator, reproduce, tmp_path, bug, kind, options
):
    run = heapproof("fuzz", allocator(bug), *options, *FIRST)
    finding = only_finding(run)
    assert kind in (finding["kind"], None)
    before = reproduce(run.out / finding["folder"])
    assert before.returncode != 0 and f"{finding['kind']}: " in before.stderr
    allocator()
    (tmp_path / "elsewhere/build").mkdir()
    (tmp_path / "elsewhere/build/mine").touch()
    assert reproduce(run.out / finding["folder"]).returncode == 0
    assert (tmp_path / "elsewhere/build/mine").exists()


def test_file_names_and_macros_stay_text(heapproof, allocator, reproduce, tmp_path):
    name = "a b/$(touch made) `touch made` it's #1 %d \"é\".c"
    run = heapproof("fuzz", allocator("OVERLAP", name=name), "-DTEXT=\"$(touch made)';\"", *FIRST)
    for compiler in ([], ["CC=gcc"]):
        done = reproduce(run.out / only_finding(run)["folder"], *compiler)
        assert "overlap: call 4" in done.stderr
    assert not list(tmp_path.rglob("made"))


def test_a_shallow_bug_hides_no_other_and_each_is_reported_once(heapproof, allocator):
    run = heapproof("fuzz", allocator("OVERLAP", "DIRTY", "PRODUCT"), "--time", 3, "--seed", 1)
    kinds = sorted(finding["kind"] for finding in run.summary["findings"])
    assert kinds == ["calloc-dirty", "impossible-size", "overlap"]


def test_a_finding_names_its_stimulus_and_the_option_removes_it(heapproof, allocator):
    run = heapproof("fuzz", allocator("JUMP"), *FIRST)
    assert only_finding(run)["needs"] == ["jump"] and "--without jump" in run.output
    assert heapproof("fuzz", allocator("JUMP"), "--without", "jump", "--time", 1).status == 0


def test_the_shortest_campaign_still_runs_every_seed(heapproof, allocator):
    assert heapproof("fuzz", allocator("PRODUCT"), "--time", 0.001).kinds == {"impossible-size"}


def test_an_allowed_kind_is_not_counted(heapproof, allocator):
    run = heapproof("fuzz", allocator("DIRTY", "PRODUCT"), "--allow", "calloc-dirty", "--time", 1)
    assert run.kinds == {"impossible-size"}


def test_a_note_counts_only_under_strict(heapproof, allocator):
    source = allocator()
    source.write_text(source.read_text().replace("errno = ENOMEM;", "errno = EINVAL;"))
    run = heapproof("fuzz", source, "--time", 1)
    assert run.status == 0 and "errno" in {note["rule"] for note in run.summary["notes"]}
    assert heapproof("fuzz", source, "--strict", *FIRST).status == 1


def test_a_locked_allocator_is_silent_on_threads(heapproof, allocator):
    run = heapproof("fuzz", allocator(), "--threads", 3, "--time", 2)
    assert run.status == 0 and "on 3 threads" in run.output


OWN_ASSERTIONS = """
#include <cstdio>
#include <cstdlib>
[[noreturn]] __attribute__((noinline)) static void panic(const char *why)
{
    std::printf("earlier\\nheap: %s\\n\\n", why);
    volatile int negative = -1;
    negative = negative << 1; // a sanitizer's report is not the allocator's last line
    std::abort();
}
struct Heap {
    __attribute__((noinline)) static void take(size_t size)
    {
        if (size == 0)
            panic("nothing");
        if (size == 777)
            panic("unlucky");
    }
};
void *target_malloc(size_t size)
{
    alignas(16) static char heap[4096];
    static size_t used;
    Heap::take(size);
    return size > 64 || used == sizeof heap ? nullptr : heap + (used += 64) - 64;
}
"""


def test_assertions_through_one_helper_are_told_apart(background, tmp_path):
    (tmp_path / "heap.cpp").write_text(OWN_ASSERTIONS)
    campaign = background("heap.cpp", "--seed", "1")
    wait_until(lambda: all(word in "".join(map(Path.read_text, tmp_path.glob(
        "heapproof-out/findings/*/finding.json"))) for word in ("heap: nothing", "heap: unlucky")))
    campaign.process.send_signal(signal.SIGINT)
    output, _ = campaign.process.communicate(timeout=120)
    assert "abort after printing: heap: nothing at heap.cpp:15 in take" in output
    assert "abort after printing: heap: unlucky at heap.cpp:17 in take" in output
