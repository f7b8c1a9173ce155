"""The programs of fuzz/programs/record, built once into the cache."""
import hashlib
from functools import partial
from pathlib import Path

from ..machine import WORD_SIZES, machine
from ..paths import FUZZ, cache_dir
from ..toolchain import installed_file
from .harness import compile_command
from .run_tool import in_parallel, run_tool
from .workspace import cached_folder

RECORDING = b"# Recorded by heapproof."  # starts each trace that it writes
RECORDER = ["programs/record/record*.c", "base/range_set.c", "trace/operations.c", "trace/trace.c",
            "trace/loops.c", "trace/write.c"]
LIBRARY = ["programs/record/preload*.c"]
LIBRARY_FLAGS = ["-shared", "-fPIC", "-fvisibility=hidden", "-ftls-model=initial-exec", "-Wl,-znow"]


def sources(patterns: list[str]) -> list[Path]:
    return [file for pattern in patterns for file in sorted(FUZZ.glob(pattern))]


def compile_to(output: Path, bits: int, flags: list[str], patterns: list[str]) -> None:
    command = [*compile_command(bits), "-O2", *flags, *map(str, sources(patterns))]
    run_tool([*command, "-o", output.name], output.parent, "the recorder does not compile")


def build(folder: Path, word_sizes: list[int]) -> None:
    jobs = [partial(compile_to, folder / "recorder", 64, [], RECORDER)]
    for bits in word_sizes:
        platform, *aliases = machine(bits).platforms
        (folder / platform).mkdir(parents=True)
        for alias in aliases:
            (folder / alias).symlink_to(platform)
        library = folder / platform / "libheapproof-record.so"
        jobs.append(partial(compile_to, library, bits, LIBRARY_FLAGS, LIBRARY))
    in_parallel(jobs)


def recorder_folder() -> Path:
    """Holds `recorder`, and the library for each platform."""
    word_sizes = [bits for bits in WORD_SIZES if bits == 64 or installed_file("libc.so", bits)]
    digest = hashlib.sha256(repr((word_sizes, LIBRARY_FLAGS, machine())).encode())
    for file in sources(["programs/record/*", "trace/*", "base/*"]):
        digest.update(file.read_bytes())
    folder = cache_dir() / "recorder" / digest.hexdigest()[:16]
    return cached_folder(folder, partial(build, word_sizes=word_sizes))
