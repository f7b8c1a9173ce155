"""The commands that make a target's sources into a program. Campaigns, timing, OSS-Fuzz and the
Makefile of a reproducer all run these, and differ only in what they put into the Recipe."""
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from ..machine import machine
from ..paths import ATTACH, COMPILE_FOR_THREADS, FUZZ
from ..target.compilers import driver_of, is_clang, takes
from ..target.target import Target
from ..toolchain import run_path_flags
from ..tools import clang_major, require
from .rust import RUST_FILES, RUST_LIBRARIES, coverage_flags, rust_arguments

TARGET_FLAGS = [
    "-g", "-gdwarf-4", "-w", "-fno-pie",
    "-fdata-sections", "-fno-common",  # for attach.sh
    # Old C that clang refuses from version 16, 19 or 22 on, even under -w.
    "-Wno-implicit-function-declaration", "-Wno-implicit-int", "-Wno-int-conversion",
    "-Wno-incompatible-pointer-types", "-Wno-return-type",
    "-Wno-narrowing",  # g++ only warns of it
]
# They keep the code as written, faults included.
LITERAL_FLAGS = ["-fno-delete-null-pointer-checks", "-fno-finite-loops"]
# With builtins, a calloc's malloc and memset would become a call to itself.
CHECKED_FLAGS = ["-fno-builtin", "-fno-optimize-sibling-calls"]
# Allocators compute with addresses, NULL's included, before they test them. Where that does harm,
# a crash or a rule of the model shows it.
TOLERATED = "-fno-sanitize=null,pointer-overflow,object-size,vptr"
# The optimiser would pick a harmless value for a local that is not initialised, and hide the bug.
FOREIGN_CHECKS = [TOLERATED, "-ftrivial-auto-var-init=pattern"]
# From clang 16 on, UBSan checks no index into a struct's last array unless it is told to.
LAST_ARRAYS = "-fstrict-flex-arrays=1"
# The driver of clang 14 refuses this one.
ZERO_LOCALS = ("-Xclang", "-ftrivial-auto-var-init=zero")


@dataclass(frozen=True)
class Variant:
    name: str
    sanitizers: str | None = "address,undefined"  # None leaves them and -O to the recipe's flags
    flags: tuple[str, ...] = ()
    has_threads: bool = False
    is_checked: bool = True
    compiler: str = ""  # the user's, which then gets no flag of ours that changes the meaning
    is_measured: bool = False  # for its costs

    @property
    def counts_blocks(self) -> bool:
        """Its code must then be the same in every program."""
        return self.has_threads or self.is_measured


DEFAULT = Variant("default")
RELEASE = Variant("release", flags=("-DNDEBUG", *ZERO_LOCALS))
ZEROED = Variant("zeroed", flags=ZERO_LOCALS)
OWN = Variant("own", sanitizers=None)
# Steps are blocks of optimised code, so that an assertion or a small helper adds none.
MEASURED = Variant("measured", sanitizers=None, is_measured=True, flags=(
    "-O2", "-DNDEBUG", "-DHEAPPROOF_UNCHECKED", "-fsanitize-coverage=trace-pc",
    "-fsanitize-coverage=bb,no-prune,trace-stores"))
# The harness stands in for ThreadSanitizer's runtime: see fuzz/system/apart/thread_hooks.c.
THREADS = Variant("threads", sanitizers="thread", has_threads=True, flags=(
    "-fsanitize-coverage=trace-pc", "-mllvm", "-tsan-distinguish-volatile",
    "-mllvm", "-tsan-instrument-func-entry-exit=0"))

Compiler = Callable[[bool], list[str]]  # gives the command for C++, or else for C


def clang(is_cxx: bool) -> list[str]:
    return [require("clang++" if is_cxx else "clang")]


def taken_by(compiler: str, flags: list[str]) -> list[str]:
    """gcc, clang and cross compilers each have flags of their own."""
    if not is_clang(compiler):
        flags = [flag for before, flag in pairwise(["", *flags])
                 if "-mllvm" not in (before, flag) and flag != "-Xclang"]
    return [flag for before, flag in pairwise(["", *flags]) if before == "-Xclang"
            or not re.match(r"-[fO]|-m(?!llvm)", flag) or takes(compiler, flag)]


