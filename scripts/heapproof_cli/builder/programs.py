"""Runs recipes: a target and the harness, linked into programs."""
import hashlib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ..machine import machine
from ..target.binding import bind
from ..target.describe import Interface, interface_of
from ..target.generate import binding_source, catching_source
from ..target.imports import looked_up, not_simulated, unsimulated_instructions
from ..target.libraries import is_glibc
from ..target.machine_code import compared_constants, disassembly, hidden_atomics
from ..target.objects import read_contents
from ..target.options import as_declared
from ..target.profile import Build, profile_source, sources_used
from ..target.signatures import Function
from ..target.target import Target
from ..text import names_in_rule, printable
from .harness import Harness
from .missing import missing_symbols
from .object_cache import compile_object
from .recipe import Recipe, Variant
from .run_tool import ToolFailed, in_parallel, run_tool

GENERATED = ("binding.c", "profile.c")
CATCHING = "catching.cpp"  # generated too, for a target in C++
COVER = "cover"  # a second tool, where the first cannot count lines


def files_listed(listing: Path) -> list[Path]:
    """In what the compiler wrote for -MMD. A prebuilt file has no such list."""
    text = os.fsdecode(listing.read_bytes()) if listing.exists() else ""
    files = map(Path, names_in_rule(text))
    return [file for file in files if file.is_absolute() and file.is_file()]


@dataclass(frozen=True)
class Programs:
    """One build of a target: the tool that replays and shrinks, and perhaps an engine's program."""

    target: Target
    variant: Variant
    folder: Path
    recipes: dict[str, Recipe]  # by the name of the program; the tool's is first
    bound: dict[str, Function] = field(default_factory=dict)  # by member of struct target

    @classmethod
    def of(cls, folder: Path, tool: Recipe, *engines: Recipe) -> "Programs":
        recipes = {"tool": tool} | {recipe.part: recipe for recipe in engines}
        return cls(tool.target, tool.variant, folder / tool.variant.name, recipes)

    @property
    def tool(self) -> Path:
        return self.program("tool")

    @property
    def afl_mutator(self) -> Path:
        return self.folder / "mutator.so"

    @property
    def generated(self) -> list[str]:
        return [*GENERATED, *([CATCHING] if self.target.has_cxx else [])]

    def program(self, name: str) -> Path:
        return self.folder / name / name

    def carried(self, engine: str, copy: Path) -> dict[Path, Path]:
        """The files that an engine's program needs, each by its place if that is at `copy`."""
        files, library = {copy: self.program(engine)}, self.target.library
        if library and not is_glibc(library):  # it must match the machine's dynamic linker
            files[copy.with_name(f"{copy.name}.library")] = library
        return files

    @property
    def environment(self) -> dict[str, str]:
        """The harness sets the sanitizers' options itself, and relies on them."""
        foreign = re.compile(r"[A-Z]+SAN_|AFL_|LD_PRELOAD|HEAPPROOF_")
        kept = {name: value for name, value in os.environ.items() if not foreign.match(name)}
        return kept | self.target.environment | {
            "LLVM_PROFILE_FILE": os.devnull, "HEAPPROOF_UNSIMULATED": str(self.unsimulated)}

    @property
    def unsimulated(self) -> Path:
        """Where its programs name the system calls, flags and files that are not simulated."""
        return self.folder / "unsimulated.txt"

    @property
    def files_read(self) -> list[Path]:
        """The sources and their headers, less the system's."""
        headers = map(files_listed, self.tool.parent.glob("*.d"))
        return sorted(set(self.target.source_files).union(*headers))


@dataclass(frozen=True)
class Built:
    variants: list[Programs]
    interface: Interface

    @property
    def target(self) -> Target:
        return self.variants[0].target

    @property
    def description(self) -> list[tuple[str, str]]:
        return self.interface.description

    @property
    def not_simulated(self) -> list[str]:
        """What the target imports, and what it has used so far."""
        lines = [line for programs in self.variants if programs.unsimulated.exists()
                 for line in programs.unsimulated.read_text(errors="replace").splitlines()]
        # A file's name may hold the id of a process.
        used = (re.sub(r"(?<=[-/._])\d+\b", "N", printable(line)) for line in lines)
        return not_simulated([*self.interface.imports, *used])

    @property
    def fingerprint(self) -> str:
        """It changes with the target's code and options."""
        digest, target = hashlib.sha256(), self.target
        for programs in self.variants:
            digest.update(repr(tuple(target.users_flags)).encode())
            for file in [*programs.files_read, programs.folder / "profile.c", target.library]:
                digest.update(file.read_bytes() if file else b"")
        return digest.hexdigest()


