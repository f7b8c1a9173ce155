"""The command that makes all the Rust of a target into one object."""
import re
from pathlib import Path

from ...machine import machine
from ...target.rust import RustCode
from ...tools import require

RUST_FILES = Path(__file__).parent
EDITION = "2021"  # of a file that belongs to no package
SCRIPTS = ("build.sh", "rustc.sh", "support.rs", "contended.rs")
# Rust's own runtime. Its panic handler yields to the one in support.rs, which comes first.
RUST_LIBRARIES = ("support.o", "libheapproof_std.a", "-ldl", "-Wl,-z,muldefs")


def coverage_flags(*kinds: str) -> tuple[str, ...]:
    return ("-Cpasses=sancov-module",
            *(f"-Cllvm-args=-sanitizer-coverage-{kind}" for kind in ("level=3", *kinds)))


# rustc's LLVM is seldom clang's, so llvm-cov could not read its profiles. The tool marks blocks.
RUST_COVERAGE = {
    "tool": coverage_flags("inline-bool-flag", "pc-table", "prune-blocks=0"),
    "libfuzzer": coverage_flags("inline-8bit-counters", "pc-table"),
    "afl": coverage_flags("trace-pc-guard"),
}


def crate_name(file: Path, taken: set[str]) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", file.stem, flags=re.ASCII)
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def rust_arguments(code: RustCode, bits: int, flags: list[str]) -> list[str]:
    """For build.sh."""
    words = [machine(bits).rust_target, machine(bits).emulation, " ".join(flags)]
    for package in code.packages:
        words += ["cargo", str(package.folder), str(package.workspace), package.built]
    taken = {"std", "core", "alloc", "test", *(package.crate for package in code.packages)}
    for file in code.files:
        words += ["rustc", crate_name(file, taken), EDITION, str(file)]
    return words


def rust_tools(code: RustCode) -> list[str]:
    """As settings for build.sh."""
    names = ["rustc", "cargo"] if code.packages else ["rustc"]
    return [f"{name.upper()}={require(name)}" for name in names]


def uses_system_allocator(folder: Path) -> bool:
    """Whether build.sh, in that folder, found no global allocator."""
    return (folder / "crates/libheapproof_system.rlib").exists()
