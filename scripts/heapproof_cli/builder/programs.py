"""A target and the harness, linked into programs."""
import hashlib
import os
import re
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from ..errors import CannotRun
from ..paths import FUZZ
from ..target.binding import bind
from ..target.describe import Interface, interface_of
from ..target.generate import binding_source, profile_source
from ..target.libraries import LIBRARY_ENVIRONMENT
from ..target.objects import compared_constants, read_contents
from ..target.resolve import Target
from ..tools import require
from .flags import DEFAULT, RELEASE, THREADS, Variant, link_flags, source_flags
from .harness import Harness, compile_command
from .object_cache import compile_object
from .run_tool import in_parallel, run_tool
from .toolchain import afl_compiler, afl_driver
from .workspace import workspace

ATTACH = FUZZ / "target/attach.sh"
PROFILING = ["-fprofile-instr-generate", "-fcoverage-mapping"]
# An #if on it, or an assert that may do work: one with a call, an assignment or an increment.
DEPENDS_ON_NDEBUG = re.compile(
    rb"^\s*#\s*(el)?if.*\bNDEBUG\b"
    rb"|\bassert\s*\([^;\n]*(\b(?!sizeof)\w+\s*\(|[^=!<>]=[^=]|\+\+|--)",
    re.MULTILINE,
)
# What a target's objects get for each program. Its constants take the place of trace-cmp.
INSTRUMENTATION: dict[str, list[str]] = {
    "tool": PROFILING,
    "libfuzzer": ["-fsanitize-coverage=inline-8bit-counters,pc-table"],
    "afl": [],
}
LINKING = {"tool": PROFILING, "libfuzzer": ["-fsanitize=fuzzer"]}


@dataclass(frozen=True)
class Programs:
    """One build of a target: the tool that replays and shrinks, and perhaps an engine's program."""

    target: Target
    variant: Variant
    folder: Path

    @property
    def tool(self) -> Path:
        return self.program("tool")

    @property
    def afl_mutator(self) -> Path:
        return self.folder / "mutator.so"

    def program(self, part: str) -> Path:
        return self.folder / part / part

    def objects(self, part: str) -> list[Path]:
        return [self.folder / part / f"{index}.o" for index in range(len(self.target.sources))]

    @property
    def environment(self) -> dict[str, str]:
        """The harness sets the sanitizers' options itself, and relies on them."""
        foreign = re.compile(r"[A-Z]+SAN_|AFL_|LD_PRELOAD|HEAPPROOF_")
        kept = {name: value for name, value in os.environ.items() if not foreign.match(name)}
        return kept | LIBRARY_ENVIRONMENT | {"LLVM_PROFILE_FILE": os.devnull}


@dataclass(frozen=True)
class Built:
    target: Target
    variants: list[Programs]
    interface: Interface
    fingerprint: str  # changes with the target's code and options

    @property
    def description(self) -> list[tuple[str, str]]:
        return self.interface.description


def compiler(part: str, for_cxx: bool) -> list[str]:
    return afl_compiler(for_cxx) if part == "afl" else [require("clang++" if for_cxx else "clang")]


def compile_source(programs: Programs, part: str, index: int) -> None:
    target, variant = programs.target, programs.variant
    source, folder = target.sources[index], programs.folder / part
    # ThreadSanitizer would report the coverage counters, so the model alone guides that build.
    extra = [] if variant.has_threads else INSTRUMENTATION[part]
    command = [*compiler("tool" if variant.has_threads else part, False), *extra, "-MMD"]
    if (
        target.is_builtin and part != "tool"
    ):  # sanitizers make its accessors look too large to inline
        command += ["-mllvm", "-inline-threshold=900"]
    # So that the signatures can be read without relocating the debug information.
    command += ["-mllvm", "-dwarf-inlined-strings=Enable"]
    command += source_flags(target, variant, source, FUZZ)
    failure = f"{source.name} does not compile (-I, -D and -include may help)"
    compile_object(target, command, folder / f"{index}.o", failure)


def source_jobs(variants: list[Programs], parts: list[str]) -> list[Callable[[], None]]:
    for programs in variants:
        for part in parts:
            (programs.folder / part).mkdir(parents=True)
    return [
        partial(compile_source, programs, part, index)
        for programs in variants
        for index in range(len(programs.target.sources))
        for part in parts
    ]


def files_read(programs: Programs) -> list[Path]:
    """The sources and their headers, less the system's."""
    files = set(programs.target.sources)
    for listing in (programs.folder / "tool").glob("*.d"):
        names = re.findall(r"(?:\\.|[^\s\\])+", os.fsdecode(listing.read_bytes()))
        files |= {Path(re.sub(r"\\(.)|\$(\$)", r"\1\2", name)) for name in names}
    return sorted(file for file in files if file.is_absolute() and file.is_file())


