"""A target without checks or sanitizers, linked with the program of fuzz/compare/meter.c."""
import re
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Iterator

from ..paths import FUZZ
from ..target.resolve import Target
from .flags import Variant, link_flags, source_flags
from .harness import Harness
from .object_cache import compile_object
from .programs import ATTACH, Programs, attach_and_link, compiler, write_binding
from .run_tool import in_parallel
from .workspace import workspace

# The rest of libc stays built in, so that a small memcpy is inlined as in the user's own build.
ALLOCATION_CALLS = ("malloc", "calloc", "realloc", "free", "memalign", "aligned_alloc", "valloc")
FOR_CHECKING = re.compile(
    r"-f(no-)?sanitize=.*|-fno-builtin|-fno-optimize-sibling-calls|-ftrivial-auto-var-init=.*")
LEFT_TO_LIBC = re.compile(r"(mem(cpy|move|set)|(pthread_mutex|mtx)_\w+) .*")


def without_checks(flags: list[str]) -> list[str]:
    return ["-O2" if flag == "-O1" else flag for flag in flags if not FOR_CHECKING.fullmatch(flag)]


def variant_for(target: Target) -> Variant:
    flags = ["-DHEAPPROOF_UNCHECKED", *(f"-fno-builtin-{name}" for name in ALLOCATION_CALLS)]
    return Variant("optimised", flags=(*flags, *([] if target.lab else ["-DNDEBUG"])))


def compile_source(programs: Programs, index: int) -> None:
    source = programs.target.sources[index]
    flags = without_checks(source_flags(programs.target, programs.variant, source, FUZZ))
    command = [*compiler("tool", False), "-mllvm", "-dwarf-inlined-strings=Enable", *flags]
    failure = f"{source.name} does not compile with -O2 -DNDEBUG"
    compile_object(programs.target, command, programs.objects("tool")[index], failure)


def metering_attach(folder: Path) -> Path:
    """attach.sh, beside a list that sends the calls for memory through compare/metered.c."""
    metered = re.findall(r"^METERED\((\w+)", (FUZZ / "compare/metered.c").read_text(), re.M)
    lines = ["heapproof_grow metered_grow"]
    for line in ATTACH.with_name("simulated.txt").read_text().splitlines():
        name, _, simulated = line.partition(" ")
        if not LEFT_TO_LIBC.fullmatch(line):
            lines.append(f"{name} metered_{simulated}" if simulated in metered else line)
    (folder / "simulated.txt").write_text("\n".join(lines) + "\n")
    (folder / ATTACH.name).symlink_to(ATTACH)
    return folder / ATTACH.name


@contextmanager
def built_optimised(target: Target) -> Iterator[Programs]:
    """The meter takes the place of the tool."""
    harness = Harness(target.bits)
    with workspace() as folder:
        programs = Programs(target, variant_for(target), folder)
        programs.tool.parent.mkdir()
        sources = [partial(compile_source, programs, i) for i in range(len(target.sources))]
        in_parallel([*harness.jobs(["meter", "marks"]), *sources])
        write_binding(programs)
        flags = [*without_checks(link_flags(target, programs.variant)), "-Wl,--wrap=mallopt"]
        attach = metering_attach(folder)
        attach_and_link(programs, "tool", harness, attach, harness.objects("meter"), flags)
        yield programs
