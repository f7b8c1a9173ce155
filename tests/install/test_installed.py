"""What `make install` leaves, used as docs/install.md says. The fixture is in conftest.py."""
import json
import re
import shlex

import pytest

from heapproof_cli import VERSION
from heapproof_cli.main import COMMANDS

BUGGY = "examples/buggy/my_malloc.c"
PROGRAM = """
#include <heapproof/heap.h>
static hp_heap heap;
static char memory[4096];
int main(void) { return !(hp_init_buffer(&heap, memory, sizeof memory) && hp_malloc(&heap, 9)); }
"""


def test_version_and_doctor(installed):
    assert installed.run("heapproof", "--version") == f"heapproof {VERSION}\n"
    assert "all that is needed is there" in installed.run("heapproof", "doctor")


def test_a_bug_is_found_reproduced_and_replayed(installed):
    work = installed.folder("my campaign")
    source = installed.share / BUGGY
    # The second run writes over what the first has copied from the read-only prefix.
    for engine in ("afl", "libfuzzer"):
        installed.run("heapproof", "fuzz", source, "--engine", engine, "--first", "--time", 200,
                      "--seed", 1, "--out", "my results", cwd=work, status=1)
    finding = json.loads((work / "my results/summary.json").read_text())["findings"][0]
    assert (work / "my results/report.html").is_file()
    folder = work / "my results" / finding["folder"]
    assert finding["kind"] in installed.run("make", "-C", folder, status=2)
    assert finding["kind"] in installed.run("heapproof", "replay", folder / "trace.txt", source,
                                            cwd=work, status=1)


def test_record_and_compare(installed):
    work = installed.folder("my traces")
    installed.run("heapproof", "record", "-o", "my trace.txt", "--", "ls", "/usr", cwd=work)
    assert " = malloc " in (work / "my trace.txt").read_text()
    table = installed.run("heapproof", "compare", "my trace.txt", "reference", "--out", "my table",
                          cwd=work)
    assert "reference" in table and list((work / "my table").glob("*.html"))


def test_the_drop_in_loads(installed):
    maps = installed.run("cat", "/proc/self/maps", LD_PRELOAD="libheapproof-malloc.so",
                         LD_LIBRARY_PATH=installed.prefix / "lib")
    assert f"{installed.prefix}/lib/libheapproof-malloc.so" in maps


def test_the_manual_finds_the_examples(installed):
    assert (installed.prefix / "share/doc/heapproof" / BUGGY).is_file()


def test_the_library_links_through_pkg_config(installed, run, tmp_path):
    def ask(*question):
        return run("pkg-config", *question, "heapproof",
                   PKG_CONFIG_PATH=installed.prefix / "lib/pkgconfig")

    assert ask("--modversion") == f"{VERSION}\n"
    (tmp_path / "main.c").write_text(PROGRAM)
    run("gcc", "main.c", *shlex.split(ask("--cflags", "--libs")), cwd=tmp_path)
    run(tmp_path / "a.out")


def test_the_man_page_has_every_option(installed):
    page = installed.run("man", "--warnings", "heapproof", MANPATH=installed.prefix / "share/man",
                         MANWIDTH=100, LC_ALL="C")
    assert "warning" not in page.partition("NAME")[0]
    for command in COMMANDS:
        section = page.partition(f"HEAPPROOF {command.upper()}\n")[2].partition("\nHEAPPROOF")[0]
        options = re.findall(r"^  (-[\w-]+)", installed.run("heapproof", command, "-h"), re.M)[1:]
        assert options or command == "doctor"
        assert section and all(option in section for option in options), section


@pytest.mark.parametrize("line, offered", [
    ("heapproof do", ["doctor"]),
    ("heapproof fuzz --eng", ["--engine"]),
    ("heapproof fuzz --engine ", ["afl", "libfuzzer"]),
    ("heapproof fuzz --first he", ["heap.c"]),
])
def test_bash_completes(installed, line, offered):
    work = installed.folder(line)
    (work / "heap.c").touch()
    script = """. "$0"; COMP_LINE=$1 COMP_POINT=${#1} COMP_TYPE=9; compopt() { :; }
        $(complete -p heapproof | sed 's/.*-F //'); echo "${COMPREPLY[@]}" """
    file = installed.prefix / "share/bash-completion/completions/heapproof"
    assert sorted(installed.run("bash", "-c", script, file, line, cwd=work).split()) == offered
