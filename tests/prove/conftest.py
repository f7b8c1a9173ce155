import json
import shutil
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.paths import ROOT
from heapproof_cli.prove.proof import open_proof
from heapproof_cli.prove.runner import Configuration


class Project:
    """A copy of tiny/ to edit and prove. Its folder's name would break careless quoting."""

    code = "allocator/tiny/tiny.c"
    unit = "proofs/unit.c"
    plan = "proofs/plan.toml"

    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "my $copy, 'quoted'"
        shutil.copytree(Path(__file__).parent / "tiny", self.root)

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new, 1))

    def append(self, name, text):
        with open(self.root / name, "a") as file:
            file.write(f"\n{text}\n")

    def command(self, *options):
        return [ROOT / "scripts/heapproof", "prove", "--source", self.root, "--steps", "200000",
                *options]

    def prove(self, *options):
        return subprocess.run(self.command(*options), cwd=self.folder, capture_output=True,
                              text=True, timeout=300)

    def summary(self):
        return json.loads((self.folder / "heapproof-out/proofs.json").read_text())

    def open(self, **configuration):
        return open_proof(ROOT, self.root, Configuration(**configuration))

    def problems(self):
        with self.open() as proof:
            return "\n".join(proof.problems())


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """All tests share it, so a stale entry that let a goal pass would fail one of them."""
    return tmp_path_factory.mktemp("a cache")


@pytest.fixture
def tiny(tmp_path, shared_cache, monkeypatch):
    monkeypatch.setenv("HEAPPROOF_CACHE", str(shared_cache))
    return Project(tmp_path)


@pytest.fixture
def prove(tmp_path, shared_cache, monkeypatch):
    monkeypatch.setenv("HEAPPROOF_CACHE", str(shared_cache))
    monkeypatch.chdir(tmp_path)

    def run(*words):
        result = subprocess.run([ROOT / "scripts/heapproof", "prove", "--steps", "100000", *words],
                                capture_output=True, text=True, timeout=600)
        report = tmp_path / "heapproof-out/proofs.json"
        result.summary = json.loads(report.read_text()) if report.exists() else None
        return result

    return run
