import os
import shutil
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.builder.checked import built
from heapproof_cli.harness_tool import ToolRun
from heapproof_cli.paths import ROOT
from heapproof_cli.target.options import Options
from heapproof_cli.target.resolve import resolve

ALLOCATOR = Path(__file__).with_name("allocator.c").read_text()


@pytest.fixture
def allocator(tmp_path):
    """allocator("OVERLAP") writes a source with that bug. Without arguments it is correct."""

    def write(*bugs, name="my_malloc.c"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"#define BUG_{bug}\n" for bug in bugs) + ALLOCATOR)
        return path

    return write


@pytest.fixture
def triaged(tmp_path):
    """What triage makes of one trace. It writes trace.txt to tmp_path."""

    def run(sources, rule, trace, seconds):
        with built(resolve(list(map(str, sources)), Options())) as build:
            [record] = ToolRun(build.variants[0], ["triage", rule, str(tmp_path), str(seconds)],
                               [trace]).records(100)
        return record

    return run


@pytest.fixture
def reproduce(tmp_path):
    """Runs a finding's Makefile, from a copy of its folder in another place."""

    def run(folder, *arguments):
        copy = shutil.copytree(folder, tmp_path / "elsewhere", dirs_exist_ok=True)
        done = subprocess.run(["make", "-C", copy, *arguments], capture_output=True, text=True)
        assert (copy / ".heapproof-build/repro").exists(), done.stderr
        return done

    return run


class Background:
    def __init__(self, folder, arguments):
        self.folder = folder
        command = [ROOT / "scripts/heapproof", "fuzz", "--time", "600", *arguments]
        self.process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE,
                                        stderr=subprocess.STDOUT, text=True,
                                        env=os.environ | {"STARTED_IN": str(folder)})

    def children(self):
        """Its engines and replays, and whatever else works in its folder. Orphans count too."""
        marks = (f"STARTED_IN={self.folder}\0".encode(), b"HEAPPROOF_UNSIMULATED=")
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                inside = (entry / "cwd").readlink().is_relative_to(self.folder)
                environment = (entry / "environ").read_bytes()
                inside |= all(mark in environment for mark in marks)
            except OSError:
                continue
            if inside and int(entry.name) != self.process.pid:
                found.append(int(entry.name))
        return found


@pytest.fixture
def background(tmp_path):
    started = []

    def start(*arguments):
        started.append(Background(tmp_path, arguments))
        return started[-1]

    yield start
    for campaign in started:
        campaign.process.kill()
        campaign.process.wait()
