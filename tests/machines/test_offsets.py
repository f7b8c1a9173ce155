"""The corpus puts every block at the same offset, whatever the word size and byte order."""
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TRACES = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("corpus/**/*.*")
                if path.suffix != ".md")
SOURCES = ["tests/machines/offsets.c", "tests/family/programs/members.c",
           *ROOT.glob("fuzz/trace/*.c"),
           *(path for path in ROOT.glob("allocator/*/*.c") if path.parent.name != "dropin")]
MEMBERS = ["reference", "first-fit", "best-fit", "worst-fit", "arena", "buddy", "aligned"]

# The compiler's target, what runs its programs, and what the program must find itself to be.
# clang builds them all, since Debian's cross gcc cannot be installed beside g++-multilib.
MACHINES = {
    "x86-64": ("x86_64-linux-gnu", [], "64-bit little-endian"),
    "i386": ("i386-linux-gnu", [], "32-bit little-endian"),
    "ppc": ("powerpc-linux-gnu", ["qemu-ppc"], "32-bit big-endian"),
    "ppc64": ("powerpc64-linux-gnu", ["qemu-ppc64"], "64-bit big-endian"),
}


def run(*command):
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True,
                          timeout=600).stdout


def offsets_on(machine, folder):
    """For each member and trace, the answers to its calls."""
    target, emulator, nature = MACHINES[machine]
    program = folder / machine
    # Left to itself, clang would link 32-bit ppc with g++-multilib's files in /usr/lib32.
    cross = [f"-B/usr/{target}/lib", f"-L/usr/{target}/lib"] if emulator else []
    run("clang", f"--target={target}", *cross, "-static", "-O1", "-D_GNU_SOURCE", "-Ifuzz",
        "-Iallocator/include", *SOURCES, "-o", program)
    found, *replays = run(*emulator, program, *TRACES).split("\n# ")
    assert found == nature
    return {tuple(lines[0].split(" ", 1)): lines[1:] for lines in map(str.splitlines, replays)}


def test_the_corpus_replays_with_the_same_offsets(tmp_path):
    expected = offsets_on("x86-64", tmp_path)
    assert set(expected) == {(member, trace) for member in MEMBERS for trace in TRACES}
    recorded = [expected[member, "corpus/recorded/sqlite3.txt"] for member in MEMBERS]
    assert len(set(map(tuple, recorded))) == len(MEMBERS), "each design places blocks its own way"
    assert all(len(answers) > 10_000 and "NULL" not in answers for answers in recorded)

    for machine in ["i386", "ppc", "ppc64"]:
        found = offsets_on(machine, tmp_path)
        assert found.keys() == expected.keys()
        for (member, trace), answers in expected.items():
            for number, pair in enumerate(zip(answers, found[member, trace], strict=True), 1):
                if pair[0] != pair[1]:
                    pytest.fail(f"{member} on {trace}: answer {number} is {pair[0]} on x86-64, "
                                f"but {pair[1]} on {machine}")
