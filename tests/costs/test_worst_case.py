"""The worst costs of a campaign, --max-steps, and the same costs in replay and compare."""
import json
import subprocess
from pathlib import Path

import pytest
from heapproof_cli.costs.worst import growth_of

LISTED, SLOTS = (Path(__file__).with_name(name) for name in ("listed.c", "slots.c"))
BRIEF = ("--inputs", 150, "--seed", 1)


def test_a_list_is_linear_and_its_worst_case_replays(heapproof):
    run = heapproof("fuzz", LISTED, *BRIEF)
    costs = run.summary["costs"]
    assert run.status == 0 and costs["call_steps"]["growth"] == "linear"
    assert costs["call_steps"]["value"] > 1000 and costs["footprint"]["value"] > 1
    assert costs["kept_bytes"]["value"] > 100_000
    assert all("alloc" in (run.out / cost["trace"]).read_text() for cost in costs.values())
    assert (run.out / "report.html").read_text().count("by the ") >= 3
    replay = heapproof("replay", run.out / costs["call_steps"]["trace"], LISTED)
    assert replay.status == 0 and f"{costs['call_steps']['value']:,} steps in one" in replay.output


def test_slots_are_constant_although_calloc_clears_in_a_loop(heapproof):
    run = heapproof("fuzz", SLOTS, "--max-steps", 20, *BRIEF)
    steps = run.summary["costs"]["call_steps"]
    assert run.status == 0 and steps["growth"] == "constant" and 0 < steps["value"] <= 20
    assert run.summary["costs"]["kept_bytes"]["value"] == 0


def test_max_steps_is_a_rule_with_a_place(heapproof):
    run = heapproof("fuzz", LISTED, "--max-steps", 100, "--first", "--seed", 1)
    [finding] = run.summary["findings"]
    assert (run.status, finding["rule"]) == (1, "max-steps")
    assert Path(finding["suspects"][0]["file"]) == LISTED
    folder = run.out / finding["folder"]
    repro = subprocess.run(["make", "-C", folder], capture_output=True, text=True)
    assert "--max-steps allows 100" in repro.stderr
    without = heapproof("replay", folder / "trace.txt", LISTED)
    assert without.status == 2 and "it needs --max-steps N" in without.output


def test_a_library_has_no_steps_to_limit(heapproof):
    run = heapproof("fuzz", "glibc", "--max-steps", 100)
    assert run.status == 2 and "steps are counted in sources" in run.output


def test_compare_shows_the_three_costs(heapproof, tmp_path):
    lines = [f"p[{i}] = malloc 400" for i in range(400)]
    lines += [f"free p[{i}]" for i in range(0, 400, 2)]
    (tmp_path / "holes.txt").write_text("\n".join([*lines, "malloc 500"]))
    run = heapproof("compare", "holes.txt", LISTED, SLOTS, "--each")
    rows = {Path(row["target"]).name: row
            for row in json.loads((run.out / "compare.json").read_text())["targets"]}
    assert rows["listed.c"]["call_steps"] > 200 > 20 > rows["slots.c"]["call_steps"]
    assert rows["listed.c"]["kept_bytes"] > 160_000 and rows["slots.c"]["kept_bytes"] == 0
    assert rows["slots.c"]["worst_footprint"] == pytest.approx(2.55, abs=0.02)


@pytest.mark.parametrize("steps, when_larger, growth", [
    ([30] * 16, 1, "constant"),
    ([30] * 6 + [400] * 10, 1, "constant"),  # a cache of 64 blocks is emptied
    ([10 + 6 * power for power in range(16)], 1.1, "sublinear"),
    ([20 + 2 ** power for power in range(16)], 1, "linear"),
    ([20 + 2 ** power for power in range(10)] + [30] * 7, 4, "linear"),
    ([30, 40], 1, None),
])
def test_growth(steps, when_larger, growth):
    assert growth_of(steps, when_larger) == growth
