"""The harness's own objects. They do not depend on the target, so they are compiled once."""
import hashlib
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable

from ..machine import PAGE_BYTES, machine
from ..paths import FUZZ, OWN_ADAPTERS, PUBLIC_HEADERS, cache_dir
from ..toolchain import require_runtime
from ..tools import require
from .run_tool import run_tool
from .workspace import cached_folder, is_whole

# The harness has no sanitizer and no coverage: both would only slow it down. Its own loops must
# stay loops, since the sanitizers intercept memcpy and the like.
HARNESS_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-g", "-fno-builtin", "-fno-strict-aliasing",
                 f"-DKERNEL_PAGE_BYTES={PAGE_BYTES}",
                 "-Werror=switch"]  # so that a forgotten operand or setting does not compile

TRACE = ["trace/operations.c", "trace/trace.c", "trace/loops.c", "trace/raw.c"]
MARKS = ["system/apart/thread_marks.c"]


@dataclass(frozen=True)
class Unit:
    """Sources that are compiled as one file. That lets the calls between them be inlined, and
    halves the wait before a first campaign. Their static names must differ."""

    patterns: list[str]
    flags: list[str]

    @property
    def sources(self) -> list[Path]:
        return [source for pattern in self.patterns for source in sorted(FUZZ.glob(pattern))]

    @property
    def text(self) -> str:
        return "".join(f'#include "{source.relative_to(FUZZ)}"\n' for source in self.sources)


UNITS = {
    "runtime": Unit(
        ["base/*.c", *TRACE, "trace/unroll.c", "trace/write.c", "verdict/*.c", "system/*.c",
         "system/memory/*.c", "system/libc/*.c", "system/linking/*.c", "system/threads/*.c",
         "model/*.c", "run/*.c", "drivers/*.c"],
        ["-O2"],
    ),
    "libfuzzer": Unit(["search/*.c", "programs/engine/libfuzzer.c"], ["-O2"]),
    "afl": Unit(["search/*.c", "programs/engine/afl.c"], ["-O2"]),
    "mutator": Unit(["mutator/*.c"], ["-O2"]),
    "afl-mutator": Unit(
        ["programs/engine/afl_mutator.c", "mutator/*.c", *TRACE], ["-O2", "-fPIC"]
    ),
    "readers": Unit(["trace/read*.c"], ["-O2"]),
    "tool": Unit(["shrink/*.c", "programs/triage/*.c"], ["-O0"]),
    "meter": Unit(["programs/compare/*.c"], ["-O2"]),
    "before-target": Unit(MARKS, []),
    "after-target": Unit(MARKS, ["-DAFTER_TARGET"]),
    "new-and-delete": Unit(["system/apart/new_and_delete.c"], ["-O2"]),
    "thread-hooks": Unit(["system/apart/thread_hooks.c"], ["-O2"]),
    "repro": Unit(["programs/repro/*.c"], []),
}
PARTS = {
    "tool": ["runtime", "readers", "tool"],
    "libfuzzer": ["runtime", "readers", "mutator", "libfuzzer"],
    "afl": ["runtime", "readers", "mutator", "afl"],
    "afl-mutator": ["afl-mutator"],
    "meter": ["runtime", "readers", "meter"],
    "repro": ["runtime", "repro"],
    "marks": ["before-target", "after-target"],
    "c++": ["new-and-delete"],
    "threads": ["thread-hooks"],
}


def compile_command(bits: int) -> list[str]:
    flags = [*HARNESS_FLAGS, *machine(bits).harness_flags]
    return [require("clang"), *flags, f"-I{FUZZ}", f"-I{PUBLIC_HEADERS}"]


class Harness:
    """A folder in the cache, named for everything that goes into it."""

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.command = [*compile_command(bits), "-fno-pie"]
        compiler = Path(self.command[0]).resolve()
        digest = hashlib.sha256(repr((self.command, compiler.stat().st_mtime, UNITS)).encode())
        for file in sorted(set(FUZZ.rglob("*.[chd]*")) - set(OWN_ADAPTERS.iterdir())):
            digest.update(file.name.encode() + file.read_bytes())
        self.folder = cache_dir() / "harness" / digest.hexdigest()[:16]

    def objects(self, part: str) -> list[Path]:
        return [self.folder / name / f"{name}.o" for name in PARTS[part]]

    def compile(self, name: str, folder: Path) -> None:
        (folder / f"{name}.c").write_text(UNITS[name].text)
        command = [*self.command, *UNITS[name].flags, "-c", f"{name}.c"]
        run_tool(command, folder, "the harness does not compile")

    def compile_generated(self, source: Path) -> None:
        """Leaves the object beside it. It is cached, since the text seldom changes."""
        is_c = source.suffix == ".c"
        compiler = compile_command(self.bits) if is_c else [require("clang++"), f"-m{self.bits}"]
        command = [*compiler, "-O2", "-fPIC", "-w", "-c", str(source), "-o", "0.o"]
        kept = self.folder / "generated" / hashlib.sha256(source.read_bytes()).hexdigest()[:24]
        cached_folder(kept, lambda new: run_tool(command, new, "the target cannot be bound"))
        shutil.copyfile(kept / "0.o", source.with_suffix(".o"))

    def jobs(self, parts: list[str]) -> list[Callable[[], object]]:
        """What is left to compile, the slowest first."""
        names = dict.fromkeys(name for part in parts for name in PARTS[part])
        absent = [name for name in names if not is_whole(self.folder / name)]
        if absent:
            require_runtime(self.bits)
        return [partial(cached_folder, self.folder / name, partial(self.compile, name))
                for name in absent]