@dataclass(frozen=True)
class Recipe:
    """All its commands run in one folder."""

    target: Target
    variant: Variant
    part: str = "tool"  # of the harness: a key of harness.PARTS
    compiler: Compiler = clang
    linker: Compiler = clang
    compile_flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    instrumenting_rust: tuple[str, ...] = ()
    harness: Path = FUZZ  # or a copy of it
    simulated: Path | None = None  # in place of attach.sh's own list
    is_users: bool = False  # the user chose the compiler, whose flags may name any file

    @property
    def objects(self) -> list[str]:
        return [f"{index}.o" for index in range(len(self.target.units))]

    @property
    def parts(self) -> list[str]:
        """Of the harness, less the marks."""
        needs = {"c++": self.target.has_cxx, "threads": self.variant.has_threads}
        return [self.part, *(part for part, is_needed in needs.items() if is_needed)]

    def in_harness(self, path: Path) -> Path:
        return self.harness / path.relative_to(FUZZ)

    @property
    def own_compiler(self) -> str:
        """The user's, if it takes the place of `compiler`."""
        return "" if self.is_users else self.variant.compiler or self.target.compiler

    def checking_flags(self) -> list[str]:
        target, variant = self.target, self.variant
        flags = [*LITERAL_FLAGS, *(CHECKED_FLAGS if variant.is_checked else [])]
        if variant.sanitizers:
            flags += [f"-fsanitize={variant.sanitizers}", "-O2" if target.is_builtin else "-O1"]
            flags += [LAST_ARRAYS] if clang_major() >= 16 else []
        if not target.is_builtin:
            flags += ["-fno-strict-aliasing", *(FOREIGN_CHECKS if variant.is_checked else [])]
        return flags

    def users_flags(self, flags: Iterable[str]) -> list[str]:
        left_out = [*([] if self.variant.compiler else ["-O"]),
                    *([] if self.variant.sanitizers else ["-fsanitize="])]
        kept = [flag for flag in flags if not flag.startswith(tuple(left_out))]
        return kept if self.own_compiler else taken_by(require("clang"), kept)

    def source_flags(self, source: Path) -> list[str]:
        target, variant = self.target, self.variant
        flags = [f"-m{target.bits}", *TARGET_FLAGS]
        flags += [] if variant.compiler else self.checking_flags()
        standard, is_cxx = target.options.standard, target.language(source) == "c++"
        flags += ["-std=gnu++17"] if is_cxx else []
        flags += self.users_flags(target.file_flags.get(source, ()))
        flags += [f"-std={standard}"] if standard and ("++" in standard) == is_cxx else []
        flags += [*target.flags, *variant.flags, *self.users_flags(target.options.compiler_flags)]
        return flags + [f"-I{self.in_harness(folder)}" for folder in target.harness_headers]

    def rust_flags(self) -> list[str]:
        variant = self.variant
        is_debug = variant.is_checked and not variant.is_measured
        asserts = is_debug and "-DNDEBUG" not in self.target.options.compiler_flags
        flags = ["-Cdebuginfo=1", f"-Copt-level={1 if is_debug else 2}"]
        flags += [f"-C{check}={'yes' if asserts else 'no'}"
                  for check in ("debug-assertions", "overflow-checks")]
        if variant.sanitizers:  # Rust has no UBSan
            flags.append(f"-Zsanitizer={variant.sanitizers.removesuffix(',undefined')}")
        flags += coverage_flags("trace-pc") if variant.counts_blocks else ()
        return [*flags, *self.instrumenting_rust]

    def compile(self, index: int) -> list[str]:
        target, source, output = self.target, self.target.units[index], self.objects[index]
        if target.rust and index == len(target.sources):
            script = (self.harness / "rust" if self.harness != FUZZ else RUST_FILES) / "build.sh"
            return ["sh", str(script), output,
                    *rust_arguments(target.rust, target.bits, self.rust_flags())]
        language = target.language(source)
        if language is None:
            return ["ld", "-r", "-d", "--whole-archive", str(source), "-o", output,
                    "-m", machine(target.bits).emulation]
        flags = [*self.compile_flags, *self.source_flags(source)]
        if own := self.own_compiler:
            command = [driver_of(own, language == "c++"), *taken_by(own, flags)]
        else:
            command = [*self.compiler(language == "c++"), *flags]
        if self.variant.has_threads:
            wrapper = str(self.in_harness(COMPILE_FOR_THREADS))
            return ["sh", wrapper, language, str(source), output, *command]
        return [*command, "-x", language, "-c", str(source), "-o", output]

    def attach(self) -> list[str]:
        setting = ["env", f"SIMULATED={self.simulated}"] if self.simulated else []
        return [*setting, "sh", str(self.in_harness(ATTACH)), *self.objects]

    def link(self, own: Iterable[Path], marks: Iterable[Path], program: Path) -> list[str]:
        """`own` are the objects of the harness and the binding. The marks go around the target."""
        target, (before, after) = self.target, marks
        # Rust's library has thread-local objects, which a new thread or input must find fresh.
        marked = [*self.objects, *(RUST_LIBRARIES if target.rust else [])]
        command = [*self.linker(target.has_cxx), *map(str, [*own, before, *marked, after])]
        command += target.options.link_flags
        if any(source.suffix == ".a" for source in target.sources):
            command.append("-Wl,-z,muldefs")  # it may also hold the object of a source
        command += [*self.link_flags, f"-m{target.bits}", "-no-pie", "-pthread", "-lm"]
        command += [] if self.is_users else run_path_flags()
        if target.library:  # a sanitizer would put its malloc in the library's way
            command.append("-Wl,--export-dynamic-symbol=heapproof_*")
        else:
            sanitizers = None if self.variant.has_threads else self.variant.sanitizers
            command += [f"-fsanitize={sanitizers}"] if sanitizers else []
            command += ["-l:libatomic.a", "-Wl,-T,target.ld"]  # it may run where no libatomic is
        return [*command, "-o", str(program)]
