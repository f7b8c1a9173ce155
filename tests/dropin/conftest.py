"""The drop-in, built by the Makefile's own rule, and the programs that run on it."""
import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CC = ["cc", "-O1", "-w", "-fno-builtin", "-D_GNU_SOURCE", "-pthread", f"-I{ROOT / 'fuzz'}"]


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """A copy, as LD_PRELOAD cannot name a checkout whose path has a space."""
    goal = "build/libheapproof-malloc.so"
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # pytest's workers would build it at the same time
        subprocess.run(["make", "-s", goal], cwd=ROOT, check=True)
        return Path(shutil.copy(ROOT / goal, tmp_path_factory.mktemp("dropin")))


@pytest.fixture(scope="session")
def scenario(library):
    """scenario("memory", "trims", 100) runs that scenario of programs/memory.c on the drop-in."""
    folder = library.parent
    libraries = [("early", "early"), ("late", "early"), ("first", "first", "-Wl,-z,initfirst")]
    for name, source, *flags in libraries:
        command = [*CC, "-shared", "-fPIC", *flags, HERE / f"programs/{source}.c"]
        subprocess.run([*command, "-o", folder / f"lib{name}.so"], check=True)

    def run(program, *arguments):
        if not (folder / program).exists():
            command = [*CC, HERE / f"programs/{program}.c", "-L.", "-Wl,--as-needed", "-learly"]
            command += ["-lfirst", "-Wl,-rpath,$ORIGIN", "-o", program]
            subprocess.run(command, cwd=folder, check=True)
        return subprocess.run(
            [folder / program, *map(str, arguments)], cwd=folder, text=True, capture_output=True,
            env=os.environ | {"LD_PRELOAD": str(library)}, timeout=200,
        )

    return run
