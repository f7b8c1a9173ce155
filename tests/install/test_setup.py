"""scripts/setup against stubs for apt, and scripts/setup-provers against a mirror on disk."""
import hashlib
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROVERS = {"frama-c-base", "why3", "z3", "cvc5"}
DEBIAN_12 = {"frama-c-base": "20220511-manganese-3", "libmimalloc2.0": "2", "libavutil57": "5"}
DEBIAN_13 = {"why3": "1.8.0", "libmimalloc3": "3", "libavutil59": "7"}


@pytest.fixture
def setup(run, tmp_path):
    """Runs it where nothing is installed. Returns what apt installs, and whether it unpacks."""
    def run_setup(known, *goals):
        answers = "".join(f"{name}) echo '{name} | {version} | Packages' ;; "
                          for name, version in known.items())
        stubs = {"dpkg-query": "exit 1", "sudo": '"$@"', "apt-get": 'echo "apt-get $*"',
                 "apt-cache": f"case $2 in {answers} esac", "setup-provers": "echo unpacks"}
        for name, text in stubs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
            (tmp_path / name).chmod(0o755)
        text = run(shutil.copy(ROOT / "scripts/setup", tmp_path), *goals,
                   PATH=f"{tmp_path}:{os.defpath}", HEAPPROOF_PROVERS=tmp_path / "provers")
        return set(text.partition("apt-get -qq install")[2].split()), "unpacks" in text

    return run_setup


def test_debian_12_installs_its_provers(setup):
    installed, unpacks = setup(DEBIAN_12, "prove", "bench-malloc")
    assert installed >= PROVERS | set(DEBIAN_12) and not unpacks


def test_debian_13_unpacks_the_provers_and_uses_its_own_names(setup):
    installed, unpacks = setup(DEBIAN_13, "prove", "bench-malloc")
    assert unpacks and not installed & (PROVERS | set(DEBIAN_12))
    assert installed >= {"libmimalloc3", "libavutil59"}


@pytest.mark.parametrize("known", [DEBIAN_12, DEBIAN_13])
def test_fuzzing_and_installing_need_no_prover(setup, known):
    installed, unpacks = setup(known, "fuzz", "install", "deb")
    assert "clang" in installed and not installed & PROVERS and not unpacks


@pytest.fixture
def apt(run, tmp_path):
    """apt(origin) is the configuration of a machine that trusts a mirror without signatures."""
    def configure(origin):
        for suite in ("trixie", "bookworm"):
            index = tmp_path / f"mirror/dists/{suite}/main/binary-amd64/Packages"
            index.parent.mkdir(parents=True)
            index.write_bytes(listed := b"Package: z3\nVersion: 1\nArchitecture: amd64\n")
            (index.parents[2] / "Release").write_text(
                f"Origin: {origin}\nLabel: {origin}\nCodename: {suite}\nComponents: main\n"
                "Date: Sat, 09 Aug 2025 00:00:00 UTC\nSHA256:\n"
                f" {hashlib.sha256(listed).hexdigest()} {len(listed)} main/binary-amd64/Packages\n")
        for folder in ("lists/partial", "apt.conf.d"):
            (tmp_path / "apt" / folder).mkdir(parents=True)
        (tmp_path / "apt/sources.list").write_text(
            f"deb [trusted=yes] file:{tmp_path}/mirror trixie main\n")
        (tmp_path / "apt.conf").write_text(
            f'Dir::Etc "{tmp_path}/apt"; Dir::State "{tmp_path}/apt";\n'
            f'Dir::Cache "{tmp_path}/apt"; APT::Sandbox::User "root";\n'
            'Acquire::AllowInsecureRepositories "true";\n')
        run("apt-get", "update", APT_CONFIG=tmp_path / "apt.conf")
        return tmp_path / "apt.conf"

    return configure


@pytest.mark.parametrize("origin, complaints", [
    ("Debian", ["/mirror bookworm Release' is not signed", "no signed list"]),
    ("Another", ["no Debian mirror"]),
])
def test_provers_come_only_from_debian_and_only_signed(run, apt, tmp_path, origin, complaints):
    text = run(ROOT / "scripts/setup-provers", tmp_path / "provers", status=2, LC_ALL="C",
               APT_CONFIG=apt(origin))
    assert all(complaint in text for complaint in complaints), text
    assert not list(tmp_path.glob("provers*"))


def test_the_provers_replace_no_folder(run, tmp_path):
    assert "is in the way" in run(ROOT / "scripts/setup-provers", tmp_path, status=2)
