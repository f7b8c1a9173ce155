"""make dist, install, uninstall and deb."""
import re
from pathlib import Path

import pytest

from heapproof_cli import VERSION
from heapproof_cli.commands.doctor import ESSENTIAL
from heapproof_cli.tools import PROVERS, TOOLS

ROOT = Path(__file__).resolve().parents[2]


def listing(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def sources(unpack):
    return unpack()


def test_the_tarball_has_all_that_git_has(unpack, run):
    if not (ROOT / ".git").exists():
        pytest.skip("these sources came from the tarball")
    tracked = {name for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]
               if (ROOT / name).exists()}
    packed = listing(unpack())
    assert tracked - packed == set()
    assert not {"build", ".git", "heapproof-out"} & packed


def test_uninstall_leaves_what_was_there(sources, run, tmp_path):
    prefix = tmp_path / "opt/it's #1"
    (prefix / "bin").mkdir(parents=True)
    before = listing(tmp_path)
    places = [f"DESTDIR={tmp_path}", "PREFIX=/opt/it's #1"]
    dropped = sources / "fuzz/run/dropped.c"
    dropped.touch()
    run("make", "install", *places, cwd=sources)
    assert (prefix / "share/heapproof/fuzz/run/dropped.c").exists()
    assert VERSION in run(prefix / "bin/heapproof", "--version")
    assert str(tmp_path) not in (prefix / "lib/pkgconfig/heapproof.pc").read_text()

    dropped.unlink()
    run("make", "install", *places, cwd=sources)
    assert not (prefix / "share/heapproof/fuzz/run/dropped.c").exists()

    (prefix / "include/mine.h").touch()
    run("make", "uninstall", *places, cwd=sources)
    assert listing(tmp_path) - before == {"opt/it's #1/include", "opt/it's #1/include/mine.h"}
    assert before <= listing(tmp_path)
    assert "nothing" in run("make", "uninstall", *places, cwd=sources)


def test_install_spares_a_checkout_in_its_way(sources, run, tmp_path):
    (tmp_path / "share/heapproof/scripts").mkdir(parents=True)
    before = listing(tmp_path)
    assert "another PREFIX" in run("make", "install", f"PREFIX={tmp_path}", cwd=sources, status=2)
    assert listing(tmp_path) == before


def test_install_spares_another_file_of_the_same_name(sources, run, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/heapproof").write_text("mine")
    assert "is in the way" in run("make", "install", f"PREFIX={tmp_path}", cwd=sources, status=2)
    assert listing(tmp_path) == {"bin", "bin/heapproof"}


def test_the_debian_package(sources, run, tmp_path):
    run("make", "deb", cwd=sources)
    package = sources / f"build/heapproof_{VERSION}_amd64.deb"
    depends = set(re.split(r", |\s", run("dpkg-deb", "--field", package, "Depends")))
    always_there = {"", "util-linux"}
    needed = {need.package for needs in ESSENTIAL.values() for need in needs}
    assert needed - always_there - depends == set()
    assert not depends & {TOOLS[name].package for name in PROVERS}
    run("dpkg-deb", "--extract", package, tmp_path)
    assert "all that is needed is there" in run(tmp_path / "usr/bin/heapproof", "doctor")
    assert (tmp_path / "usr/lib/x86_64-linux-gnu/libheapproof.a").is_file()
