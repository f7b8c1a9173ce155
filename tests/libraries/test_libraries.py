"""The installed allocators. A campaign's finding in one must also show in a plain C program."""
import os
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.target.libraries import find_library


NEVER_REFUSED = ("--without", "refusal")


def shows_without_heapproof(name, folder, argument):
    program, source = folder / "defects", Path(__file__).with_name("known_defects.c")
    subprocess.run(["cc", "-fno-builtin", source, "-o", program], check=True)
    assert argument == "refusal" or subprocess.run([program, name]).returncode == 0
    preloaded = os.environ | {"LD_PRELOAD": str(find_library(name, 64))}
    return subprocess.run([program, argument], env=preloaded, capture_output=True).returncode != 0


@pytest.mark.parametrize("name, kind", [
    ("mimalloc", "misaligned"), ("jemalloc", "misaligned"),
])
def test_a_known_defect_is_found(heapproof, tmp_path, name, kind):
    if not shows_without_heapproof(name, tmp_path, name):
        pytest.skip(f"this {name} does not have the defect")
    run = heapproof("fuzz", name, *NEVER_REFUSED, "--allow", "realloc-contents", "--first",
                    "--time", 200, "--seed", 1)
    assert run.kinds == {kind}


def test_jemalloc_loses_addresses(heapproof, tmp_path):
    if not shows_without_heapproof("jemalloc", tmp_path, "addresses"):
        pytest.skip("this jemalloc does not have the defect")
    (tmp_path / "trace.txt").write_text(
        "repeat\ntop-down\na = memalign 524288 46\nb = memalign 524288 7\n"
        "c = memalign 131072 35\nfree c\nfree a\nfree b\n")
    assert "makes the heap grow" in heapproof("replay", "trace.txt", "jemalloc").output


@pytest.mark.parametrize("name", ["glibc", "jemalloc"])
def test_a_library_meets_refusals(heapproof, tmp_path, name):
    if not shows_without_heapproof(name, tmp_path, "refusal"):
        pytest.skip(f"this {name} does not have the defect")
    run = heapproof("fuzz", name, "--allow", "misaligned", "--allow", "contract", "--first",
                    "--time", 200, "--seed", 1)
    assert run.kinds == {"crash"} and "--without refusal" in run.output


@pytest.mark.parametrize("name", ["glibc", "tcmalloc", "avutil"])
def test_the_others_are_silent_while_memory_lasts(heapproof, name):
    run = heapproof("fuzz", name, *NEVER_REFUSED, "--time", 2, "--seed", 1)
    assert run.status == 0, run.output


def test_a_cache_for_each_exact_size_is_not_lost_memory(heapproof, tmp_path):
    lines = "repeat; a = malloc 384; a = realloc a 8; b = malloc 8; b = realloc b 42"
    (tmp_path / "t.txt").write_text(f"{lines}; free a; free b".replace("; ", "\n"))
    run = heapproof("replay", "t.txt", "glibc", *NEVER_REFUSED)
    assert run.status == 0, run.output[-500:]
