"""Runs the heapproof command as a user would."""
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a build go to one worker, which then makes it once."""
    for item in items:
        group = "installed" if "installed" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@dataclass
class Run:
    status: int
    output: str  # standard output and standard error
    out: Path

    @property
    def summary(self):
        return json.loads((self.out / "summary.json").read_text())

    @property
    def kinds(self):
        return {finding["kind"] for finding in self.summary["findings"]}


@pytest.fixture
def heapproof(tmp_path):
    """heapproof("fuzz", file, "--time", 1) runs in tmp_path, so --out is tmp_path/heapproof-out."""

    def run(*arguments, timeout=300, **settings):
        done = subprocess.run(
            [ROOT / "scripts/heapproof", *map(str, arguments)], cwd=tmp_path, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=timeout, **settings,
        )
        assert "Traceback" not in done.stdout, done.stdout
        return Run(done.returncode, done.stdout, tmp_path / "heapproof-out")

    return run
