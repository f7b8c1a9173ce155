"""The scenarios of programs/, and what the library shows of itself."""
import re
import signal
import subprocess
from xml.etree import ElementTree

import pytest

INTERFACE = """aligned_alloc calloc free malloc mallinfo mallinfo2 malloc_info malloc_stats
malloc_trim malloc_usable_size memalign posix_memalign pvalloc realloc reallocarray
valloc""".split()
SMALL, CACHED_MEDIUM, MEDIUM, LARGE = 40, 5000, 70000, 3000000
SIZES = (SMALL, CACHED_MEDIUM, MEDIUM, LARGE)


def cases(program, names, *arguments):
    return [(program, name, size) for name in names.split() for size in arguments or [0]]


@pytest.mark.parametrize("program, name, size", [
    *cases("interface", "plain resizing aligned too_large bad_alignment glibc_names"),
    *cases("interface", "first_calloc", 8100, 8200, 80000),
    *cases("interface", "looks_freed", SMALL, CACHED_MEDIUM, MEDIUM),
    *cases("memory", "goes_back", 200, CACHED_MEDIUM, LARGE),
    *cases("memory", "trims discarded_stays_so blocked_growth", 500, CACHED_MEDIUM),
    *cases("memory", "nothing_to_trim phases untouched_stays_so beyond_one_heap"),
    *cases("memory", "address_space_limit limit_with_pinned_top limit_with_realloc"),
    *cases("idle", "sleeping_threads sleeping_producers", 200, CACHED_MEDIUM, MEDIUM),
    *cases("idle", "large_blocks_in_turn threads_in_turn allowance_expires impossible_request"),
    *cases("idle", "medium_burst_is_cached shrinking_amid_churn"),
    *cases("reuse", "holes_behind_smaller_ones holes_of_a_full_region", 1000, 10000),
    *cases("reuse", "holes_of_the_other_kind trims_leave_few_mappings", 200, CACHED_MEDIUM),
    *cases("reuse", "one_size_again_and_again", 2**20 - 32, 2**20 - 16, 2**20),
    *cases("reuse", "widely_aligned_again_and_again", SMALL, 1500, CACHED_MEDIUM),
    *cases("reuse", "small_blocks_under_a_limit steady_churn"),
    *cases("interface", "statistics", *SIZES),
    *cases("threads", "swapping exits_strand_nothing producer_and_consumer forking loading"),
    *cases("fork", "while_handlers_are_added"),
    *cases("fork", "while_a_heap_changes", SMALL, CACHED_MEDIUM, MEDIUM),
])
def test_correct_use(scenario, program, name, size):
    done = scenario(program, name, size)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("program, name, size", [
    *cases("misuse", "at_once from_another_thread after_thread_exit merged discarded", *SIZES),
    *cases("misuse", "unmapped moved_by_realloc freed_by_realloc realloc_after_free", *SIZES),
    *cases("misuse", "inside misaligned misaligned_realloc", *SIZES),
    *cases("misuse", "overwritten", MEDIUM),
    *cases("misuse", "foreign"),
])
def test_misuse_stops_the_program(scenario, program, name, size):
    done = scenario(program, name, size)
    call = "realloc" if name in ("realloc_after_free", "misaligned_realloc") else "free"
    complaint = "double free, or a pointer that malloc did not return"
    if name.startswith("misaligned"):
        complaint = "misaligned pointer"
    assert done.returncode == -signal.SIGABRT
    assert done.stderr == f"heapproof-malloc: {call}({done.stdout.strip()}): {complaint}\n"


def test_the_printed_reports_agree_with_mallinfo2(scenario):
    done = scenario("interface", "reports")
    system, in_use, document = done.stdout.split(maxsplit=2)
    rows = re.findall(r"^(.+?) += +(\d+)$", done.stderr.partition("Total")[2], re.M)
    assert done.stderr.startswith("Arena 0:\n") and int(in_use) > 4_000_000
    assert rows[:3] == [("system bytes", system), ("in use bytes", in_use),
                        ("max mmap regions", "2")]
    sizes = {part.get("type"): int(part.get("size")) for part in ElementTree.fromstring(document)}
    assert sizes["current"] + sizes["mmap"] == int(system)


def exports(library):
    """Each name's address."""
    table = subprocess.check_output(["nm", "-DP", "--defined-only", library], text=True)
    return {row[0].partition("@")[0]: row[2] for row in map(str.split, table.splitlines())}


def test_exports_the_interface_under_each_of_glibcs_names_and_nothing_else(library):
    glibc = exports(subprocess.check_output(["cc", "-print-file-name=libc.so.6"], text=True)[:-1])
    addresses = {glibc[name] for name in INTERFACE}
    assert set(exports(library)) == {name for name in glibc if glibc[name] in addresses}
