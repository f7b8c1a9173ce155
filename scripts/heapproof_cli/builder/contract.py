"""OSS-Fuzz's build contract: the environment chooses the compilers, sanitizer and engine."""
import os
import re
import shlex
import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Iterator

from ..errors import CannotRun
from ..paths import FUZZ
from ..target.resolve import Target
from ..tools import require
from .flags import DEFAULT, TOLERATED, is_cxx, source_flags
from .harness import Harness
from .programs import ATTACH, Built, Programs, write_binding
from .run_tool import in_parallel, run_tool
from .workspace import workspace

ENGINE_VARIABLE = "LIB_FUZZING_ENGINE"
# They would need the harness instrumented too, or report the engine's own counters.
UNFIT_SANITIZERS = {"memory", "thread", "hwaddress", "dataflow"}
TARGET_OVERRIDES = [
    # A replay must agree on what is a fault, and the harness decides which faults end a run.
    TOLERATED, "-fno-sanitize=unsigned-integer-overflow", "-fsanitize-recover=undefined",
    "-fno-lto",  # for attach.sh
    "-mllvm", "-dwarf-inlined-strings=Enable",
]
# The program runs in an image that may lack libatomic, and glibc before 2.34 is in pieces.
LIBRARIES = ["-pthread", "-lm", "-ldl", "-lrt", "-l:libatomic.a"]
# OSS-Fuzz rejects a build without ASan that seems to call it, as the harness's weak calls would.
NO_WEAK_STUBS = "-Wl,-z,nodynamic-undefined-weak"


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


def compile_under(contract: Contract, programs: Programs, source: Path, output: Path) -> None:
    own = source_flags(programs.target, DEFAULT, source, FUZZ)
    own = [flag for flag in own if not re.match(r"-fsanitize=|-O\d", flag)]
    command = [*(contract.cxx if is_cxx(source) else contract.cc), *TARGET_OVERRIDES, *own]
    run_tool([*command, "-o", output.name], output.parent, f"{source.name} does not compile")


def link_under(contract: Contract, programs: Programs, part: str, harness: Harness) -> None:
    programs.program(part).parent.mkdir(exist_ok=True)
    before, after = map(str, harness.objects("marks"))
    command = [*contract.cxx, *map(str, harness.objects(part)), "../binding.o", "../profile.o"]
    command += [before, *(file.name for file in programs.objects("tool")), after]
    command += [] if part == "tool" else contract.engine
    command += ["-no-pie", "-Wl,-T,target.ld", NO_WEAK_STUBS, *LIBRARIES]
    command += ["-o", str(programs.program(part))]
    run_tool(command, programs.tool.parent, "the target does not link")


@contextmanager
def built_under(contract: Contract, target: Target) -> Iterator[Built]:
    """Only the target gets $CFLAGS. The harness reads memory that the target may not."""
    check_contract(target, contract)
    harness, parts = Harness(target.bits), ["tool", contract.part]
    with workspace() as folder:
        programs = Programs(target, DEFAULT, folder)
        objects = programs.objects("tool")
        programs.tool.parent.mkdir()
        in_parallel(
            harness.jobs([*parts, "marks"])
            + [partial(compile_under, contract, programs, *p) for p in zip(target.sources, objects)]
        )
        interface = write_binding(programs)
        attach = ["sh", str(ATTACH), *(file.name for file in objects)]
        run_tool(attach, programs.tool.parent, "attach.sh failed")
        in_parallel(partial(link_under, contract, programs, part, harness) for part in parts)
        yield Built(target, [programs], interface, fingerprint="")
