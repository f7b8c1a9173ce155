"""Traces that are too long to be shown, and ones that come through a pipe."""
import random

from heapproof_cli.paths import CORPUS, ROOT


def test_a_heap_of_600_megabytes_is_checked_to_the_end(heapproof, tmp_path):
    """Also keeps many short and long names apart, which are freed in any order."""
    names = [f"p{i}" if i % 9 else f"a_rather_long_name[{i}]" for i in range(300_000)]
    lines = [f"{name} = malloc 2000" for name in names]
    random.Random(1).shuffle(names)
    lines += [f"free {name}" for name in names[:200_000]] + ["free-all"]
    (tmp_path / "long.txt").write_text("\n".join(lines))
    run = heapproof("replay", "long.txt")
    assert run.status == 0 and run.output.endswith("600,000 calls checked, no finding\n")


def test_a_pool_grows_to_fit_a_real_program(heapproof):
    run = heapproof("replay", CORPUS / "recorded/sqlite3.txt", ROOT / "tests/faults/ranges")
    assert run.status == 0 and "23,685 calls checked" in run.output and "NULL" not in run.output


def test_a_pipe(heapproof):
    assert "1 allocation returned NULL" in heapproof(
        "replay", "/dev/stdin", input="malloc 8\nmalloc SIZE_MAX\n").output
    assert "/dev/stdin:2: 'b' was never" in heapproof(
        "replay", "/dev/stdin", input="a = malloc 8\nfree b\n").output


def test_the_steps_shown_are_those_in_the_pool_that_grew(heapproof, tmp_path):
    (tmp_path / "t.txt").write_text("5000 times: small += malloc 400\nlast = malloc 100000\n")
    run = heapproof("replay", "t.txt", "buddy")
    assert run.status == 0 and "last = malloc 100000" in run.output and "NULL" not in run.output
