"""The compiler's flags for the harness and for each build of a target. repro.c uses the same."""
from dataclasses import dataclass
from pathlib import Path

from ..target.resolve import Target, language_of

# The harness has no sanitizer and no coverage: both would only slow it down. Its own loops must
# stay loops, since the sanitizers intercept memcpy and the like.
HARNESS_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-g", "-fno-builtin", "-fno-strict-aliasing"]

TARGET_FLAGS = [
    "-g", "-gdwarf-4", "-w", "-fno-optimize-sibling-calls", "-fno-pie",
    "-fno-builtin",  # or a calloc's malloc and memset become a call to itself
    "-fdata-sections", "-fno-common",  # for attach.sh
    # Keep the code as written, faults included.
    "-fno-delete-null-pointer-checks", "-fno-finite-loops",
    # Old C that clang refuses from version 16 on, even under -w.
    "-Wno-implicit-function-declaration", "-Wno-implicit-int", "-Wno-int-conversion",
    "-Wno-incompatible-function-pointer-types",
]

# Allocators compute with addresses, NULL's included, before they test them. Where that does harm,
# a crash or a rule of the model shows it.
TOLERATED = "-fno-sanitize=null,pointer-overflow,object-size,vptr"

# The optimiser would pick a harmless value for a local that is not initialised, and hide the bug.
FOREIGN_FLAGS = ["-O1", "-fno-strict-aliasing", TOLERATED, "-ftrivial-auto-var-init=pattern"]


@dataclass(frozen=True)
class Variant:
    name: str
    sanitizers: str = "address,undefined"
    flags: tuple[str, ...] = ()
    has_threads: bool = False


DEFAULT = Variant("default")
RELEASE = Variant("release", flags=("-DNDEBUG",))
THREADS = Variant("threads", sanitizers="thread", has_threads=True)


def is_cxx(source: Path) -> bool:
    return language_of(source) == "c++"


def source_flags(target: Target, variant: Variant, source: Path, harness: Path) -> list[str]:
    """All but the output. `harness` is fuzz/, or a copy of it."""
    flags = [f"-m{target.bits}", *TARGET_FLAGS, f"-fsanitize={variant.sanitizers}"]
    flags += ["-O2"] if target.is_builtin else FOREIGN_FLAGS
    standard = target.options.standard
    if standard and ("++" in standard) == is_cxx(source):
        flags.append(f"-std={standard}")
    elif is_cxx(source):
        flags.append("-std=gnu++17")
    flags += [*target.flags, *variant.flags, *target.options.compiler_flags]
    flags += [f"-I{harness / 'include'}"] + ([f"-I{harness / 'target/lab'}"] if target.lab else [])
    return flags + ["-x", str(language_of(source)), "-c", str(source)]


def link_flags(target: Target, variant: Variant) -> list[str]:
    flags = [f"-m{target.bits}", "-no-pie", "-pthread", "-lm"]
    if target.library:  # a sanitizer would put its malloc in the library's way
        return flags + ["-Wl,--export-dynamic-symbol=heapproof_*"]
    return flags + [f"-fsanitize={variant.sanitizers}", "-latomic", "-Wl,-T,target.ld"]
