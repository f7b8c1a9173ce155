"""The schedule is part of the trace, so what goes wrong between threads replays."""
import re
import subprocess

import pytest

from faults import catalog
from heapproof_cli.builder.checked import built
from heapproof_cli.harness_tool import ToolRun
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

VARIANTS = {variant.name: variant for variant in catalog.allocators() + catalog.faults()}
CASES = [
    ("stacks/carve-loads-then-stores",
     "thread 1: a = malloc 8 pause 5; thread 2: b = malloc 8; thread 1: goes on",
     ["overlap: call 1", "pauses before the atomic store at stacks.c:"]),
    ("shards/locks-in-either-order",
     "thread 1: a = malloc 8 pause 8; thread 2: b = malloc 8",
     ["no thread that could wake it can run"]),
    ("stacks/exit-skips-the-last-class",
     "repeat; thread 1: a = malloc 512; thread 1: free a; thread 1: exit", ["lost-memory"]),
    ("owners/late-malloc-keeps-its-page",
     "limit 500000; repeat; thread 1: a = malloc 8; thread 1: free a; thread 1: destructors; "
     "thread 1: b = malloc 8; thread 1: exit", ["lost-memory"]),
]


def replay(heapproof, folder, name, lines):
    (folder / "t.txt").write_text(lines.replace("; ", "\n") + "\n")
    variant = VARIANTS[name]
    return heapproof("replay", "t.txt", *variant.write(folder / name), *variant.options)


@pytest.mark.parametrize("fault, lines, words", CASES, ids=[case[0] for case in CASES])
def test_a_schedule_shows_the_fault_and_only_the_fault(heapproof, tmp_path, fault, lines, words):
    faulty = replay(heapproof, tmp_path, fault, lines)
    assert faulty.status == 1 and all(text in faulty.output for text in words), faulty.output
    if " # pauses" in faulty.output and "goes on" in lines:  # it can be pasted back in
        lines = "\n".join(re.findall(r"(?m)^ +\d+  thread.*", faulty.output))
        assert lines
    sound = replay(heapproof, tmp_path, fault.split("/")[0], lines)
    assert sound.status == 0, sound.output


def test_large_blocks_that_are_collected_now_and_then_are_not_lost(heapproof, tmp_path):
    (tmp_path / "late.c").write_text("""
#include <pthread.h>
#include <stdlib.h>
static void *waiting[100];
static pthread_t owner;
static int count;
void *target_malloc(size_t size)
{
    owner = pthread_self();
    for (int is_due = count == 100; is_due && count > 0;)
        free(waiting[--count]);
    return malloc(size);
}
void target_free(void *block)
{
    if (owner == pthread_self())
        free(block);
    else
        waiting[count++] = block;
}
""")
    (tmp_path / "t.txt").write_text("repeat\na = malloc 8M\nthread 1: free a\n")
    run = heapproof("replay", "t.txt", "late.c", "--threads", 2, "--allow", "race")
    assert run.status == 0, run.output


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_a_campaign_finds_a_schedule_that_its_reproducer_repeats(heapproof, tmp_path, engine):
    fault = VARIANTS["stacks/carve-loads-then-stores"]
    run = heapproof("fuzz", *fault.write(tmp_path / "source"), *fault.options, "--first",
                    "--time", 120, "--engine", engine, "--seed", 1)
    assert run.status == 1 and run.output.count("pauses") in (1, 2), run.output
    [folder] = (run.out / "findings").iterdir()
    done = subprocess.run(["make", "-C", folder], capture_output=True, text=True)
    assert done.returncode != 0 and "overlap: call" in done.stdout + done.stderr


def test_coverage_includes_what_only_threads_run(heapproof, tmp_path):
    sound = VARIANTS["stacks"]
    run = heapproof("fuzz", *sound.write(tmp_path / "source"), *sound.options, "--inputs", 500,
                    "--seed", 1)
    assert run.status == 0, run.output
    assert "state = ENDED" not in str(run.summary["coverage"])


def test_many_races_do_not_hide_what_comes_after_them(tmp_path):
    counters = range(20)
    (tmp_path / "racy.c").write_text(
        "static _Alignas(16) char heap[64];\n"
        + "".join(f"int count{n};\n" for n in counters)
        + "void *malloc(unsigned long size) {\n"
        + "".join(f"count{n}++;\n" for n in counters)
        + "return count0 == 3 ? heap + 1 : 0; }\n")
    (tmp_path / "t.txt").write_text("thread 1: malloc 8\nthread 2: malloc 8\nmalloc 8\n")
    target = resolve([str(tmp_path / "racy.c")], Options(threads=3))
    with built(target) as build:
        run = ToolRun(build.variants[-1], ["replay", "findings"], [tmp_path / "t.txt"])
        [record] = run.records()
    rules = [finding["rule"] for finding in record["findings"]]
    assert rules.count("race") >= len(counters) and rules[-1] == "misaligned"


@pytest.mark.parametrize("holder", ["pause 2", ""], ids=["is paused", "sleeps"])
def test_a_thread_that_spins_on_a_sleep_of_no_time_lets_the_others_run(heapproof, tmp_path, holder):
    (tmp_path / "naps.c").write_text("""
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>
static atomic_int is_locked;
void *target_malloc(size_t size)
{
    while (atomic_exchange(&is_locked, 1))
        sleep(0);
    usleep(10);
    is_locked = 0;
    return malloc(size);
}
""")
    (tmp_path / "t.txt").write_text(f"thread 2: malloc 8 {holder}\nthread 1: malloc 8\n")
    run = heapproof("replay", "t.txt", "naps.c", "--threads", 3)
    assert run.status == 0 and "2 calls checked" in run.output, run.output


def test_a_sleep_of_no_time_lets_the_allocators_own_thread_run(heapproof, tmp_path):
    (tmp_path / "helped.c").write_text("""
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>
static atomic_int is_ready;
static void *prepare(void *nothing) { usleep(50); is_ready = 1; return nothing; }
void *target_malloc(size_t size)
{
    pthread_t helper;
    pthread_create(&helper, NULL, prepare, NULL);
    while (!is_ready)
        sleep(0);
    return malloc(size);
}
""")
    (tmp_path / "t.txt").write_text("malloc 8\n")
    run = heapproof("replay", "t.txt", "helped.c")
    assert run.status == 0, run.output
