"""A project's own flags, objects and compile_commands.json."""
import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.errors import CannotRun
from heapproof_cli.target.compiler_line import read_compiler_line

SHAPES = Path(__file__).with_name("shapes")
QUICK = ("--time", 0.3)


def test_a_compiler_line_keeps_what_changes_the_code():
    line = read_compiler_line(
        "-O2 -g3 -Wall -Werror=vla -pedantic -c a.c -o a.o -MMD -MF a.d -isystem sys -Iinc "
        "-UX -D X=1 -std=c99 -pthread -fwrapv -flto -fconserve-stack -mthumb=on -m32 "
        "-L lib -lfoo b.a -Wl,--gc-sections --time 5".split(), Path("/p"))
    assert line.flags == ["-isystem/p/sys", "-I/p/inc", "-UX", "-DX=1", "-pthread", "-fwrapv"]
    assert line.link_flags == ["-L/p/lib", "-Xlinker", "-rpath=/p/lib", "-lfoo"]
    assert (line.standard, line.bits) == ("c99", 32)
    assert line.unknown == ["-fconserve-stack", "-mthumb=on"]
    assert line.rest == ["a.c", "b.a", "--time", "5"]


def test_any_words_are_read_or_refused():
    pieces = ["-", "-I", "-D", "-l", "-L", "-o", "-std", "-Wl,", "-Wp,-D", "-include", "@", "=",
              "x", "é", ",", "\n", " ", "'", "/", "--defsym"]
    generator = random.Random(1)
    for _ in range(2000):
        words = ["".join(generator.choices(pieces, k=generator.randint(0, 3))) for _ in range(4)]
        try:
            line = read_compiler_line(words, Path("/absent"))
        except CannotRun as error:
            assert "needs a value" in str(error)
        else:
            assert all(word in words or "-Wp," in "".join(words) for word in line.rest)


def test_a_pasted_line_with_the_allocator_in_an_archive(heapproof, tmp_path):
    (tmp_path / "lib").mkdir()
    for command in (["gcc", "-O2", "-g", "-DFAULT", "-c", SHAPES / "global.c"],
                    ["ar", "rc", "lib/libheap.a", "global.o"]):
        subprocess.run(command, cwd=tmp_path, check=True)
    (tmp_path / "port.c").write_text("#include <math.h>\nfloat port(float x) { return cos(x); }\n")
    line = "gcc -O2 -Wall -Wextra -pthread port.c -Llib -lheap -lm -o program".split()
    run = heapproof("fuzz", *line, "--first", "--time", 120)
    assert run.status == 1 and "HeapGet as malloc" in run.output, run.output


@pytest.fixture
def project(tmp_path):
    """Two files of a library that need different flags, a tool, and a suite of tests."""
    source = shutil.copytree(SHAPES, tmp_path / "my project/src")
    (source / "heap.c").write_text(
        '#include "global.c"\nint limit(void);\nint shown(void) { return limit() + IN_HEAP; }\n')
    (source / "limit.c").write_text(
        "#ifdef IN_HEAP\n#error\n#endif\nint limit(void) { return sizeof NAME; }\n")
    (source / "tool.c").write_text("#include <absent.h>\nint main(void) {}\n")
    (source / "runner.c").write_text("void expect(int truth) {}\nint main(void) {}\n")
    (source / "test.c").write_text("void expect(int);\nvoid *test_alloc(long n) { expect(1); }\n")
    flags = {"heap": "-DIN_HEAP=1 -fconserve-stack", "limit": r'-DNAME=\"a\ b\"'}
    entries = [{"directory": str(source.parent), "file": f"src/{name}.c",
                "command": f"/usr/bin/cc -O3 -Werror {flags.get(name, '')} -o x.o -c src/{name}.c"}
               for name in ("tool", "runner", "test", "heap", "limit", "heap")]
    (source.parent / "compile_commands.json").write_text(json.dumps(entries))
    return source.parent


def test_a_database_gives_each_file_its_flags_and_leaves_out_programs(heapproof, project):
    run = heapproof("fuzz", project / "compile_commands.json", *QUICK)
    assert run.status == 0 and "tool.c, runner.c, test.c: part of a program" in run.output
    assert "-fconserve-stack, which clang does not take" in run.output


def test_files_may_be_chosen_from_a_database(heapproof, project):
    run = heapproof("fuzz", project / "compile_commands.json", project / "src/heap.c")
    assert run.status == 2 and "limit, for heap.c" in run.output


@pytest.mark.parametrize("text", ["{", "{}", "[1]", '[{"file": "a.c"}]',
                                  '[{"directory": ".", "file": "gone.c", "command": "cc gone.c"}]'])
def test_a_bad_database_is_named(heapproof, tmp_path, text):
    (tmp_path / "compile_commands.json").write_text(text)
    run = heapproof("fuzz", "compile_commands.json")
    assert run.status == 2 and run.output.startswith("heapproof: compile_commands.json ")


def test_all_missing_symbols_come_in_one_list(heapproof, tmp_path):
    calls = "".join(f"hook_{number}();" * 7 for number in range(30))
    (tmp_path / "a.c").write_text(f"void *malloc(unsigned long size) {{ {calls} return 0; }}")
    (tmp_path / "b.c").write_text("extern int top; int *b = &top; void f(void) { hook_7(); }")
    run = heapproof("fuzz", "a.c", "b.c")
    assert run.status == 2 and run.output.count(", for a.c") == 30
    assert "  hook_7, for a.c, b.c\n" in run.output and "  top, for b.c\n" in run.output
