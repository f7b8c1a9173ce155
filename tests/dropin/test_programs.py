"""Real programs give the same output on the drop-in as on glibc."""
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

INPUTS = shlex.quote(str(Path(__file__).resolve().parent / "workloads"))
GIT = """
git init -q -b main . && git config user.name Test && git config user.email test@example.org
for n in 1 2 3 4; do
    for file in a b c; do seq $n 2 30000 | sed "s/^/$file/" >$file; done
    git add . && git commit -qm "version $n"
done
git -c pack.threads=4 gc -q && git fsck && git log -p --stat && git blame a && git grep -c 77
"""
SCRIPTS = {
    "sqlite3": f"sqlite3 -init /dev/null orders.db <{INPUTS}/orders.sql",
    "python3": f"PYTHONMALLOC=malloc {shlex.quote(sys.executable)} {INPUTS}/records.py --threads",
    "git": GIT,
    "sort": "seq 400000 | rev >lines && sort --parallel=4 -S 50M lines",
    "g++": f"g++ -S -o - {INPUTS}/containers.cpp",
    "a tight limit": "ulimit -v 9000 && seq 5000 | tac",
    "the old address layout": "ulimit -s unlimited 2>/dev/null; seq 50000 | tac",
}
SETTLED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_AUTHOR_DATE": "2020-01-01T00:00Z",
    "GIT_COMMITTER_DATE": "2020-01-01T00:00Z",
    "LC_ALL": "C",
}


def output(script, folder, preload):
    folder.mkdir()
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, capture_output=True, timeout=200,
        env={"PATH": os.environ["PATH"], "LD_PRELOAD": str(preload), **SETTLED},
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


@pytest.mark.parametrize("name", SCRIPTS)
def test_same_output(library, tmp_path, name):
    expected = output(SCRIPTS[name], tmp_path / "glibc", "")
    assert expected and output(SCRIPTS[name], tmp_path / "dropin", library) == expected


def test_libc_calls_reach_the_drop_in(library):
    environment = os.environ | {"LD_PRELOAD": str(library), "LD_DEBUG": "bindings"}
    log = subprocess.run(["sort", os.devnull], env=environment, text=True, capture_output=True)
    bindings = [line for line in log.stderr.splitlines() if "symbol `malloc'" in line]
    assert bindings and all(f"to {library}" in line for line in bindings)


def test_the_manuals_example(library):
    manual = (Path(__file__).resolve().parents[2] / "docs/dropin.md").read_text()
    (line,) = [line for line in manual.splitlines() if line.startswith("    LD_PRELOAD=")]
    command = line.replace("$PWD/build/", "$PWD/")
    done = subprocess.run(command, shell=True, cwd=library.parent, capture_output=True)
    assert (done.stdout, done.stderr) == (b"42\n", b"")
