"""Memory that is lost is told from memory that is only held back or in pieces."""
from pathlib import Path

import pytest

from heapproof_cli.builder.checked import built
from heapproof_cli.harness_tool import ToolRun
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

HABITS = ["sound", "merge miscounts", "drops a rare block", "drops remainder", "never merges",
          "quarantines", "hoards one size"]
LARGE_THEN_SMALL = "a = malloc 500\nfree a\nb = malloc 100\nfree b\n"


@pytest.fixture(scope="module")
def leaky():
    with built(resolve([str(Path(__file__).with_name("leaky.c"))], Options())) as build:
        yield build.variants[0]


@pytest.mark.parametrize("habit, lost", [
    ("sound", False), ("never merges", False), ("quarantines", False), ("hoards one size", False),
    ("merge miscounts", True), ("drops a rare block", True), ("drops remainder", True),
])
def test_repeating_finds_only_what_is_lost(leaky, tmp_path, habit, lost):
    calls = "a = malloc 100\nfree a\n" if habit == "merge miscounts" else LARGE_THEN_SMALL
    trace = tmp_path / "trace.txt"
    trace.write_text(f"choice {HABITS.index(habit)}\nrepeat\n{calls}")
    [record] = ToolRun(leaky, ["replay", "findings"], [trace]).records()
    assert [f["rule"] for f in record["findings"] if f["counts"]] == ["lost-memory"] * lost
    assert record["calls"] > 1000
