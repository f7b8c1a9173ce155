"""Every member of the family is safe to share through the lock hooks, and races without them."""
import os
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.paths import ALLOCATOR
from heapproof_cli.target.builtins import BUILTINS

PROGRAMS = Path(__file__).with_name("programs")
RACE = 66
each_member = pytest.mark.parametrize("member", [name for name in BUILTINS if name != "dropin"])


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    program = tmp_path_factory.mktemp("threads") / "share"
    sources = [path for path in ALLOCATOR.glob("*/*.c") if path.parent.name != "dropin"]
    subprocess.run(["clang", "-fsanitize=thread", f"-I{ALLOCATOR / 'include'}", *sources,
                    PROGRAMS / "share.c", PROGRAMS / "members.c", "-o", program], check=True)
    environment = os.environ | {"TSAN_OPTIONS": f"halt_on_error=1 exitcode={RACE} symbolize=0"}
    return lambda *arguments: subprocess.run([program, *arguments], env=environment, text=True,
                                             capture_output=True, timeout=300)


@each_member
def test_with_the_lock_there_is_no_race(share, member):
    run = share(member, "locked")
    assert (run.returncode, run.stderr) == (0, "")


@each_member
def test_without_it_there_is_one(share, member):
    run = share(member, "unlocked")
    assert run.returncode == RACE and "data race" in run.stderr, run.stderr
