"""Which tools are chosen, what `heapproof doctor` says, and campaigns with a newer clang."""
import os
import re
import shutil
from pathlib import Path

import pytest

from heapproof_cli.toolchain import installed_file
from heapproof_cli.tools import PROVERS, TOOLS, require

ROOT = Path(__file__).resolve().parents[2]
COMMAND = ROOT / "scripts/heapproof"
# It has what clang 14 takes and clang 19 refuses or reports: an undeclared function, a cast one.
OLD_C = """
#include <stddef.h>
static char memory[1 << 16] __attribute__((aligned(16)));
static size_t used;
static void *same(char *block) { return block; }
void *malloc(size_t size)
{
    if (size > 64 || used + 64 > sizeof memory) return NULL;
    used += step(size);
    return ((void *(*)(void *))same)(memory + used - step(size));
}
int step(size_t size) { return size == 50 ? 32 : 64; }
"""


@pytest.fixture(autouse=True)
def no_choice_made(monkeypatch):
    for tool in TOOLS.values():
        for variable in tool.own + tool.shared:
            monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def doctor(run):
    def rows(status=0, **variables):
        text = run(COMMAND, "doctor", status=status, **variables)
        return {"": text} | dict(re.findall(r"^  (\S+) +(.*)", text, re.M))

    return rows


@pytest.fixture
def chosen(run):
    def paths(*names, **variables):
        code = f"from heapproof_cli.tools import require; print(*map(require, {names}))"
        return run("/usr/bin/python3", "-BSc", code, cwd=ROOT / "scripts", **variables).split()

    return paths


def path_without(folder, pattern):
    folder.mkdir()
    for program in Path("/usr/bin").iterdir():
        if not re.fullmatch(pattern, program.name):
            (folder / program.name).symlink_to(program)
    return folder


def script(file, text):
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return file


@pytest.mark.parametrize("choice", [{"CC": "nice clang-19 -O2"}, {"CXX": "clang++-19"},
                                    {"CLANG": "clang-19", "CC": "clang-14", "CXX": "clang++-14"}])
def test_the_llvm_tools_follow_the_chosen_clang(chosen, choice):
    paths = chosen("clang", "clang++", "llvm-cov", "llvm-profdata", **choice)
    assert ["-19" in path for path in paths] == [True] * 4, paths


def test_variables_for_another_build_are_passed_over(chosen, tmp_path):
    cross = script(tmp_path / "cc", "echo 'clang version 17.0.1'; echo 'Target: arm-none-eabi'")
    names = ("clang", "clang++", "objcopy", "objdump", "nm", "llvm-symbolizer")
    assert chosen(*names) == chosen(*names, CC=cross, CXX="g++", OBJCOPY=cross, NM="nowhere",
                                    OBJDUMP="llvm-objdump", ASAN_SYMBOLIZER_PATH="addr2line")
    assert chosen("clang", CC="afl-clang-fast") == [shutil.which("clang")]


def test_variables_name_tools_off_the_path(doctor, tmp_path):
    folder = tmp_path / "my tools"
    folder.mkdir()
    names = {"FRAMAC": "frama-c", "Z3": "z3", "OBJCOPY": "objcopy", "LLVM_COV": "llvm-cov",
             "ASAN_SYMBOLIZER_PATH": "llvm-symbolizer"}
    for name in [*names.values(), "afl-fuzz"]:
        (folder / name).symlink_to(require(name))
    rows = doctor(AFL_PATH=folder, **{variable: folder / name for variable, name in names.items()})
    assert all(rows[name].endswith(str(folder / name)) for name in os.listdir(folder)), rows[""]


def test_a_wrong_choice_is_an_error(doctor, tmp_path):
    newer = script(tmp_path / "frama-c", "echo '28.1 (Nickel)'")
    older = script(tmp_path / "llvm-cov", "echo 'LLVM version 13.0.1'")
    rows = doctor(2, CC="clang-19", LLVM_COV=older, Z3="nowhere", FRAMAC=newer,
                  HEAPPROOF_CACHE=newer / "cache")
    assert f"LLVM_COV={older} is not of LLVM 19" in rows["llvm-cov"]
    assert "Z3=nowhere" in rows["z3"] and "28.1" in rows["frama-c"]
    assert "HEAPPROOF_CACHE" in rows["cache"]


