"""What a 4 KiB heap costs on a Cortex-M4. docs/measurements.md has the figures."""
import subprocess

import pytest

from heapproof_cli.paths import ALLOCATOR

CLANG = ["clang", "-std=c11", "-Os", "-ffreestanding", "-DHP_MAX_HEAP=4096", "-Wall", "-Wextra",
         "-Wconversion", "-Werror", f"-I{ALLOCATOR / 'include'}"]
CORTEX_M4 = "--target=thumbv7em-none-eabi"


def test_init_malloc_and_free_stay_small(tmp_path):
    subprocess.run([*CLANG, CORTEX_M4, "-ffunction-sections", "-c", *ALLOCATOR.glob("heap/*.c")],
                   cwd=tmp_path, check=True)
    subprocess.run(["ld.lld", "--gc-sections", "-e", "hp_init_buffer", "-u", "hp_malloc",
                    "-u", "hp_free", *tmp_path.glob("*.o"), "-o", "firmware"],
                   cwd=tmp_path, check=True)
    table = subprocess.check_output(["llvm-size", tmp_path / "firmware"], text=True)
    version = subprocess.check_output(["clang", "-dumpversion"], text=True)
    most = 1000 if version.startswith("14.") else 1100  # later versions make larger code of it
    assert 500 < int(table.splitlines()[1].split()[3]) <= most


@pytest.mark.parametrize("machine", [CORTEX_M4, "-m64"])
def test_the_control_struct_has_at_most_192_bytes(machine):
    subprocess.run([*CLANG, machine, "-fsyntax-only", "-xc", "-"], check=True, text=True,
                   input='#include <heapproof/heap.h>\n_Static_assert(sizeof(hp_heap) <= 192, "");')
