"""What a finding's repro.c needs around it: a Makefile, and a copy of the rules and the memory."""
import shlex
import shutil
from pathlib import Path

from ..builder.harness import HARNESS_FLAGS, PARTS, UNITS, Unit
from ..builder.programs import CATCHING, GENERATED, Programs
from ..builder.recipe import LAST_ARRAYS, Recipe
from ..builder.rust import RUST_FILES, SCRIPTS
from ..paths import ATTACH, COMPILE_FOR_THREADS, FUZZ, PUBLIC_HEADERS, SIMULATED
from ..tools import clang_major
from .debugger import gdb_commands
from .model import Finding

COPY = Path("../harness")  # from the folder in which the commands run
BUILD = ".heapproof-build"  # that folder, which each run empties
GDB_FILE = "debug.gdb"


class Variable(str):
    """One of make's. No text of the user's is one."""


# Flags that not every compiler takes.
BY_COMPILER = {"-Xclang": Variable("$(XCLANG)"), LAST_ARRAYS: Variable("$(LAST_ARRAYS)")}


def words(arguments: list[str]) -> str:
    """Quoted for the shell, and then for make."""
    arguments = [BY_COMPILER.get(word, word) for word in arguments]
    text = " ".join(word if isinstance(word, Variable) else shlex.quote(word).replace("$", "$$")
                    for word in arguments)
    return f"{text} $(UNOPTIMISED)" if arguments and isinstance(arguments[0], Variable) else text


def compiler(is_cxx: bool) -> list[str]:
    return [Variable("$(CXX)" if is_cxx else "$(CC)")]


def recipe_of(programs: Programs) -> Recipe:
    return Recipe(programs.target, programs.variant, "repro", compiler, compiler, harness=COPY)


def units_of(parts: list[str]) -> dict[str, Unit]:
    return {name: UNITS[name] for part in parts for name in PARTS[part]}


def copy_harness(folder: Path, programs: Programs) -> None:
    units = units_of([*recipe_of(programs).parts, "marks"])
    sources = [source for unit in units.values() for source in unit.sources]
    folders = [FUZZ / "target", *(source.parent for source in sources)]
    folders += programs.target.harness_headers
    headers = [file for each in set(folders) for file in each.glob("*.[hd]*")]
    attaching = [ATTACH, SIMULATED, COMPILE_FOR_THREADS]
    for file in {*sources, *headers, *PUBLIC_HEADERS.rglob("*.h"), *attaching}:
        copy = folder / file.relative_to(FUZZ)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    for name in programs.generated:
        shutil.copyfile(programs.folder / name, folder / name)
    if adapter := programs.target.adapter:
        shutil.copyfile(adapter, folder / adapter.name)
    for name in SCRIPTS if programs.target.rust else ():
        (folder / "rust").mkdir(exist_ok=True)
        shutil.copyfile(RUST_FILES / name, folder / "rust" / name)
    for name, unit in units.items():
        (folder / f"{name}-unit.c").write_text(unit.text)


def commands(programs: Programs) -> list[list[str]]:
    recipe = recipe_of(programs)
    adapter = recipe.target.adapter
    copies = {str(adapter): str(COPY / adapter.name)} if adapter else {}
    lines = [[copies.get(word, word) for word in recipe.compile(index)]
             for index in range(len(recipe.objects))]
    lines += [recipe.attach()] if recipe.objects else []
    cc = [*compiler(False), *HARNESS_FLAGS, "-w", f"-m{programs.target.bits}", f"-I{COPY}",
          f"-I{recipe.in_harness(PUBLIC_HEADERS)}", "-c"]
    sources = [Path("../repro.c"), *(COPY / name for name in GENERATED)]
    lines.append([*cc, *map(str, sources)])
    if programs.target.has_cxx:
        sources.append(COPY / CATCHING)
        lines.append([*compiler(True), f"-m{programs.target.bits}", "-c", str(sources[-1])])
    for name, unit in units_of([*recipe.parts, "marks"]).items():
        macros = [flag for flag in unit.flags if flag.startswith("-D")]
        lines.append([*cc, *macros, f"{COPY}/{name}-unit.c"])
    own, marks = ([Path(f"{name}-unit.o") for name in units_of(parts)]
                  for parts in (recipe.parts, ["marks"]))
    own += [Path(f"{source.stem}.o") for source in sources]
    return [*lines, recipe.link(own, marks, Path("repro"))]


def makefile(programs: Programs) -> str:
    target = programs.target
    settings = words([f"{k}={v}" for k, v in target.environment.items()])
    # The optimiser decides which accesses there are, and so where a thread can pause.
    unoptimised = "" if programs.variant.has_threads else "-O0"
    return (
        "# Builds repro.c with the allocator as it is now, and runs it. It fails while the bug is\n"
        "# there. harness/ holds the rules and the simulated memory; nothing else is needed.\n"
        "ifeq ($(origin CC),default)\n"
        f"CC := $(firstword $(foreach name,clang-{clang_major()} clang,"
        "$(if $(shell command -v $(name)),$(name))) cc)\n"
        "endif\n"
        "ifeq ($(origin CXX),default)\n"
        "CXX := $(if $(findstring clang,$(CC)),$(CC) --driver-mode=g++,c++)\n"
        "endif\n"
        "XCLANG := $(if $(findstring clang,$(shell $(CC) --version)),-Xclang)\n"
        f"LAST_ARRAYS := $(shell $(CC) {LAST_ARRAYS} -E -xc /dev/null >/dev/null 2>&1 "
        f"&& echo {LAST_ARRAYS})\n\n"
        ".PHONY: run build debug\n"
        f"run: build\n\t@{settings} {BUILD}/repro\n\n"
        "# Opens gdb, stopped at the first suspect.\n"
        f"debug: UNOPTIMISED = {unoptimised}\n"
        f"debug: build\n\t@{settings} gdb -q -x harness/{GDB_FILE} {BUILD}/repro\n\n"
        f"build:\n\t@rm -rf {BUILD} && mkdir {BUILD}\n"
        + "".join(f"\t@cd {BUILD} && {words(line)}\n" for line in commands(programs))
    )


def complete_repro(folder: Path, finding: Finding, programs: Programs) -> None:
    """A note fails nothing, so it keeps only its trace."""
    if not finding.counts:
        (folder / "repro.c").unlink()
        return
    copy_harness(folder / "harness", programs)
    (folder / "harness" / GDB_FILE).write_text(gdb_commands(finding))
    (folder / "Makefile").write_text(makefile(programs), errors="surrogateescape")
