"""What depends on the processor and its kernel, as far as any machine can test it."""
import re
import resource
import subprocess

import pytest

from heapproof_cli.machine import MACHINES
from heapproof_cli.paths import ROOT
from heapproof_cli.target.machine_code import compared_constants, hidden_atomics

SOURCE = ROOT / "tests/machines/comparisons.c"
# With 32 random bits, the kernel starts mapping up to 2^32 pages lower than it otherwise would.
LOWEST_SHIFT = 1 << 44


@pytest.mark.parametrize("processor", MACHINES)
@pytest.mark.parametrize("is_atomic", [False, True])
def test_constants_and_atomics_are_read_from_a_listing(tmp_path, processor, is_atomic):
    subprocess.run(["clang", f"--target={processor}-linux-gnu", "-O1", *["-DATOMIC"] * is_atomic,
                    "-c", SOURCE, "-o", "0.o"], cwd=tmp_path, check=True)
    code = subprocess.check_output([f"{processor}-linux-gnu-objdump", "-dr", "--no-show-raw-insn",
                                    "0.o"], cwd=tmp_path, text=True)
    machine = MACHINES[processor][64]
    constants = compared_constants(code, machine)
    assert {1234, 300} <= set(constants) and {0x7000, 0x7001} & set(constants)
    assert bool(hidden_atomics(code, machine)) == is_atomic


def lower_the_mappings():
    """The kernel leaves room for the stack's limit above them, so no system setting must change."""
    resource.setrlimit(resource.RLIMIT_STACK, (LOWEST_SHIFT, LOWEST_SHIFT))


def test_threads_run_where_32_random_bits_may_put_the_mappings(heapproof, tmp_path):
    if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
        pytest.skip("the stack's limit cannot be raised")
    maps = subprocess.check_output(["cat", "/proc/self/maps"], preexec_fn=lower_the_mappings)
    assert int(re.search(rb"^(\w+)-.*libc", maps, re.M)[1], 16) < (1 << 47) - LOWEST_SHIFT
    run = heapproof("build", ROOT / "examples/lock-free/slots.c", "--threads", 2, "--engine",
                    "libfuzzer")

    def fuzz(program, runs):  # the memory limit would start a thread with that large a stack
        return subprocess.run([run.out / program, "-rss_limit_mb=0", "-seed=1", f"-runs={runs}"],
                              cwd=tmp_path, preexec_fn=lower_the_mappings, capture_output=True,
                              text=True, timeout=200)

    assert fuzz("slots-libfuzzer", 200).returncode == 0
    assert re.search("^(overlap|corrupted): ", fuzz("slots-threads-libfuzzer", -1).stderr, re.M)