def differs_in_release(programs: Programs) -> bool:
    flags = programs.target.options.compiler_flags
    if any(re.fullmatch(r"-[DU]NDEBUG(=.*)?", flag) for flag in flags):
        return False
    return any(DEPENDS_ON_NDEBUG.search(file.read_bytes()) for file in files_read(programs))


def write_binding(programs: Programs) -> Interface:
    target, objects = programs.target, programs.objects("tool")
    files = {file: source.name for file, source in zip(objects, target.sources)}
    contents = read_contents(
        {target.library: str(target.library)} if target.library else files, target.bits
    )
    if (contents.declared_alignment or 1).bit_count() != 1:
        raise CannotRun(f"target_alignment is {contents.declared_alignment}, not a power of two")
    binding = bind(target, contents)
    constants = compared_constants(objects) + sorted(contents.array_sizes) if objects else []
    threads = target.options.threads if programs.variant.has_threads else 1
    (programs.folder / "binding.c").write_text(binding_source(target, binding))
    (programs.folder / "profile.c").write_text(
        profile_source(target, binding, contents, constants, threads)
    )
    command = [*compile_command(target.bits), "-O2", "-fPIC", "-w", "-c", "binding.c", "profile.c"]
    run_tool(command, programs.folder, "the target cannot be bound")
    return interface_of(target, binding, contents)


def attach_and_link(
    programs: Programs, part: str, harness: Harness, attach: Path, own: list[Path], flags: list[str]
) -> None:
    """`own` are the harness's objects, and `attach` is attach.sh."""
    target, folder = programs.target, programs.folder / part
    objects = [file.name for file in programs.objects(part)]
    if objects:
        run_tool(["sh", str(attach), *objects], folder, "attach.sh failed")
    before, after = map(str, harness.objects("marks"))
    command = [*compiler(part, target.has_cxx), *map(str, own)]
    command += ["../binding.o", "../profile.o", before, *objects, after, *flags, "-o", part]
    try:
        run_tool(command, folder, "the target does not link")
    except CannotRun as error:
        absent = sorted(set(re.findall(r"undefined reference to [`'](.+?)'", str(error))))
        if not absent:
            raise
        raise CannotRun(
            f"{target.name} uses {', '.join(absent)}, which none of its files defines: "
            "name the missing source too, or define it in an adapter"
        ) from error


def link(programs: Programs, part: str, harness: Harness) -> None:
    flags = afl_driver() if part == "afl" else LINKING[part]
    flags = [*flags, *link_flags(programs.target, programs.variant)]
    attach_and_link(programs, part, harness, ATTACH, harness.objects(part), flags)
    if part == "afl":
        command = [require("clang"), "-shared", *map(str, harness.objects("afl-mutator"))]
        run_tool(
            [*command, "profile.o", "-o", "mutator.so"],
            programs.folder,
            "the mutator does not link",
        )


def check_combination(target: Target, engine: str | None) -> None:
    why_32 = "" if target.options.bits else " (as the 2002 malloc lab is; --bits 64 overrides that)"
    if target.bits == 32 and engine == "afl":
        raise CannotRun(
            f"Debian's AFL++ has no runtime for a 32-bit target{why_32}: use --engine libfuzzer"
        )
    if target.bits == 32 and target.options.threads > 1 and not target.library:
        raise CannotRun(
            f"ThreadSanitizer has no runtime for a 32-bit target{why_32}: leave out --threads"
        )


def fingerprint(variants: list[Programs]) -> str:
    digest = hashlib.sha256()
    for programs in variants:
        target = programs.target
        digest.update(repr(target.options.compiler_flags).encode())
        for file in [
            *files_read(programs),
            programs.folder / "profile.c",
            *filter(None, [target.library]),
        ]:
            digest.update(file.read_bytes())
    return digest.hexdigest()


@contextmanager
def built(target: Target, engine: str | None = None) -> Iterator[Built]:
    """The programs exist while the context lasts. A user's target is always compiled anew."""
    check_combination(target, engine)
    parts = ["tool", *filter(None, [engine])]
    harness = Harness(target.bits)
    harness_jobs = harness.jobs([*parts, "marks"] + (["afl-mutator"] if engine == "afl" else []))
    with workspace() as folder:
        variants = [Programs(target, DEFAULT, folder / DEFAULT.name)]
        in_parallel(harness_jobs + source_jobs(variants, parts))
        more = [RELEASE] if differs_in_release(variants[0]) else []
        more += [THREADS] if target.options.threads > 1 else []
        variants += [Programs(target, variant, folder / variant.name) for variant in more]
        in_parallel(source_jobs(variants[1:], parts))
        interface = [write_binding(programs) for programs in variants][0]
        in_parallel(
            partial(link, programs, part, harness) for programs in variants for part in parts
        )
        if more:
            words = {RELEASE: "with -DNDEBUG", THREADS: f"on {target.options.threads} threads"}
            interface.description.append(("also", " and ".join(words[each] for each in more)))
        yield Built(target, variants, interface, fingerprint(variants))
