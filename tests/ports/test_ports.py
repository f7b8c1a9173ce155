"""The ports, with Debian's arm-none-eabi toolchain on an emulated Cortex-M4, and in campaigns."""
import subprocess
from pathlib import Path

import pytest

from heapproof_cli.paths import ALLOCATOR, ROOT

HERE = Path(__file__).parent
HEAP = sorted(ALLOCATOR.glob("heap/*.c"))
INCLUDE = f"-I{ALLOCATOR / 'include'}"
GCC = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-std=c11", "-Os", "-Wall", "-Wextra",
       "-Wconversion", "-Werror", INCLUDE]
NEWLIB = ["--specs=rdimon.specs", "-Wl,--section-start=.vectors=0"]
PICOLIBC = ["--specs=picolibc.specs", "--oslib=semihost", "--crt0=semihost",
            "-Wl,--defsym=__flash=0,--defsym=__flash_size=0x100000",
            "-Wl,--defsym=__ram=0x20000000,--defsym=__ram_size=0x100000"]
COUNTED_LOCK = [f"-Wl,--wrap=__retarget_lock_{verb}_recursive" for verb in ("acquire", "release")]
PROGRAMS = {
    "newlib": ["libc_program.c", "newlib.c", *NEWLIB],
    "newlib-nano": ["libc_program.c", "newlib.c", "--specs=nano.specs", *NEWLIB],
    "picolibc": ["libc_program.c", "picolibc.c", *PICOLIBC, *COUNTED_LOCK],
    "freertos": ["freertos_program.c", "freertos.c", *PICOLIBC, "-DHP_FREERTOS_REGIONS",
                 f"-I{HERE / 'freertos'}"],
}


@pytest.fixture(scope="module")
def arm_heap(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    subprocess.run([*GCC, "-c", *HEAP], cwd=folder, check=True)
    return sorted(folder.glob("*.o"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_runs_on_a_cortex_m4(name, arm_heap, tmp_path):
    program, port, *flags = PROGRAMS[name]
    subprocess.run([*GCC, "-fno-builtin", *flags, HERE / program, ROOT / "ports" / port, *arm_heap,
                    "-o", tmp_path / "firmware"], check=True)
    run = subprocess.run(["qemu-system-arm", "-M", "mps2-an386", "-nographic", "-nic", "none",
                          "-semihosting", "-kernel", tmp_path / "firmware"], timeout=120, text=True,
                         stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert run.returncode == 0 and "passed" in run.stdout, run.stdout


@pytest.fixture(scope="module")
def checked_heap(tmp_path_factory):
    """Compiled once, where each build of each campaign would take seconds for it."""
    folder = tmp_path_factory.mktemp("checked")
    subprocess.run(["clang", "-O1", "-g", "-fsanitize=address,undefined", "-fno-pie", INCLUDE,
                    "-fno-sanitize=null,pointer-overflow,object-size", "-DHP_ALIGN=16", "-c",
                    *HEAP], cwd=folder, check=True)
    return sorted(folder.glob("*.o"))


@pytest.mark.parametrize("sources", [
    [HERE / "newlib_adapter.c", ROOT / "ports/newlib.c"],
    [ROOT / "ports/picolibc.c"],
    [HERE / "freertos_adapter.c", ROOT / "ports/freertos.c", f"-I{HERE / 'freertos'}"],
], ids=["newlib", "picolibc", "freertos"])
def test_a_campaign_finds_nothing(heapproof, checked_heap, sources):
    run = heapproof("fuzz", *sources, *checked_heap, INCLUDE, f"-I{HERE / 'host'}",
                    "-DHP_ALIGN=16", "--time", 1, "--jobs", 1)
    assert run.status == 0, run.output
