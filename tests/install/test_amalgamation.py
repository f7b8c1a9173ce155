"""The pair of files that `make amalgamation` writes, as `make install` brings it."""
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
STRICT = ["-O2", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]
PROGRAM = """
#include "hp_heap.h"
static hp_heap heap;
static char memory[4096];
int main() { return !(hp_init_buffer(&heap, memory, sizeof memory) && hp_malloc(&heap, 9)); }
"""


@pytest.fixture
def pair(installed, request):
    folder = installed.folder(request.node.name) / "my heap"
    shutil.copytree(installed.share / "amalgamation", folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    assert sorted(file.name for file in folder.iterdir()) == ["hp_heap.c", "hp_heap.h"]
    return folder


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize("c, cxx", [("gcc", "g++"), ("clang", "clang++")])
def test_it_compiles_without_warnings_and_serves_cxx(pair, run, c, cxx):
    (pair / "main.cpp").write_text(PROGRAM)
    run(c, "-std=c11", *STRICT, "-m32", "-DHP_ALIGN=16", "-ffreestanding", "-c", "hp_heap.c",
        cwd=pair)
    run(c, "-std=c11", *STRICT, "-c", "hp_heap.c", cwd=pair)
    run(cxx, "-std=c++11", *STRICT, "main.cpp", "hp_heap.o", cwd=pair)
    run(pair / "a.out")


def test_it_is_the_same_code(pair, run):
    """With the comments that are for the prover."""
    def lines(*sources):
        text = run("gcc", "-E", "-P", "-C", f"-I{ROOT}/allocator/include", "-xc", "/dev/null",
                   *(f"-include{source}" for source in sources))
        text = re.sub(r"/\*[^@].*?\*/", "", text, flags=re.S)
        return Counter(filter(None, map(str.strip, text.splitlines())))

    assert lines(pair / "hp_heap.c") == lines(*sorted(ROOT.glob("allocator/heap/*.c")))
    assert "//@ ghost" in (pair / "hp_heap.c").read_text()


def test_the_file_for_readers_is_the_same_code_without_annotations(installed, pair, run):
    def assembly(source):
        return run("gcc", "-S", "-o", "-", source).partition("\n")[2]  # less the file's name

    reading = installed.share / "reading/heap.c"
    assert "@" not in reading.read_text() and "Merging at once" in reading.read_text()
    assert assembly(reading) == assembly(pair / "hp_heap.c")


def test_the_proof_reads_it(installed, pair):
    def prove(status):
        return installed.run("heapproof", "prove", "--source", "my heap", "--jobs", 1, "--steps",
                             100_000, "--function", "cells_for", cwd=pair.parent, status=status)

    prove(0)
    sources = json.loads((pair.parent / "heapproof-out/proofs.json").read_text())["sources"]
    assert {Path(name).name for name in sources if name.startswith("allocator/")} == {
        "hp_heap.c", "hp_heap.h"}
    edit(pair / "hp_heap.c", "size == 0 ? MIN_CELLS :", "size == 0 ? 1 :")
    assert "open in cells_for" in prove(1)


def test_the_campaign_reads_it(installed, pair):
    def replay(status):
        return installed.run("heapproof", "replay", installed.share / "corpus/seeds/calloc.txt",
                             "--source", "my heap", cwd=pair.parent, status=status)

    edit(pair / "hp_heap.h", "#define HP_ALIGN 8", "#define HP_ALIGN 16")
    replay(0)
    edit(pair / "hp_heap.c", "size + CELL + HP_ALIGN - 1", "size + CELL")
    replay(1)
