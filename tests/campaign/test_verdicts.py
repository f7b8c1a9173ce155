"""Exit 0 means that the target was tested, and exit 1 that a finding was confirmed."""
import json
import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from campaign.waiting import wait_until
from junitparser import JUnitXml

AWKWARD = Path(__file__).with_name("awkward.c")
FIRST = ("--first", "--time", 120, "--seed", 1)


def typed(folder, text):
    (folder / "trace.txt").write_text(text.replace("; ", "\n"))
    return folder / "trace.txt"


def test_a_campaign_of_inputs_without_a_verdict_is_not_clean(heapproof):
    run = heapproof("fuzz", AWKWARD, "-DCOPIES_MUCH", "--time", 0.5)
    count = run.summary["cut_short"]["large-copy"]
    assert run.status == 2 and "large-copy" in run.summary["problem"] and count > 0
    assert f"{count:,} inputs cut short (large-copy)" in run.output
    assert f"{count:,} inputs cut short (large-copy)" in (run.out / "report.html").read_text()
    [suite] = JUnitXml.fromfile(str(run.out / "junit.xml"))
    assert {p.name: p.value for p in suite.properties()}["cut_short.large-copy"] == str(count)
    assert suite.errors == 1


def test_many_quick_calls_do_not_fill_the_machine(heapproof, tmp_path):
    run = heapproof("replay", typed(tmp_path, "malloc 8; " * 900), AWKWARD, "-DFILLS_SLOWLY")
    assert run.status == 2 and "memory-limit" in run.output


def test_an_allowed_finding_that_ends_most_inputs_is_not_clean(heapproof):
    run = heapproof("fuzz", AWKWARD, "-DFAILS_ON=used > 0", "--allow", "crash", "--time", 0.5)
    assert run.status == 2 and "allowed" in run.summary["problem"]


def test_an_allowed_finding_at_an_unusual_call_is_worked_around(heapproof):
    run = heapproof("fuzz", AWKWARD, "-DFAILS_ON=size >> 30", "--allow", "crash", "--time", 1)
    assert run.status == 0 and run.summary["cut_short"]["allowed"] > 0


@pytest.mark.parametrize("target", ["campaign/allocator.c", "targets/lab/2002/mm.c"])
def test_ruling_out_refusals_leaves_a_verdict(heapproof, target):
    run = heapproof("fuzz", AWKWARD.parents[1] / target, "--without", "refusal", "--time", 1)
    assert run.status == 0, run.output


@pytest.mark.parametrize("lines, options, words", [
    ("a = malloc 8", ["-DCOPIES_MUCH"], "large-copy"),
    ("a = malloc 8; b = malloc 9", ["-DFAILS_ON=size == 9", "--allow", "crash"], "--allow"),
    ("thread 0: a = malloc 8; thread 2: b = malloc 8", [], "needs --threads 3"),
    ("a = malloc 8; # needs --bits 32", [], "needs --bits 32"),
])
def test_a_replay_without_a_verdict_is_no_pass(heapproof, tmp_path, lines, options, words):
    run = heapproof("replay", typed(tmp_path, lines), AWKWARD, *options)
    assert run.status == 2 and words in run.output and "no finding" not in run.output


def test_one_thread_can_be_asked_for(heapproof, tmp_path):
    trace = typed(tmp_path, "thread 2: b = malloc 8")
    assert heapproof("replay", trace, AWKWARD, "--threads", 1).status == 0


@pytest.mark.parametrize("habit, rule", [("HANGS_BLOCKED", "hang"), ("RUNS_AWAY", "runaway"),
                                         ("SPINS_IN_THE_SYSTEM", "hang")])
def test_a_call_that_never_ends_is_a_finding(background, tmp_path, habit, rule):
    campaign = background(AWKWARD, f"-D{habit}", "--allow", "lost-memory", "--first")
    output, _ = campaign.process.communicate(timeout=200)
    summary = json.loads((tmp_path / "heapproof-out/summary.json").read_text())
    assert campaign.process.returncode == 1, output
    assert [(f["kind"], f["rule"], f["calls"]) for f in summary["findings"]] == [("hang", rule, 1)]
    assert "killed" not in summary["cut_short"]
    wait_until(lambda: not campaign.children())


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_a_worker_that_ignores_signals_ends_with_the_command(background, tmp_path, engine):
    def is_deaf(process):
        with suppress(OSError):
            return "SigBlk:\tfffffff" in Path(f"/proc/{process}/status").read_text()

    campaign = background(AWKWARD, "-DHANGS_BLOCKED", "--engine", engine)
    wait_until(lambda: any(tmp_path.glob("heapproof-out/.work/*.input")))
    wait_until(lambda: any(map(is_deaf, campaign.children())))
    campaign.process.kill()
    wait_until(lambda: not campaign.children())


