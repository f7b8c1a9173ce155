"""A short campaign on each member of the family, by its name."""
import shutil

import pytest

from heapproof_cli.paths import ALLOCATOR


@pytest.mark.parametrize("arguments", [
    "first-fit", "best-fit", "worst-fit", "buddy", "arena --threads 4", "aligned",
])
def test_a_campaign_is_silent(heapproof, arguments):
    run = heapproof("fuzz", *arguments.split(), "--time", 1, "--jobs", 1, "--seed", 1)
    assert run.status == 0 and run.summary["calls"] > 0, run.output


@pytest.mark.parametrize("name, sound, faulty, trace, message", [
    ("arena", "arena->used = mark;", "arena->used = mark / 2 * 2;",
     "a = malloc 1; mark; b = malloc 1; rewind", "did not return to the mark"),
    ("aligned", "aligned_move(spare, resized, kept);", "",
     "choice 3; a = malloc 8; a = realloc a 100", "realloc-contents"),
])
def test_the_adapter_reaches_a_planted_fault(heapproof, tmp_path, name, sound, faulty, trace,
                                             message):
    source = shutil.copytree(ALLOCATOR / name, tmp_path / "copy") / f"{name}.c"
    assert sound in source.read_text()
    source.write_text(source.read_text().replace(sound, faulty))
    (tmp_path / "trace.txt").write_text(trace.replace("; ", "\n"))
    run = heapproof("replay", "trace.txt", name, "--source", "copy")
    assert run.status == 1 and message in run.output, run.output