def test_doctor_needs_none_of_what_it_looks_for(run, tmp_path):
    text = run("/usr/bin/python3", "-BS", COMMAND, "doctor", status=2, PATH=tmp_path)
    needed = set(re.findall(r"^needed: +sudo apt-get install (.*)", text, re.M)[0].split())
    assert needed >= {"clang", "libclang-rt-dev", "llvm", "python3-rich", "python3-jinja2"}
    assert re.search(r"^optional: .* afl\+\+", text, re.M)


def test_only_proving_needs_the_provers(doctor, tmp_path):
    path = path_without(tmp_path / "bin", "|".join(PROVERS))
    rows = doctor(PATH=path, HEAPPROOF_PROVERS=tmp_path)
    assert all(re.match(r"missing +run .*scripts/setup'? prove", rows[name]) for name in PROVERS)


def test_unpacked_provers_come_before_those_on_the_path(chosen, tmp_path):
    (tmp_path / "bin").mkdir()
    unpacked = [str(script(tmp_path / "bin" / name, "")) for name in PROVERS]
    assert chosen(*PROVERS, HEAPPROOF_PROVERS=tmp_path) == unpacked


def test_a_machine_with_only_clang_19(run, tmp_path):
    """AFL++ is the hard case, since its own compiler is tied to one clang."""
    path = path_without(tmp_path / "bin", r"(clang|llvm)(?!.*-19$).*")
    (tmp_path / "old.c").write_text(OLD_C)
    text = run(COMMAND, "fuzz", "old.c", "--engine", "afl", "--first", "--time", 200, "--seed", 1,
               cwd=tmp_path, status=1, PATH=path, CC="gcc", AFL_USE_MSAN=1)
    assert "overlap:" in text and "crash:" not in text
    repro = run("make", "-C", "heapproof-out/findings/overlap-1", cwd=tmp_path, status=2, PATH=path)
    assert "overlap:" in repro
    assert "version 19" in run("readelf", "-p.comment",
                               tmp_path / "heapproof-out/findings/overlap-1/.heapproof-build/0.o")


LAST_ARRAY = """#include <stdlib.h>
struct { long count; char classes[8]; } tables[2];
void *target_malloc(size_t size) { return tables[0].classes[size % 9] ? NULL : malloc(size); }
"""


def test_clang_19_checks_a_last_array_beside_objects_with_asan(run, tmp_path):
    (tmp_path / "heap.c").write_text(LAST_ARRAY)
    (tmp_path / "trace.txt").write_text("malloc 8")
    for name in ("one", "two"):
        (tmp_path / f"{name}.c").write_text(f"int {name} = 1;")
    run("clang-19", "-fsanitize=address", "-c", "one.c", "two.c", cwd=tmp_path)
    text = run(COMMAND, "replay", "trace.txt", "heap.c", "one.o", "two.o", cwd=tmp_path, status=1,
               CLANG="clang-19")
    assert "Index 8 out of bounds" in text


def test_a_clang_with_libraries_of_its_own(run, tmp_path):
    """As from conda-forge: programs need its libstdc++, and its sysroot's glibc is no target."""
    own = tmp_path / "lib"
    for folder in (own, tmp_path / "bin"):
        folder.mkdir()
    (own / "libc.so.6").write_text("only for linking")
    (own / "libstdc++.so.6").symlink_to(installed_file("libstdc++.so.6", 64))
    clang = script(tmp_path / "bin/clang", f'exec {require("clang")} --sysroot={tmp_path} "$@"')
    code = ("from heapproof_cli import toolchain; from heapproof_cli.target import libraries; "
            "print(libraries.find_library('glibc', 64), *toolchain.run_path_flags())")
    text = run("/usr/bin/python3", "-BSc", code, cwd=ROOT / "scripts", CLANG=clang)
    assert text.split() == [str(installed_file("libc.so.6", 64)), f"-Wl,-rpath,{own}"]
