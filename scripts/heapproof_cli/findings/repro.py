"""What a finding's repro.c needs around it: a Makefile, and a copy of the rules and the memory."""
import shlex
import shutil
from pathlib import Path

from ..builder.flags import HARNESS_FLAGS, is_cxx, link_flags, source_flags
from ..builder.harness import RUNTIME_FOLDERS
from ..builder.programs import Programs
from ..paths import FUZZ
from ..target.libraries import LIBRARY_ENVIRONMENT
from .model import Finding

ALSO_COPIED = (
    "include/heapproof/target.h",
    "target/attach.sh",
    "target/simulated.txt",
    "target/thread_marks.c",
    "triage/repro.h",
    "triage/repro_runtime.c",
    "trace/trace.c",
    "trace/write.c",
    "target/hooks.c",
    "target/library.c",
)


def words(arguments: list[str]) -> str:
    """Quoted for the shell, and then for make."""
    return shlex.join(arguments).replace("$", "$$")


def copy_harness(folder: Path, programs: Programs) -> None:
    patterns = [f"{name}/*.[ch]" for name in RUNTIME_FOLDERS] + list(ALSO_COPIED)
    patterns += ["trace/trace.h", "trace/write.h", "trace/random.h", "target/target.h"]
    if programs.target.lab:
        patterns.append("target/lab/*.h")
    for pattern in patterns:
        for file in FUZZ.glob(pattern):
            copy = folder / file.relative_to(FUZZ)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    for generated in ("binding.c", "profile.c"):
        shutil.copyfile(programs.folder / generated, folder / "target" / generated)


def makefile(programs: Programs) -> str:
    target, variant = programs.target, programs.variant
    objects = [f"{index}.o" for index in range(len(target.sources))]
    harness = words([*HARNESS_FLAGS, f"-m{target.bits}", "-I../harness", "-I../harness/include"])
    recipe = [
        f"$({'CXX' if is_cxx(source) else 'CC'}) "
        + words([*source_flags(target, variant, source, Path("../harness")), "-o", name])
        for source, name in zip(target.sources, objects)
    ]
    if objects:
        recipe.append(f"sh ../harness/target/attach.sh {' '.join(objects)}")
    recipe += [
        f"$(CC) {harness} -c ../repro.c ../harness/*/*.c",
        f"$(CC) {harness} -DAFTER_TARGET -c ../harness/target/thread_marks.c -o _after.o",
        f"$({'CXX' if target.has_cxx else 'CC'}) [a-z]*.o {' '.join(objects)} _after.o "
        f"{words(link_flags(target, variant))} -o repro",
    ]
    settings = words([f"{k}={v}" for k, v in LIBRARY_ENVIRONMENT.items() if target.library])
    return (
        "# Builds repro.c with the allocator as it is now, and runs it. It fails while the bug is\n"
        "# there. harness/ holds the rules and the simulated memory; nothing else is needed.\n"
        "ifeq ($(origin CC),default)\n"
        "CC := $(if $(shell command -v clang),clang,cc)\n"
        "CXX := $(if $(shell command -v clang++),clang++,c++)\n"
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
