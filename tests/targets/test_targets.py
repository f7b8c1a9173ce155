"""Each example and each correct allocator runs by the command in its own top comment."""
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUGGY = ROOT / "examples/buggy/my_malloc.c"


def documented_arguments(path):
    command = re.search(r"^ +heapproof fuzz (.*?) \*/$", path.read_text(), re.MULTILINE)
    if not command:
        return None
    return [ROOT / word if "/" in word else word for word in command[1].split()]


SOURCES = [path for folder in ("examples", "tests/targets")
           for path in sorted((ROOT / folder).rglob("*.[ch]*"))
           if "heapproof prove" not in path.read_text()
           and ROOT / "examples/project" not in path.parents]  # which the tutorial runs
CORRECT = [path for path in SOURCES if documented_arguments(path)
           and "has one bug" not in path.read_text()]


def test_every_c_file_is_in_a_documented_command():
    named = {word for path in SOURCES for word in documented_arguments(path) or ()}
    assert {path for path in SOURCES if path.suffix != ".h"} <= named


@pytest.mark.parametrize("path", CORRECT, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_correct_allocator_is_not_blamed(heapproof, path):
    run = heapproof("fuzz", *documented_arguments(path), "--time", 1, "--seed", 1)
    assert run.status == 0, run.output
    assert run.summary["calls"] > 5000
    assert run.summary["blocks"] > 500
    if path.parent.parent.name == "lab":
        assert f"malloc lab {path.parent.name}" in run.output


def test_the_buggy_example_overlaps_in_four_calls(heapproof):
    run = heapproof("fuzz", *documented_arguments(BUGGY), "--first", "--seed", 1)
    assert run.status == 1
    assert [(found["kind"], found["calls"]) for found in run.summary["findings"]] == [
        ("overlap", 4)]


def test_the_buggy_example_has_no_other_bug(heapproof, tmp_path):
    fixed = tmp_path / "fixed.c"
    fixed.write_text(BUGGY.read_text().replace("return b + 1;", "return b->used = true, b + 1;"))
    run = heapproof("fuzz", fixed, "--time", 1, "--seed", 1)
    assert run.status == 0, run.output
