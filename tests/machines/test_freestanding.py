"""allocator/, but for the drop-in, builds for other machines with nothing but a compiler."""
import subprocess

import pytest

from heapproof_cli.paths import ALLOCATOR

SOURCES = sorted(path for path in ALLOCATOR.glob("*/*.c") if path.parent.name != "dropin")
FLAGS = ["-std=c11", "-ffreestanding", "-nostdlibinc", "-fPIC", "-fno-stack-protector",
         "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", f"-I{ALLOCATOR / 'include'}"]
LIBC = {"memcpy", "memset"}
WASM_TABLE = "__indirect_function_table"  # the linker makes it; only a newer clang names it
ARM = ["-meabi", "gnu"]  # or clang would call those two __aeabi_memcpy and __aeabi_memclr

# The compiler's target and flags, and what its own runtime or linker supplies. docs/machines.md
# says the same.
MACHINES = {
    "Mach-O x86-64": ("x86_64-apple-macos11", ["-O2"], ""),
    "Mach-O arm64": ("arm64-apple-macos11", ["-O2"], ""),
    "Cortex-M0": ("thumbv6m-none-eabi", ["-Os", *ARM], "__aeabi_uidiv __aeabi_uidivmod "
                  "__aeabi_lmul __clzsi2"),
    "Cortex-M4": ("thumbv7em-none-eabi", ["-Os", *ARM], ""),
    "RV32IMAC": ("riscv32-unknown-elf", ["-Os", "-march=rv32imac"], ""),
    "RV64IMAC": ("riscv64-unknown-elf", ["-O2", "-march=rv64imac"], ""),
    # For any other wasm32 system, clang 14 ignores -fPIC.
    "wasm32": ("wasm32-unknown-emscripten", ["-O2"], "__stack_pointer __table_base"),
}


@pytest.mark.parametrize("machine", MACHINES)
def test_it_needs_no_libc_and_has_no_state_of_its_own(tmp_path, machine):
    target, flags, runtime = MACHINES[machine]
    objects = [tmp_path / f"{source.parent.name}-{source.stem}.o" for source in SOURCES]
    for source, output in zip(SOURCES, objects):
        subprocess.run(["clang", f"--target={target}", *FLAGS, *flags, "-c", source, "-o", output],
                       check=True)
    listing = subprocess.check_output(["llvm-nm", "--portability", *objects], text=True)
    prefix = "_" if "apple" in target else ""
    symbols = [(words[0].removeprefix(prefix), words[1])
               for words in map(str.split, listing.splitlines())
               if len(words) > 1 and not words[-1].endswith(":")]
    defined = {name for name, kind in symbols if kind == "T"}
    assert {"hp_malloc", "hp_arena_malloc", "hp_buddy_malloc", "hp_aligned_malloc"} <= defined
    needed = {name for name, kind in symbols if kind == "U"} - defined - LIBC
    assert needed - {WASM_TABLE} == set(runtime.split())
    assert [name for name, kind in symbols if kind in "bBdDC"] == []
