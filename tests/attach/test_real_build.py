"""A project's own flags, objects and compile_commands.json."""
import argparse
import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.commands import replay
from heapproof_cli.errors import CannotRun
from heapproof_cli.main import load
from heapproof_cli.target.compiler_line import read_compiler_line
from heapproof_cli.target.options import SHARED_OPTIONS, parse_with_flags

SHAPES = Path(__file__).with_name("shapes")
QUICK = ("--time", 0.3)


def test_a_compiler_line_keeps_what_changes_the_code():
    line = read_compiler_line(
        "-O2 -g3 -Wall -Werror=vla -pedantic -c a.c -o a.o -MMD -MF a.d -isystem sys -Iinc "
        "-UX -D X=1 -std=c99 -pthread -fwrapv -flto -fconserve-stack -mthumb=on -m32 "
        "-mregparm=3 "
        "-L lib -lfoo b.a -Wl,--gc-sections --time 5".split(), Path("/p"))
    assert line.flags == ["-O2", "-isystem/p/sys", "-I/p/inc", "-UX", "-DX=1", "-pthread",
                          "-fwrapv", "-fconserve-stack", "-mthumb=on"]
    assert line.link_flags == ["-L/p/lib", "-Xlinker", "-rpath=/p/lib", "-lfoo"]
    assert (line.standard, line.bits, line.unshared) == ("c99", 32, ["-mregparm=3"])
    assert line.rest == ["a.c", "b.a", "--time", "5"]


def test_long_forms_nested_files_and_precompiled_headers(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "all.h").touch()
    (tmp_path / "sub/outer").write_text("--include-directory=. @sub/inner", "utf-16")
    (tmp_path / "sub/inner").write_text("--define-macro A=1 --sysroot /s -x c++ a.c -x none b.c")
    words = "ccache gcc @sub/outer -Xclang -include-pch -Xclang all.h.pch --include all.h"
    line = read_compiler_line(words.split(), tmp_path)
    assert [flag for flag in line.flags if flag != "-Xpreprocessor"] == [
        f"-I{tmp_path}/.", "-DA=1", "-include", f"{tmp_path}/all.h"]
    assert [(word, word.language) for word in line.rest] == [("a.c", "c++"), ("b.c", None)]
    (tmp_path / "sub/inner").write_text("@sub/outer")
    with pytest.raises(CannotRun, match="includes itself"):
        read_compiler_line(words.split(), tmp_path)


@pytest.mark.parametrize("words, bits, char", [
    ("/absent/arm-none-eabi-gcc", 32, "unsigned"), ("-mcpu=cortex-m4 -mthumb", 32, "unsigned"),
    ("riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32", 32, "unsigned"),
    ("clang --target=powerpc64-linux-gnu", 64, "unsigned"), ("i686-elf-gcc", 32, "signed"),
    ("xtensa-esp32-elf-gcc -mlongcalls", 32, "unsigned"),
])
def test_a_cross_compiler_decides_the_word_size_and_the_sign_of_char(words, bits, char):
    line = read_compiler_line(words.split(), Path("/p"))
    assert (line.foreign.bits, line.flags[0]) == (bits, f"-f{char}-char")
    assert not any(flag in line.flags for flag in words.split())


def test_a_file_of_options_names_files_from_its_own_folder(tmp_path, monkeypatch):
    for name in ("ci/src", "ci/huge", "src"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "ci/heap.options").write_text(
        "# it's shared\nsrc -I src --without huge --time 5 --first --accept known.txt")
    monkeypatch.chdir(tmp_path)
    parser = argparse.ArgumentParser()
    replay.add_arguments(parser)
    args = parse_with_flags(parser, ["t.txt", "@ci/heap.options"])
    assert (args.targets, args.without, args.accept) == (["ci/src"], ["huge"], Path("ci/known.txt"))
    assert args.compiler_line.flags == [f"-I{tmp_path}/ci/src"]


ONE_BLOCK = """
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#define CHECK(truth) assert(truth)
static _Alignas(16) char heap[64];
void set(int *at) { *at = 0; }
__attribute__((noinline)) void *malloc(size_t size) { %s }
"""


@pytest.mark.parametrize("body, more, options, status, says", [
    ("static char *volatile next = heap; return next;",
     "void *calloc(size_t count, size_t size) { void *block = malloc(count * size);"
     "if (block) memset(block, 0, count * size); return block; }", ["-O2"], 1, "your own compiler"),
    ("int at = 1; CHECK(!--at); return heap + at;", "", [], 1, "only in a build with -DNDEBUG"),
    ("int fits; return heap + !fits;", "", [], 1, "only if an unset local holds 0"),
    ("void *first(void) { return heap; } return first();", "", [], 0, "clang rejects the code"),
    ("int at; set(&at); return heap + at;", "", [], 0, r"(?s)\A(?!.*\nalso)"),
], ids=["optimised", "release", "zeroed", "only-gcc", "one-build"])
def test_each_build_that_differs_is_tested(heapproof, tmp_path, body, more, options, status, says):
    (tmp_path / "heap.c").write_text(ONE_BLOCK % body + more)
    (tmp_path / "one.txt").write_text("calloc 1 16" if more else "malloc 16")
    run = heapproof("replay", "one.txt", "heap.c", *options)
    assert run.status == status and re.search(says, run.output), run.output


def test_every_command_passes_over_the_options_of_another():
    parsers = {name: argparse.ArgumentParser()
               for name in ("fuzz", "replay", "mutants", "compare", "build")}
    for name, parser in parsers.items():
        load(name).add_arguments(parser)
    options = [{name: int(action.nargs != 0) for action in parser._actions
                for name in action.option_strings} for parser in parsers.values()]
    of_some = {name: count for each in options for name, count in each.items()
               if not all(name in other for other in options)}
    # These two change what the targets mean.
    assert of_some == SHARED_OPTIONS | {"--each": 0, "--row": 1}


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
