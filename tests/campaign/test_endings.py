"""However a campaign ends, it keeps what it found, leaves no process, and can be resumed."""
import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from campaign.waiting import wait_until

from heapproof_cli.paths import ROOT


def has_finding(folder):
    return lambda: any(folder.glob("heapproof-out/findings/*/trace.txt"))


def calls_so_far(folder):
    summary = folder / "heapproof-out/summary.json"
    return json.loads(summary.read_text())["calls"] if summary.exists() else 0


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_loses_nothing(background, heapproof, allocator, tmp_path, engine, ending):
    source = allocator("DIRTY")
    campaign = background(source, "--engine", engine, "--jobs", "2")
    wait_until(has_finding(tmp_path))
    wait_until(lambda: any(tmp_path.glob("heapproof-out/corpus/*")))
    corpus = len(list(tmp_path.glob("heapproof-out/corpus/*")))
    wait_until(campaign.children)
    campaign.process.send_signal(ending)
    assert campaign.process.wait(120) == (1 if ending == signal.SIGINT else -ending)
    wait_until(lambda: not campaign.children())

    resumed = heapproof("fuzz", source, "--engine", engine, "--time", 0.5)
    assert [f["folder"] for f in resumed.summary["findings"]] == ["findings/calloc-dirty-1"]
    assert len(list((resumed.out / "corpus").iterdir())) >= corpus


def test_a_campaign_under_nohup_outlives_its_terminal(allocator, tmp_path):
    command = ["nohup", ROOT / "scripts/heapproof", "fuzz", allocator(), "--time", "600"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as campaign:
        try:
            wait_until(lambda: calls_so_far(tmp_path) > 0)
            status = Path(f"/proc/{campaign.pid}/status").read_text()
        finally:
            campaign.kill()
    assert int(status.partition("SigIgn:")[2].split()[0], 16) >> signal.SIGHUP - 1 & 1


def test_a_build_that_is_ended_stops_in_good_order(tmp_path):
    os.mkfifo(tmp_path / "heap.o")  # at which it waits
    command = [ROOT / "scripts/heapproof", "build", "heap.o"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as build:
        with (tmp_path / "heap.o").open("w"):
            build.terminate()
            assert build.wait(120) == 2 and "interrupted" in build.stderr.read()


def makers_of_shared_memory():
    header, *rows = map(str.split, Path("/proc/sysvipc/shm").read_text().splitlines())
    return {int(row[header.index("cpid")]) for row in rows}


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_a_killed_worker_is_replaced_and_leaves_nothing(background, allocator, tmp_path, engine):
    campaign = background(allocator(), "--engine", engine)
    wait_until(lambda: calls_so_far(tmp_path) > 0)
    killed = campaign.children()
    for child in killed:
        with suppress(ProcessLookupError):  # it ended with its parent
            os.kill(child, signal.SIGKILL)
    wait_until(lambda: makers_of_shared_memory().isdisjoint(killed))
    wait_until(lambda: set(campaign.children()) - set(killed))
    before = calls_so_far(tmp_path)
    wait_until(lambda: calls_so_far(tmp_path) > 2 * before)
    campaign.process.send_signal(signal.SIGINT)
    assert campaign.process.wait(120) == 0


def test_a_fixed_finding_stops_counting_and_stays_as_a_regression(heapproof, allocator):
    [found] = heapproof("fuzz", allocator("DIRTY"), "--first").summary["findings"]
    fixed = heapproof("fuzz", allocator(), "--time", 0.5)
    assert fixed.status == 0 and fixed.summary["findings"] == []
    assert [entry["folder"] for entry in fixed.summary["fixed"]] == ["findings/calloc-dirty-1"]
    assert heapproof("replay", fixed.out / "findings", allocator()).status == 0
    assert heapproof("replay", fixed.out / "findings", allocator("DIRTY")).status == 1
    again = heapproof("fuzz", allocator("DIRTY"), "--first")
    assert [entry["folder"] for entry in again.summary["findings"]] == ["findings/calloc-dirty-1"]
    assert again.summary["findings"][0]["seconds"] == found["seconds"] > 0


def test_a_stored_campaign_of_format_1_resumes(heapproof, allocator, tmp_path):
    out = shutil.copytree(Path(__file__).with_name("stored-format-1"), tmp_path / "heapproof-out")
    assert heapproof("replay", out / "corpus").status == 0
    run = heapproof("fuzz", allocator("DIRTY").name, "--first")
    assert [entry["folder"] for entry in run.summary["findings"]] == ["findings/calloc-dirty-1"]


def test_two_campaigns_cannot_share_a_folder(background, heapproof, allocator, tmp_path):
    campaign = background(allocator())
    wait_until(campaign.children)
    wait_until((tmp_path / "heapproof-out/corpus").exists)
    second = heapproof("fuzz", allocator(), "--time", 1)
    assert second.status == 2 and "another campaign" in second.output


FULL_DISK = """
mount -t tmpfs -o size=8m tmpfs disk || exit 77
"$0" fuzz my_malloc.c --time 600 --out disk/out >first.txt 2>&1 &
until [ -e disk/out/findings/calloc-dirty-1 ]; do sleep 0.1; done
while kill -0 $! 2>/dev/null; do cat /dev/zero >>disk/filler 2>/dev/null; sleep 0.05; done
wait $!
echo "first $?"
rm disk/filler
"$0" fuzz my_malloc.c --time 0.5 --out disk/out
echo "second $?"
"""


def test_a_full_disk_ends_the_campaign_and_loses_nothing(allocator, tmp_path):
    allocator("DIRTY")
    (tmp_path / "disk").mkdir()
    command = ["unshare", "--mount", "--map-root-user", "sh", "-c", FULL_DISK]
    done = subprocess.run([*command, ROOT / "scripts/heapproof"], cwd=tmp_path, text=True,
                          capture_output=True, timeout=300)
    if done.returncode == 77 or "unshare:" in done.stderr:
        pytest.skip("this system does not let a user mount a small disk")
    first = (tmp_path / "first.txt").read_text()
    assert "No space left on device" in first and "Traceback" not in first
    assert "first 1" in done.stdout and "second 1" in done.stdout
    assert "findings/calloc-dirty-1" in done.stdout and "calloc-dirty-2" not in done.stdout


STOPPED_WHILE_REFUSED = """
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <new>
#include <unistd.h>
extern "C" void *target_malloc(size_t size)
{
    void *block = nullptr;
    for (int tries = 0; tries < 20 && !block; tries++)
        block = operator new(64, std::nothrow);
    if (!block && !strcmp(program_invocation_short_name, "libfuzzer") &&
        open(ONCE, O_CREAT | O_EXCL, 0) > 0)
        kill(getpid(), SIGTERM);
    return size < 64 ? block : nullptr;
}
"""


def test_stopping_a_worker_is_not_blamed_on_a_target_in_cxx(heapproof, tmp_path):
    """libFuzzer's handler calls new, which would be the simulated one, and could be refused."""
    (tmp_path / "heap.cpp").write_text(STOPPED_WHILE_REFUSED)
    run = heapproof("fuzz", "heap.cpp", f'-DONCE="{tmp_path}/once"', "-UNDEBUG", "--inputs", 300,
                    "--allow", "lost-memory", "--seed", 1)
    assert run.summary["cut_short"] == {"killed": 1}
    assert run.summary["unconfirmed"] == run.summary["findings"] == [], run.output