def test_a_frozen_worker_is_noticed_before_the_end(background, tmp_path):
    campaign = background(AWKWARD, "--time", "3")
    wait_until(lambda: any(tmp_path.glob("heapproof-out/corpus/*")))
    for child in campaign.children():
        os.kill(child, signal.SIGSTOP)
    output, _ = campaign.process.communicate(timeout=200)
    assert campaign.process.returncode == 2 and "stood still" in output
    assert not campaign.children()


def test_nothing_that_a_sequence_opens_or_registers_reaches_the_next(heapproof):
    run = heapproof("fuzz", AWKWARD, "-DOPENS_FILES", "-DREGISTERS_A_HANDLER", "--time", 0.5)
    assert run.status == 0 and run.summary["inputs"] > 30, run.output


def test_functions_without_a_verdict_are_named(heapproof):
    run = heapproof("fuzz", AWKWARD, "-DHAS_IDLE_FUNCTIONS", "--time", 0.5)
    assert run.summary["untested"] == ["heap_free_everything", "target_realloc"]
    assert "never called: heap_free_everything" in run.output
    assert "never succeeded: target_realloc" in run.output
    [file] = run.summary["coverage"]
    assert not {"used = 0;", "return used;"} & {each["text"].strip() for each in file["unreached"]}
    assert f"awkward.c: {file['lines'] - len(file['unreached'])} of {file['lines']}" in run.output


def test_an_input_that_never_replays_is_kept_and_is_no_finding(heapproof, tmp_path):
    run = heapproof("fuzz", AWKWARD, f'-DFAILS_ONCE="{tmp_path}/once"', "--time", 0.5)
    [entry] = run.summary["unconfirmed"]
    assert run.status == 2 and run.summary["findings"] == []
    assert "use --without" not in run.output
    assert "unconfirmed" in run.output and (run.out / entry["folder"] / "trace.txt").exists()


def test_a_hidden_finding_is_not_called_fixed(heapproof, allocator):
    assert heapproof("fuzz", allocator("JUMP"), *FIRST).status == 1
    for option in (["--without", "jump"], ["--allow", "out-of-bounds"]):
        run = heapproof("fuzz", allocator("JUMP"), *option, "--time", 0.01)
        hidden = [entry["why"] for entry in run.summary["not_retested"]]
        assert run.summary["fixed"] == [] and "no longer shows" not in run.output
        assert hidden == [f"{' '.join(option)} hides it"]


def test_a_finding_with_lines_that_only_threads_run_can_be_fixed(heapproof, tmp_path):
    (tmp_path / "late.c").write_text("""
#include <pthread.h>
#include <stdlib.h>
static pthread_key_t key;
static _Thread_local int has_ended;
static void end(void *value) { has_ended = IS_BROKEN; }
int target_init(void) { return pthread_key_create(&key, end) == 0; }
void *target_malloc(size_t size)
{
    if (has_ended) abort();
    pthread_setspecific(key, &key);
    return malloc(size);
}
""")
    target = ("late.c", "--threads", 2, "--without", "huge")
    assert heapproof("fuzz", *target, "-DIS_BROKEN=1", *FIRST).status == 1
    run = heapproof("fuzz", *target, "-DIS_BROKEN=0", "--time", 0.01)
    assert len(run.summary["fixed"]) == 1 and run.summary["not_retested"] == [], run.output


def test_the_most_live_bytes_outlast_the_end_of_the_heap(heapproof, tmp_path):
    (tmp_path / "ends.c").write_text("""
#include <stddef.h>
static _Alignas(16) char pool[4096];
static size_t used;
void *target_malloc(size_t size)
{
    return size <= 16 && used < sizeof pool ? pool + (used += 16) - 16 : NULL;
}
void target_destroy(void) { used = 0; }
""")
    run = heapproof("fuzz", "ends.c", "--inputs", 300, "--seed", 1)
    assert run.summary["most_live_bytes"] >= run.summary["most_live"] > 0, run.output
