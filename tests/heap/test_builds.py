"""The heap under other compilers, flags and machines."""
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.paths import ALLOCATOR

HERE = Path(__file__).parent
HEAP = sorted((ALLOCATOR / "heap").glob("*.c"))
INCLUDE = f"-I{ALLOCATOR / 'include'}"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
each_compiler = pytest.mark.parametrize("compiler", ["gcc", "clang"])


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def build_and_run(folder, compiler, program, *flags):
    run(compiler, "-std=c11", INCLUDE, *flags, HERE / program, *HEAP, "-o", folder / "program")
    return run(folder / "program")


def test_the_real_break_is_shared_with_libc(tmp_path):
    assert build_and_run(tmp_path, "gcc", "programs/real_sbrk.c") == "abcdefghijklmnopqrst"


@each_compiler
def test_payloads_of_any_type_survive_inlining(tmp_path, compiler):
    build_and_run(tmp_path, compiler, "programs/any_type.c", "-O2", "-flto", "-fstrict-aliasing")


@pytest.mark.parametrize("program", ["test_random.c", "test_limits.c"])
@pytest.mark.parametrize("align", [8, 16])
def test_32_bits(tmp_path, program, align):
    build_and_run(tmp_path, "gcc", program, "-m32", "-O1", f"-DHP_ALIGN={align}",
                  "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error")


@pytest.mark.parametrize("limit, align", [(64, 8), (4096, 8), (4096, 16), (5001, 16), (100000, 8)])
def test_a_smaller_heap(tmp_path, limit, align):
    build_and_run(tmp_path, "gcc", "test_random.c", "-Os", f"-DHP_MAX_HEAP={limit}",
                  f"-DHP_ALIGN={align}", "-fsanitize=undefined",
                  "-fsanitize-undefined-trap-on-error")


def test_the_policies_without_a_bitmap(tmp_path):
    build_and_run(tmp_path, "gcc", "test_fit.c", "-DHP_MAX_HEAP=4096", "-Wl,--no-as-needed",
                  "-lcmocka")


@pytest.mark.parametrize("limit", [63, 1 << 32])
def test_an_impossible_limit_does_not_compile(limit):
    result = subprocess.run(["gcc", "-fsyntax-only", f"-DHP_MAX_HEAP={limit}", INCLUDE, HEAP[0]],
                            capture_output=True, text=True)
    assert result.returncode != 0 and "HP_MAX_HEAP is out of range" in result.stderr


def test_the_calls_that_allocate_take_at_most_780_lines():
    read = run("gcc", "-MM", INCLUDE, ALLOCATOR / "heap/heap.c").split()
    files = {Path(name) for name in read if Path(name).parent == ALLOCATOR / "heap"}
    assert len(files) > 1 and sum(file.read_text().count("\n") for file in files) <= 780


@each_compiler
def test_freestanding_without_warnings(tmp_path, compiler):
    own_headers = run(compiler, "-print-file-name=include").strip()
    run(compiler, "-std=c11", "-O2", "-ffreestanding", "-nostdinc", "-isystem", own_headers,
        *STRICT, INCLUDE, "-c", *HEAP, cwd=tmp_path)
    run("ld", "-r", "-o", "whole", *tmp_path.glob("*.o"), cwd=tmp_path)
    needed = run("nm", "--undefined-only", "--just-symbols", tmp_path / "whole")
    assert set(needed.split()) <= {"memcpy", "memset"}


def test_the_header_works_from_cpp(tmp_path):
    (tmp_path / "user.cpp").write_text("""
        #include <heapproof/heap.h>
        int main() {
            static char buffer[256];
            hp_heap heap;
            return !hp_init_buffer(&heap, buffer, sizeof buffer) || !hp_malloc(&heap, 8);
        }
    """)
    run("clang", INCLUDE, "-c", *HEAP, cwd=tmp_path)
    run("clang++", *STRICT, INCLUDE, "user.cpp", *tmp_path.glob("*.o"), cwd=tmp_path)
    run(tmp_path / "a.out")


def test_another_alignment_does_not_compile():
    result = subprocess.run(["gcc", "-fsyntax-only", "-DHP_ALIGN=32", INCLUDE, *HEAP],
                            capture_output=True, text=True)
    assert result.returncode != 0 and "HP_ALIGN must be 8 or 16" in result.stderr
