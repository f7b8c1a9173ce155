"""Where the simulation ends, the verdict says so, and blames no one."""
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.builder.checked import built
from heapproof_cli.harness_tool import ToolRun
from heapproof_cli.target.imports import not_simulated
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

SOURCE = Path(__file__).with_name("borders.c")
# A trace, the rules that it breaks, and why it has no verdict.
CASES = {
    "fork": ("malloc 2", [], "not-simulated"),
    "a real wait in its own thread": ("malloc 3", [], "not-simulated"),
    "a block of a linked library": ("malloc 4", [], "foreign-memory"),
    "the next malloc": ("malloc 5", [], ""),
    "fresh pages of the break": ("dirt 7; break 16; malloc 6", [], ""),
    "a large pool touched once": ("malloc 7", [], "memory-limit"),
    "an array allocated longer": ("malloc 8", [], ""),
    "an array that cannot be longer": ("malloc 9", ["bad-index"], ""),
    "a count of the real processors": ("migrate 1; malloc 10", [], ""),
    "aligned_alloc of what fits": ("aligned_alloc 8 8", [], ""),
    "aligned_alloc of more": ("aligned_alloc 8 64", ["misaligned"], ""),
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    library = tmp_path_factory.mktemp("library") / "libblocks.so"
    subprocess.run(["clang", "-DLIBRARY", "-shared", "-fPIC", SOURCE, "-o", library], check=True)
    options = Options(compiler_flags=("-UNDEBUG",), link_flags=(str(library),))
    with built(resolve([str(SOURCE)], options)) as result:
        yield result


def replayed(build, folder, lines):
    (folder / "t.txt").write_text(lines.replace("; ", "\n") + "\n")
    [record] = ToolRun(build.variants[0], ["replay", "findings"], [folder / "t.txt"]).records()
    return record


@pytest.mark.parametrize("case", CASES)
def test_only_a_fault_is_a_finding(build, tmp_path, case):
    lines, rules, cut = CASES[case]
    record = replayed(build, tmp_path, lines)
    assert [finding["rule"] for finding in record["findings"]] == rules
    assert (record["cut_short"] or "") == cut and record["calls"] == 1


def test_imports_are_named_at_once_and_the_rest_when_it_is_used(build, tmp_path):
    before = set(build.not_simulated)
    assert before - {"/sys/devices/system/cpu"} == {"fork", "from_a_library", "select"}
    replayed(build, tmp_path, "malloc 1")
    file, call = sorted(set(build.not_simulated) - before)
    assert file == "/proc/meminfo" and call.startswith("system call")


def test_a_name_is_harmless_only_if_it_is_listed():
    harmless = ["strlen", "__snprintf_chk", "_ZSt9terminatev", "__udivdi3", "mmap"]
    others = ["_ZNSt13__future_base12_Result_baseC2Ev", "alarm", "epoll_wait", "shmget"]
    assert not_simulated(harmless + others) == others


def test_a_campaign_names_an_instruction(heapproof, tmp_path):
    (tmp_path / "raw.c").write_text("""
#include <stdlib.h>
void *target_malloc(size_t size)
{
#ifdef __x86_64__
    if (size == 1) __asm__ volatile("jmp 1f; syscall; 1:");
#else
    if (size == 1) __asm__ volatile("b 1f; svc 0; 1:");
#endif
    return malloc(size);
}
""")
    run = heapproof("fuzz", "raw.c", "--time", 1, "--jobs", 1, "--without", "huge")
    [name] = run.summary["not_simulated"]
    assert run.status == 0 and name.startswith("the instruction") and name in run.output


def test_a_32_bit_break_can_lie_below_2_gib(heapproof, tmp_path):
    (tmp_path / "signed.c").write_text("""
#include <unistd.h>
void *target_malloc(size_t size) { return (long)sbrk(0) < 0 ? sbrk(0) : sbrk(size); }
""")
    (tmp_path / "t.txt").write_text("low-break\na = malloc 8\n")
    run = heapproof("replay", "t.txt", "signed.c", "--bits", 32)
    assert run.status == 0, run.output


def test_files_that_the_allocator_writes_stay_out_of_the_users_folders(heapproof, tmp_path):
    (tmp_path / "logs.c").write_text("""
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
void *target_malloc(size_t size)
{
    char name[32];
    snprintf(name, sizeof name, "heap-%zu.log", size % 4);
    if (size < 16) close(open(name, O_WRONLY | O_CREAT, 0666));
    return malloc(size == 9 ? 1 : size);
}
""")
    run = heapproof("fuzz", "logs.c", "--time", 2, "--jobs", 1, "--without", "huge")
    assert run.status == 1 and not list(tmp_path.rglob("heap-*.log"))
    assert run.summary["not_simulated"] == ["heap-N.log"]


def test_an_allocator_may_log_to_a_descriptor_that_it_did_not_open(heapproof, tmp_path):
    (tmp_path / "logs.c").write_text("""
#include <stdlib.h>
#include <unistd.h>
void *target_malloc(size_t size)
{
    for (int descriptor = 1; descriptor < 10; descriptor++)
        write(descriptor, "malloc\\n", 7);
    return malloc(size);
}
""")
    (tmp_path / "t.txt").write_text("a = malloc 8\n")
    run = heapproof("replay", "t.txt", "logs.c")
    assert run.status == 0, run.output
