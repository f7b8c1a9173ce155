"""What a finding's repro.c needs around it: a Makefile, and a copy of the rules and the memory."""
import shlex
import shutil
from pathlib import Path

from ..builder.flags import HARNESS_FLAGS, is_cxx, link_flags, source_flags
from ..builder.harness import UNITS
from ..builder.programs import Programs
from ..paths import FUZZ
from ..target.libraries import LIBRARY_ENVIRONMENT
from ..tools import clang_major
from .model import Finding

COMPILED_APART = ("repro/steps.c", "target/thread_marks.c")
ALSO_COPIED = (
    "include/heapproof/target.h",
    "target/attach.sh",
    "target/simulated.txt",
    "repro/repro.h",
)
GENERATED = ("binding.c", "profile.c")


def words(arguments: list[str]) -> str:
    """Quoted for the shell, and then for make."""
    return shlex.join(arguments).replace("$", "$$")


def copy_harness(folder: Path, programs: Programs) -> None:
    runtime = UNITS["runtime"]
    files = [*runtime.sources, *(FUZZ / name for name in COMPILED_APART + ALSO_COPIED)]
    files += [header for source in runtime.sources for header in source.parent.glob("*.[hd]*")]
    files += (FUZZ / "target/lab").glob("*.h") if programs.target.lab else []
    for file in set(files):
        copy = folder / file.relative_to(FUZZ)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    for name in GENERATED:
        shutil.copyfile(programs.folder / name, folder / name)
    (folder / "runtime.c").write_text(runtime.text)


def makefile(programs: Programs) -> str:
    target, variant = programs.target, programs.variant
    objects = [f"{index}.o" for index in range(len(target.sources))]
    harness = words(
        [*HARNESS_FLAGS, "-w", f"-m{target.bits}", "-I../harness", "-I../harness/include"]
    )
    recipe = [
        f"$({'CXX' if is_cxx(source) else 'CC'}) "
        + words([*source_flags(target, variant, source, Path("../harness")), "-o", name])
        for source, name in zip(target.sources, objects)
    ]
    if objects:
        recipe.append(f"sh ../harness/target/attach.sh {' '.join(objects)}")
    support = ["runtime.c", *GENERATED, *COMPILED_APART]
    linked = ["repro.o", *(Path(name).with_suffix(".o").name for name in support), *objects]
    recipe += [
        f"$(CC) {harness} -c ../repro.c {' '.join(f'../harness/{name}' for name in support)}",
        f"$(CC) {harness} -DAFTER_TARGET -c ../harness/target/thread_marks.c -o after.o",
        f"$({'CXX' if target.has_cxx else 'CC'}) {' '.join(linked)} after.o "
        f"{words(link_flags(target, variant))} -o repro",
    ]
    settings = words([f"{k}={v}" for k, v in LIBRARY_ENVIRONMENT.items() if target.library])
    return (
        "# Builds repro.c with the allocator as it is now, and runs it. It fails while the bug is\n"
        "# there. harness/ holds the rules and the simulated memory; nothing else is needed.\n"
        "ifeq ($(origin CC),default)\n"
        f"CC := $(firstword $(foreach name,clang-{clang_major()} clang,"
        "$(if $(shell command -v $(name)),$(name))) cc)\n"
        "endif\n"
        "ifeq ($(origin CXX),default)\n"
        "CXX := $(if $(findstring clang,$(CC)),$(CC) --driver-mode=g++,c++)\n"
        "endif\n\n"
        ".PHONY: run build\n"
        f"run: build\n\t@{settings} build/repro\n\n"
        "build:\n\t@rm -rf build && mkdir build\n"
        + "".join(f"\t@cd build && {line}\n" for line in recipe)
    )


def complete_repro(folder: Path, finding: Finding, programs: Programs) -> None:
    """A note fails nothing, so it keeps only its trace."""
    if not finding.counts:
        (folder / "repro.c").unlink()
        return
    copy_harness(folder / "harness", programs)
    (folder / "Makefile").write_text(makefile(programs), errors="surrogateescape")
