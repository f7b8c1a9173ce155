"""The simulated platform does what the real one does, and the input chooses where Linux may."""
import subprocess
from pathlib import Path

import pytest

from faults import catalog

PLATFORM = Path(__file__).with_name("platform.c")
FAULTS = {variant.name: variant for variant in catalog.faults()}
LARGE = "a = malloc 5000; free a"
# A fault, the lines that both runs have, and the line without which the fault stays hidden.
CHOICES = [
    ("spans/expired-span-stays-listed", f"{LARGE}; @; b = malloc 5000; c = malloc 5000",
     "wait 10000"),
    ("spans/guard-of-4096-bytes", f"@; {LARGE}", "page-shift 2"),
    ("spans/header-trusted-after-discard", f"@; {LARGE}; {LARGE}; wait 10000; {LARGE}",
     "discard 1"),
    ("spans/low-address-taken-for-none", "@; a = malloc 8; free a; b = malloc 8", "low-break"),
    ("objects/bad-alloc-meets-noexcept", "@; a = malloc 8", "refuse"),
]


def write_trace(path, lines):
    path.write_text(lines.replace("; ", "\n") + "\n")
    return path


def test_linux_passes_the_checks(tmp_path):
    command = ["clang", "-DNATIVE", "-w", "-pthread", PLATFORM, "-latomic", "-o", tmp_path / "a"]
    subprocess.run(command, check=True)
    subprocess.run([tmp_path / "a"], check=True)


def test_the_simulation_passes_them_too(heapproof, tmp_path):
    trace = write_trace(tmp_path / "t.txt", "; ".join(f"thread 1: b{n} = malloc {n}"
                                                      for n in range(16)))
    run = heapproof("replay", trace, PLATFORM, "--threads", 2, "-UNDEBUG")
    assert run.status == 0 and "b15 = malloc 15" in run.output, run.output
    assert "not simulated" not in run.output


@pytest.mark.parametrize("fault, lines, choice", CHOICES, ids=[row[2] for row in CHOICES])
def test_a_fault_shows_only_under_its_choice(heapproof, tmp_path, fault, lines, choice):
    sources = FAULTS[fault].write(tmp_path / "source")
    (tmp_path / "traces").mkdir()
    write_trace(tmp_path / "traces/chosen.txt", lines.replace("@", choice))
    write_trace(tmp_path / "traces/plain.txt", lines.replace("@", ""))
    run = heapproof("replay", "traces", *sources, *FAULTS[fault].options)
    assert run.status == 1 and "chosen.txt:" in run.output, run.output
    assert "plain.txt:" not in run.output


def test_an_exception_is_named_and_bad_alloc_is_null(heapproof, tmp_path):
    fault = FAULTS["objects/free-of-null-throws"]
    trace = write_trace(tmp_path / "t.txt", "refuse 1 after 1; a = malloc 8; free NULL")
    run = heapproof("replay", trace, *fault.write(tmp_path / "source"), *fault.options)
    assert run.status == 1 and "-> NULL" in run.output and "std::out_of_range" in run.output


def test_an_invalid_system_call_is_noted(heapproof, tmp_path):
    source = tmp_path / "flags.c"
    source.write_text("#include <sys/mman.h>\nvoid *target_malloc(size_t size)\n"
                      "{ mmap(0, size, PROT_READ, MAP_ANONYMOUS, -1, 0); return 0; }\n")
    run = heapproof("replay", write_trace(tmp_path / "t.txt", "a = malloc 8"), source)
    assert "it needs MAP_PRIVATE or MAP_SHARED" in run.output


def test_a_linkers_heap_is_simulated_to_its_end(heapproof, tmp_path):
    source = tmp_path / "firmware.c"
    source.write_text(
        "#include <stddef.h>\nextern char __heap_start[], __heap_end[];\nstatic size_t used;\n"
        "void *target_malloc(size_t size) { char *block = __heap_start + used; used += size;\n"
        "    return block < __heap_end ? block : NULL; }\n")
    trace = write_trace(tmp_path / "t.txt", "a = malloc 262136; b = malloc 16")
    run = heapproof("replay", trace, source)
    assert run.status == 1 and "call 2 returned a block outside" in run.output, run.output


def test_a_crash_of_libstdcxx_after_its_own_refusal_is_no_finding(heapproof, tmp_path):
    source = tmp_path / "pool.cpp"
    source.write_text(
        "#include <memory_resource>\nstatic std::pmr::unsynchronized_pool_resource pool;\n"
        'extern "C" void *target_malloc(std::size_t size) { return pool.allocate(size | 1, 8); }')
    trace = write_trace(tmp_path / "t.txt", "refuse 1 after 1; a = malloc 100")
    run = heapproof("replay", trace, source)
    assert "libstdc++ crashed" in run.output or "-> NULL" in run.output, run.output
    assert run.status != 1
    run = heapproof("fuzz", source, "--without", "huge", "--time", 1, "--seed", 1)
    assert run.status == 0, run.output


@pytest.mark.parametrize("fault", [0, 1])
def test_eight_lost_bytes_keep_the_pool_from_coming_back(heapproof, tmp_path, fault):
    lines = "whole-pool; a = malloc 472; b = malloc 8; free a; c = malloc 464"
    variants = catalog.faults() if fault else catalog.allocators()
    [holes] = [each for each in variants if each.folder.name == "holes" and each.row != "deep"]
    run = heapproof("replay", write_trace(tmp_path / "t.txt", lines), *holes.write(tmp_path / "in"))
    assert run.status == fault and ("whole pool back" in run.output) == fault, run.output


def test_a_peak_at_the_start_hides_no_loss(heapproof, tmp_path):
    (tmp_path / "peak.c").write_text("""
#include <sys/mman.h>
#define MAP(size) mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
static _Alignas(16) char only[16];
static int is_taken, calls;
void *target_malloc(size_t size)
{
    if (calls++ == 0)
        munmap(MAP(8ul << 30), 8ul << 30);
    return size > sizeof only || is_taken++ ? 0 : only;
}
void target_free(void *block)
{
    if (block != 0 && calls % 64 == 0)
        MAP(4096);
    is_taken = 0;
}
""")
    run = heapproof("replay", write_trace(tmp_path / "t.txt", "repeat; a = malloc 8"), "peak.c")
    assert run.status == 1 and "lost-memory" in run.output, run.output
