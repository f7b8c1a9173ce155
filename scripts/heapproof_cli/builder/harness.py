"""The harness's own objects. They do not depend on the target, so they are compiled once."""
import hashlib
import os
import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

from ..paths import FUZZ, cache_dir
from ..tools import missing, require
from .flags import HARNESS_FLAGS
from .run_tool import in_parallel, run_tool

RUNTIME_FOLDERS = ("memory", "model", "run")
RUNTIME = [f"{name}/*.c" for name in RUNTIME_FOLDERS]
RUNTIME += ["trace/trace.c", "trace/raw.c", "trace/write.c", "target/hooks.c", "target/library.c"]
ENGINE = ["engine/entry.c", "engine/status.c", "engine/suspects.c"]
PARTS = {
    "tool": RUNTIME + ["engine/tool.c", "trace/read*.c", "triage/[!r]*.c", "triage/repro_write.c"],
    "libfuzzer": RUNTIME + ENGINE + ["engine/libfuzzer.c", "mutator/*.c"],
    "afl": RUNTIME + ENGINE + ["engine/afl.c"],
    "afl-mutator": ["engine/afl_mutator.c", "mutator/*.c", "trace/trace.c", "trace/raw.c"],
}
MARKS = FUZZ / "target/thread_marks.c"


def compile_command(bits: int) -> list[str]:
    return [require("clang"), *HARNESS_FLAGS, f"-m{bits}", f"-I{FUZZ}", f"-I{FUZZ / 'include'}"]


def check_toolchain(bits: int) -> None:
    def has(file: str) -> bool:
        command = [require("clang"), f"-m{bits}", f"-print-file-name={file}"]
        return os.path.isabs(subprocess.run(command, capture_output=True).stdout.strip())

    if not has("lib/linux/libclang_rt.asan-x86_64.a"):
        raise missing("clang's sanitizer runtime", "libclang-rt-dev")
    if bits == 32 and not Path("/usr/lib32/libc.so").exists():
        raise missing("the 32-bit C library", "g++-multilib")


class Harness:
    """A folder in the cache, named for everything that goes into it."""

    def __init__(self, bits: int) -> None:
        self.command = [*compile_command(bits), "-O2", "-fPIC", "-ftls-model=initial-exec"]
        compiler = Path(self.command[0]).resolve()
        digest = hashlib.sha256(repr((self.command, compiler, compiler.stat().st_mtime)).encode())
        for file in sorted(FUZZ.glob("*/*.[ch]")):
            digest.update(file.name.encode() + file.read_bytes())
        self.folder = cache_dir() / "harness" / digest.hexdigest()[:16]
        self.bits = bits

    def object_of(self, source: Path) -> Path:
        return self.folder / f"{source.parent.name}-{source.stem}.o"

    @property
    def marks(self) -> tuple[Path, Path]:
        return self.object_of(MARKS), self.folder / "after-target.o"

    def objects(self, part: str) -> list[Path]:
        return [self.object_of(source) for source in sources_of(part)]

    def compile(self, source: Path, output: Path, flags: list[str]) -> None:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            command = [*self.command, *flags, "-c", str(source), "-o", "made.o"]
            run_tool(command, Path(folder), "the harness does not compile")
            Path(folder, "made.o").replace(output)

    def ensure(self, parts: list[str]) -> None:
        sources = {source for part in parts for source in sources_of(part)} | {MARKS}
        wanted: list[tuple[Path, Path, list[str]]] = [(s, self.object_of(s), []) for s in sources]
        wanted.append((MARKS, self.marks[1], ["-DAFTER_TARGET"]))
        absent = [job for job in wanted if not job[1].exists()]
        if absent:
            check_toolchain(self.bits)
            self.folder.mkdir(parents=True, exist_ok=True)
            in_parallel(partial(self.compile, *job) for job in absent)


@cache
def sources_of(part: str) -> list[Path]:
    return [source for pattern in PARTS[part] for source in sorted(FUZZ.glob(pattern))]
