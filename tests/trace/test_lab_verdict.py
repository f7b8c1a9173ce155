"""A .rep file on a hand-in gets the verdict of the lab's driver."""
import shutil
from pathlib import Path

import pytest

HAND_IN = Path(__file__).with_name("hand_in.c")
USUAL = "a 0 32, a 1 64, r 0 4000, r 1 0, f 1, f 0"
CASES = [
    (2002, "", "a 0 7000000, a 1 7000000, a 2 7000000", 1, "the lab's heap holds 20 MiB"),
    (2015, "", "a 0 7000000, a 1 7000000, a 2 7000000", 0, "no finding"),
    (2002, "GIVES_UP", "a 0 8, r 0 7000000", 1, "it returned NULL"),
    (2015, "INIT_FAILS", USUAL, 1, "mm_init reported a failure"),
    (2015, "MISALIGNS", USUAL, 1, "misaligned: call 2"),
    (2015, "FORGETS_HEADER", USUAL, 1, "out-of-bounds: call 1"),
    (2015, "LOSES_A_BYTE", USUAL, 1, "realloc-contents: call 3"),
    (2015, "KEEPS_EMPTY_BLOCKS", USUAL, 1, "realloc to size 0 must return NULL"),
    (2015, "KEEPS_STATICS", "a 0 8, a 1 8, f 1", 1, "in the driver's second run"),
    (2015, "READS_PAST_THE_BREAK", USUAL, 0, "note (out-of-bounds)"),
]


def write_rep(folder, calls):
    lines = calls.split(", ")
    (folder / "t.rep").write_text("\n".join(["1", "3", str(len(lines)), "0", *lines]))


@pytest.mark.parametrize("lab, habit, calls, status, words", CASES,
                         ids=[f"{case[0]}-{case[1]}" for case in CASES])
def test_the_verdict(heapproof, tmp_path, lab, habit, calls, status, words):
    write_rep(tmp_path, calls)
    run = heapproof("replay", "t.rep", HAND_IN, "--lab", lab, "--bits", 64, f"-D{habit or 'SOUND'}")
    assert run.status == status and words in run.output, run.output
    assert f"the lab's driver {'fails' if status else 'passes'} this" in run.output


def test_options_that_bear_on_the_verdict(heapproof, tmp_path):
    write_rep(tmp_path, USUAL)
    assert heapproof("replay", "t.rep", HAND_IN, "--lab", 2015, "--strict",
                     "-DREADS_PAST_THE_BREAK").status == 1
    write_rep(tmp_path, CASES[0][2])
    assert heapproof("replay", "t.rep", HAND_IN, "--bits", 64, "--without", "refusal").status == 1


@pytest.mark.parametrize("config, calls, status, words", [
    ("#define ALIGNMENT (8 * sizeof(size_t))", USUAL, 1, "misaligned"),
    ("#define MAX_HEAP (1 << 19) /* 512 KB */", "a 0 600000", 1, "heap holds 0.5 MiB"),
    ("#define MAX_HEAP_SIZE (1ull << 40)", CASES[0][2], 0, "no finding"),
    ("#define MAX_HEAP_SIZE (1ull << 40)", "a 0 8, a 1 900000000", 0, "returned NULL"),
    ("#define ALIGNMENT 12", USUAL, 2, "config.h: ALIGNMENT must be a power of two"),
    ("#define ALIGNMENT WORD", USUAL, 2, "undeclared identifier 'WORD'"),
])
def test_the_courses_config_header_counts(heapproof, tmp_path, config, calls, status, words):
    write_rep(tmp_path, calls)
    (tmp_path / "config.h").write_text(config)
    run = heapproof("replay", "t.rep", shutil.copy(HAND_IN, tmp_path), "--lab", 2002, "--bits", 64)
    assert run.status == status and words in run.output, run.output
