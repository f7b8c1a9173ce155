"""OSS-Fuzz's build contract: the environment chooses the compilers, sanitizer and engine."""
import os
import shlex
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator

from ..errors import CannotRun
from ..target.target import Target
from ..tools import require
from .harness import Harness
from .programs import Built, Programs, compile_all, link_all
from .recipe import DEFAULT, TOLERATED, Recipe, Variant
from .rust import RUST_COVERAGE
from .workspace import workspace

ENGINE_VARIABLE = "LIB_FUZZING_ENGINE"
# They would need the harness instrumented too, or report the engine's own counters.
UNFIT_SANITIZERS = {"memory", "thread", "hwaddress", "dataflow"}
TARGET_OVERRIDES = (
    # A replay must agree on what is a fault, and the harness decides which faults end a run.
    TOLERATED, "-fno-sanitize=unsigned-integer-overflow", "-fsanitize-recover=undefined",
    "-fno-lto",  # for attach.sh
)
LINK_FLAGS = (
    "-ldl", "-lrt",  # glibc before 2.34 is in pieces
    # OSS-Fuzz rejects a build without ASan that seems to call it, as the harness's weak calls do.
    "-Wl,-z,nodynamic-undefined-weak",
)


def words_of(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise CannotRun(f"${variable}: {error}") from error


def flags_of(variable: str) -> list[str]:
    """Paths become absolute, since the compiler runs elsewhere."""

    def absolute(word: str) -> str:
        option, path = (word[:2], word[2:]) if word.startswith(("-I", "-L")) else ("", word)
        return option + os.path.abspath(path) if os.path.exists(path) else word

    return [absolute(word) for word in words_of(variable)]


def compiler_of(variable: str, default: str) -> list[str]:
    program, *arguments = words_of(variable) or [require(default)]
    found = shutil.which(program)
    if found is None:
        raise CannotRun(f"${variable}: there is no program {program}")
    settings = [f"{name}={value}" for name, value in os.environ.items() if name.startswith("AFL_")]
    return ["env", *settings, os.path.abspath(found), *arguments]


@dataclass(frozen=True)
class Contract:
    cc: list[str]  # each compiler with its flags
    cxx: list[str]
    engine: list[str]
    part: str  # the harness's side of that engine

    @property
    def bits(self) -> int:
        return 32 if "-m32" in self.cc else 64

    @property
    def sanitizers(self) -> set[str]:
        lists = [word.partition("=")[2] for word in self.cc if word.startswith("-fsanitize=")]
        return set(",".join(lists).split(","))


def contract_from_environment() -> Contract | None:
    if not words_of(ENGINE_VARIABLE):
        return None
    cflags = flags_of("CFLAGS")
    is_afl = any(Path(word).name.startswith("afl-") for word in words_of("CC"))
    return Contract(
        compiler_of("CC", "clang") + cflags,
        compiler_of("CXX", "clang++") + (flags_of("CXXFLAGS") or cflags),
        flags_of(ENGINE_VARIABLE),
        "afl" if is_afl else "libfuzzer",
    )


def check_contract(target: Target, contract: Contract) -> None:
    if unfit := ", ".join(sorted(contract.sanitizers & UNFIT_SANITIZERS)):
        raise CannotRun(f"$CFLAGS ask for the {unfit} sanitizer: use address, undefined or none")
    if target.library or target.options.threads > 1:
        what = "a prebuilt library" if target.library else "--threads"
        raise CannotRun(f"{what} needs flags of its own: unset {ENGINE_VARIABLE}")
    if target.bits != contract.bits:
        raise CannotRun(f"--bits is {target.bits}, but $CFLAGS build for {contract.bits} bits")


@contextmanager
def built_under(contract: Contract, target: Target) -> Iterator[Built]:
    """Only the target gets $CFLAGS. The harness reads memory that the target may not."""
    check_contract(target, contract)
    tool = Recipe(
        target, Variant(DEFAULT.name, sanitizers=None),
        compiler=lambda is_cxx: contract.cxx if is_cxx else contract.cc,
        linker=lambda _: contract.cxx, compile_flags=TARGET_OVERRIDES, link_flags=LINK_FLAGS,
        is_users=True,
    )
    engine = replace(tool, part=contract.part, instrumenting_rust=RUST_COVERAGE[contract.part],
                     link_flags=(*contract.engine, *LINK_FLAGS))
    with workspace() as folder:
        variants, harness = [Programs.of(folder, tool, engine)], Harness(target.bits)
        compile_all(variants, harness)
        yield link_all(variants, harness)
