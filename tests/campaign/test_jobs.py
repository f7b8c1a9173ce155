"""--jobs: workers share their inputs, and no more of them run at once than were asked for."""
from contextlib import ExitStack

import pytest
from campaign.waiting import wait_until

from heapproof_cli.builder.checked import built
from heapproof_cli.campaign.folders import Folders
from heapproof_cli.campaign.plan import Plan
from heapproof_cli.campaign.workers import LocalWorkers, Worker
from heapproof_cli.harness_tool import ToolRun
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

KEY = 0x5D3A91C7  # the code holds only its square, so the mutator cannot read it there
WITNESS = """
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
void *target_malloc(size_t size)
{
    static _Alignas(16) char heap[4096];
    static size_t used;
    volatile size_t square = size >> 32 == 0 ? size * size : 0;
    if (square == KEY * KEY) {
        char path[4096];
        snprintf(path, sizeof path, "%s.saw-key", getenv("HEAPPROOF_STATUS"));
        close(open(path, O_WRONLY | O_CREAT, 0600));
    }
    return size > 64 || used == sizeof heap ? NULL : heap + (used += 64) - 64;
}
""".replace("KEY", f"{KEY}ULL")


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def prepare(stack, tmp_path, engine):
    (tmp_path / "witness.c").write_text(WITNESS)
    target = resolve([str(tmp_path / "witness.c")], Options())
    folders = Folders(tmp_path / "out")
    folders.create()
    return stack.enter_context(built(target, engine)).variants[0], folders


def seed(programs, folders, text):
    (folders.out / "seed.txt").write_text(text)
    ToolRun(programs, ["encode", str(folders.seeds)], [folders.out / "seed.txt"]).records()


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_what_one_worker_finds_reaches_the_other(stack, tmp_path, engine):
    programs, folders = prepare(stack, tmp_path, engine)
    first, second = (Worker(Plan(engine, 1, 1, 1, False), programs, folders, n) for n in (0, 1))
    stack.callback(first.stop)
    stack.callback(second.stop)
    seed(programs, folders, "a = malloc 8\n")
    first.keep_running()
    wait_until(lambda: first.totals.inputs > 20)
    first.pause(True)  # or it would leave nothing new to find
    assert not any(folders.work.glob("*.saw-key"))

    # Only the second worker starts with the key, and in many calls, so that its mutants keep it.
    seed(programs, folders, "".join(f"a{n} = malloc {KEY}\n" for n in range(50)))
    second.keep_running()
    wait_until(lambda: second.totals.inputs > 500)
    first.pause(False)
    wait_until((folders.work / "worker0.status.saw-key").exists)


def test_builds_take_turns_on_one_job(stack, tmp_path):
    programs, folders = prepare(stack, tmp_path, "libfuzzer")
    seed(programs, folders, "a = malloc 8\n")
    workers = LocalWorkers(Plan("libfuzzer", 1, 1, 1, False), [programs] * 2, folders, seed_runs=10)
    stack.callback(workers.stop)
    wait_until(lambda: workers.keep_running() or workers.has_run_seeds)

    running, paused = sorted(workers.workers, key=lambda worker: worker.is_paused)
    before, goal = paused.totals.inputs, running.totals.inputs + 300
    wait_until(lambda: running.totals.inputs > goal)
    assert paused.totals.inputs <= before + 1


def test_afl_starts_again_whatever_a_kill_left_and_keeps_its_inputs(stack, tmp_path):
    programs, folders = prepare(stack, tmp_path, "afl")
    seed(programs, folders, "a = malloc 8\n")
    workers = LocalWorkers(Plan("afl", 1, 1, 1, False), [programs], folders, seed_runs=1)
    stack.callback(workers.stop)
    [worker] = workers.workers
    workers.keep_running()
    wait_until(lambda: len([*folders.work.glob("afl-*/*/queue/id:*")]) > 1)
    worker.stop()
    workers.gather()
    [statistics] = folders.work.glob("afl-*/*/fuzzer_stats")
    statistics.write_text("")  # as a kill leaves it, in the middle of an update
    before = worker.totals.inputs
    wait_until(lambda: workers.keep_running() or workers.gather()
               or worker.totals.inputs > before + 100)
    [queue] = {*folders.work.glob("afl-*/*/queue")} - {statistics.with_name("queue")}
    assert len([*queue.glob("*orig:*")]) > 2 and not any(folders.unconfirmed_inputs.glob("crash-*"))