def compile_all(variants: list[Programs], harness: Harness, more: Iterable[str] = ()) -> None:
    """`more` are further parts of the harness to compile."""
    parts = [part for programs in variants for recipe in programs.recipes.values()
             for part in recipe.parts]
    jobs: list[Callable[[], object]] = harness.jobs([*parts, "marks", *more])
    for programs in variants:
        for name, recipe in programs.recipes.items():
            (programs.folder / name).mkdir(parents=True, exist_ok=True)
            jobs += [partial(compile_object, recipe, index, programs.folder / name)
                     for index in range(len(recipe.objects))]
    in_parallel(jobs)


def write_binding(programs: Programs, harness: Harness) -> Interface:
    target = programs.target
    objects = [programs.tool.with_name(name) for name in programs.recipes["tool"].objects]
    files = dict(zip(objects, target.labels))
    contents = read_contents({target.library: str(target.library)} if target.library else files,
                             target.bits, with_signatures=not target.library)
    if {"dlsym", "dlvsym"} & contents.needed and not (target.library and sources_used(contents)):
        contents.needed |= looked_up([target.library] if target.library else objects)
    target = replace(target, options=as_declared(target.options, contents.declared))
    binding = bind(target, contents)
    programs.bound.update({member: bound.function for member, bound in binding.members.items()})
    variant, code, processor = programs.variant, disassembly(objects), machine(target.bits)
    hidden = hidden_atomics(code, processor) if variant.has_threads else []
    build = Build(
        threads=target.options.threads if variant.has_threads else 1,
        is_simulated=variant.is_checked or not target.library,
        has_hidden_atomics=bool(hidden),
        constants=compared_constants(code, processor) + sorted(contents.array_sizes),
        reads_time_stamps=variant.is_checked and "\trdtsc" in code,
        is_measured=variant.is_measured or bool(target.library),
    )
    texts = {"binding.c": binding_source(target, binding, build.is_simulated),
             "profile.c": profile_source(target, binding, contents, build),
             CATCHING: catching_source(binding)}
    for name in programs.generated:
        (programs.folder / name).write_text(texts[name])
        harness.compile_generated(programs.folder / name)
    interface = interface_of(target, binding, contents)
    if not (target.library and is_glibc(target.library)):  # which imports only from its loader
        interface.imports.update(contents.needed, unsimulated_instructions(code, processor))
    if hidden:
        why = f"data races, since the atomic instructions in {hidden[0]} cannot be seen"
        interface.description.append(("left out", why))
        interface.imports.add(f"the atomic instructions in {hidden[0]}")
    return interface


def link(programs: Programs, name: str, harness: Harness) -> None:
    recipe, folder = programs.recipes[name], programs.folder / name
    if recipe.objects:
        run_tool(recipe.attach(), folder, "attach.sh failed")
    own = [file for part in recipe.parts for file in harness.objects(part)]
    own += [Path("..", file).with_suffix(".o") for file in programs.generated]
    try:
        command = recipe.link(own, harness.objects("marks"), Path(name))
        run_tool(command, folder, "the target does not link")
    except ToolFailed as error:
        raise missing_symbols(recipe, error.output) or error


def link_all(variants: list[Programs], harness: Harness) -> Built:
    interfaces = [write_binding(programs, harness) for programs in variants]
    in_parallel(partial(link, each, name, harness) for each in variants for name in each.recipes)
    interfaces[0].imports.update(*(other.imports for other in interfaces[1:]))
    lines = interfaces[0].description
    lines += [line for other in interfaces[1:] for line in other.description
              if line[0] == "left out" and line not in lines]
    return Built(variants, interfaces[0])
