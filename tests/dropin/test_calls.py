"""The scenarios of programs/, and what the library shows of itself."""
import signal
import subprocess

import pytest

INTERFACE = """aligned_alloc calloc free malloc malloc_trim malloc_usable_size memalign
posix_memalign pvalloc realloc reallocarray valloc""".split()
SMALL, CACHED_MEDIUM, MEDIUM, LARGE = 40, 5000, 70000, 3000000
SIZES = (SMALL, CACHED_MEDIUM, MEDIUM, LARGE)


def cases(program, names, *arguments):
    return [(program, name, size) for name in names.split() for size in arguments or [0]]


@pytest.mark.parametrize("program, name, size", [
    *cases("interface", "plain resizing aligned too_large bad_alignment glibc_names"),
    *cases("interface", "first_calloc", 8100, 8200, 80000),
    *cases("interface", "looks_freed", SMALL, CACHED_MEDIUM, MEDIUM),
    *cases("memory", "goes_back", 200, CACHED_MEDIUM, LARGE),
    *cases("memory", "trims blocked_growth", 500, CACHED_MEDIUM),
    *cases("memory", "nothing_to_trim phases untouched_stays_so beyond_one_heap"),
    *cases("memory", "address_space_limit limit_with_pinned_top limit_with_realloc"),
    *cases("threads", "swapping exits_strand_nothing producer_and_consumer forking loading"),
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


def exports(library):
    """Each name's address."""
    table = subprocess.check_output(["nm", "-DP", "--defined-only", library], text=True)
    return {row[0].partition("@")[0]: row[2] for row in map(str.split, table.splitlines())}


def test_exports_the_interface_under_each_of_glibcs_names_and_nothing_else(library):
    glibc = exports(subprocess.check_output(["cc", "-print-file-name=libc.so.6"], text=True)[:-1])
    addresses = {glibc[name] for name in INTERFACE}
    assert set(exports(library)) == {name for name in glibc if glibc[name] in addresses}
