"""The `dropin` target, and the scripts beside this file."""
import subprocess
import sys

import pytest

from dropin import faults, heap_costs


def test_campaign_is_silent(heapproof):
    run = heapproof("fuzz", "dropin", "--threads", 3, "--time", 3, "--jobs", 2, "--seed", 1)
    assert run.status == 0, run.output
    assert run.summary["calls"] > 0


def test_an_exit_beyond_the_last_line_does_not_skip_the_destructors(heapproof, tmp_path):
    (tmp_path / "trace.txt").write_text("stop-after 1\nthread 1: a = malloc 8\nthread 1: exit\n")
    run = heapproof("replay", "trace.txt", "dropin", "--threads", 3)
    assert run.status == 0, run.output


def test_small_blocks_reach_the_heap_in_batches(heapproof, tmp_path):
    """Twice so many steps are a finding. One block at a time takes seven million."""
    (tmp_path / "trace.txt").write_text("costs\nearlier-steps 1500000\n100000 times: list += "
                                        "malloc 24\n100000 times: free newest of list\n")
    run = heapproof("replay", "trace.txt", "dropin")
    assert run.status == 0, run.output


def test_campaign_sees_a_second_free_go_unnoticed():
    found = faults.first_finding(
        faults.FAULTS["cached-block-stays-marked"], "--time", "120", "--jobs", "1", "--seed", "1"
    )
    assert found["kind"] == "checker"


@pytest.mark.parametrize("name", faults.FAULTS)
def test_fault_still_applies(tmp_path, name):
    fault = faults.FAULTS[name]
    planted = fault.plant(tmp_path) / "dropin" / fault.file
    assert planted.read_text() != (faults.ROOT / "allocator/dropin" / fault.file).read_text()


def test_instructions_are_counted(tmp_path):
    most = heap_costs.most_instructions(tmp_path, calls=20000)
    steady, growing = most["hp_malloc"]
    assert 20 < most["hp_free"][0] < growing and 20 < steady < growing < 3000


def test_benchmark_prints_its_tables(library):
    command = [sys.executable, heap_costs.HERE / "bench.py", "--quick", "--rounds", "1", "trees"]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert [line.split("|")[1].strip() for line in lines if "(" in line] == [
        "trees", "**geometric mean**"
    ] * 2
