"""hp_aligned and FFmpeg's libavutil under the same rules. docs/family.md says how they differ."""
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.paths import ALLOCATOR
from heapproof_cli.target.libraries import find_library

FACTS = ["malloc alignment", "realloc alignment", "keeps contents", "serves zero", "largest size"]


def test_the_measured_promises(tmp_path):
    program = tmp_path / "measure"
    subprocess.run(["gcc", f"-I{ALLOCATOR / 'include'}", *ALLOCATOR.glob("aligned/*.c"),
                    Path(__file__).with_name("programs") / "measure_aligned.c",
                    find_library("avutil", 64), "-o", program], check=True)

    def measured(*alignment):
        return dict(zip(FACTS, map(int, subprocess.check_output([program, *alignment]).split())))

    for alignment in (16, 32, 64):
        assert measured(str(alignment)) == dict(zip(FACTS, [alignment, alignment, 1, 1, 968]))
    assert measured() == dict(zip(FACTS, [64, 16, 1, 1, 1000]))


@pytest.fixture
def resizes(tmp_path):
    """Blocks that must move. Too many for all to land on a multiple of 32 by luck."""
    trace = tmp_path / "resizes.txt"
    trace.write_text("".join(f"p{i} = malloc 8\n" for i in range(32))
                     + "".join(f"p{i} = realloc p{i} {1000 + 16 * i}\n" for i in range(32)))
    return trace


def test_only_libavutil_loses_the_alignment_in_realloc(heapproof, resizes):
    assert heapproof("replay", resizes, "aligned", "--align", 32).status == 0
    assert heapproof("replay", resizes, "avutil", "--align", 16).status == 0
    run = heapproof("replay", resizes, "avutil", "--align", 32)
    assert run.status == 1 and "16 past a multiple of 32" in run.output, run.output
