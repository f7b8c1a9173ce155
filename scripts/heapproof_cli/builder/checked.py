"""A target under sanitizers and coverage, as campaigns and replays run it."""
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Iterable, Iterator

from ..errors import CannotRun
from ..target.target import Target, language_of
from ..toolchain import afl_compiler, afl_driver
from .harness import Harness
from .programs import COVER, Built, Programs, compile_all, link_all
from .recipe import DEFAULT, MEASURED, Recipe, Variant, clang
from .run_tool import run_tool
from .rust import RUST_COVERAGE
from .variants import further_variants
from .workspace import workspace

COUNTING_STEPS = ("-fprofile-instr-generate",)  # for fuzz/base/work.c
PROFILING = (*COUNTING_STEPS, "-fcoverage-mapping")
# What a target's objects get for each program. Its constants take the place of trace-cmp.
INSTRUMENTATION = {
    "tool": PROFILING,
    "libfuzzer": ("-fsanitize-coverage=inline-8bit-counters,pc-table", *COUNTING_STEPS),
    "afl": COUNTING_STEPS,
}
LINKING = {"tool": PROFILING, "libfuzzer": ("-fsanitize=fuzzer",)}


def checked_recipe(target: Target, variant: Variant, part: str) -> Recipe:
    linker = afl_compiler if part == "afl" else clang
    # Sanitizers make the accessors of our own allocators look too large to inline.
    inlining = ("-mllvm", "-inline-threshold=900") if target.is_builtin and part != "tool" else ()
    compiler, flags = (clang, ()) if variant.counts_blocks or variant.compiler else (
        linker, (*INSTRUMENTATION[part], *inlining))
    return Recipe(target, variant, part, compiler, linker,
                  compile_flags=(*flags, "-MMD"),
                  link_flags=tuple(afl_driver()) if part == "afl" else LINKING[part],
                  instrumenting_rust=() if variant.counts_blocks else RUST_COVERAGE[part])


def check_combination(target: Target, engine: str | None) -> None:
    why_32 = "" if target.options.bits else " (as its own build is; --bits 64 overrides that)"
    if target.options.max_steps and not (target.rust or any(map(language_of, target.sources))):
        raise CannotRun(f"steps are counted in sources, and {target.name} has none: leave out "
                        "--max-steps")
    if target.bits == 32 and engine == "afl":
        raise CannotRun(
            f"Debian's AFL++ has no runtime for a 32-bit target{why_32}: use --engine libfuzzer"
        )
    if target.bits == 32 and target.options.threads > 1:
        raise CannotRun(f"a 32-bit target{why_32} runs on one thread only: leave out --threads")


def build_checked(
    target: Target, engine: str | None, folder: Path, only: Iterable[Variant] | None = None
) -> Built:
    """`only` has the builds to make besides the default one, if not all that differ are wanted."""

    def programs_of(variant: Variant) -> Programs:
        parts = ["tool", *filter(None, [engine])]
        programs = Programs.of(folder, *(checked_recipe(target, variant, part) for part in parts))
        if engine and variant.has_threads and any(map(language_of, target.sources)):
            programs.recipes[COVER] = replace(programs.recipes["tool"], compile_flags=PROFILING)
        return programs

    check_combination(target, engine)
    harness, default = Harness(target.bits), programs_of(DEFAULT)
    compile_all([default], harness, ["afl-mutator"] if engine == "afl" else [])
    others = (further_variants(target, folder / "compared") if only is None
              else dict.fromkeys(only, ""))
    variants = [default, *map(programs_of, others)]
    compile_all(variants[1:], harness)
    build = link_all(variants, harness)
    for programs in variants if engine == "afl" else []:
        command = [*clang(False), "-shared", *map(str, harness.objects("afl-mutator")), "profile.o"]
        run_tool([*command, "-o", "mutator.so"], programs.folder, "the mutator does not link")
    if others and only is None:
        build.description.append(("also", ", and ".join(others.values())))
    return build


def build_alone(target: Target, variant: Variant, folder: Path) -> Programs:
    """Only its tool."""
    programs = Programs.of(folder, checked_recipe(target, variant, "tool"))
    harness = Harness(target.bits)
    compile_all([programs], harness)
    link_all([programs], harness)
    return programs


def measured_build(build: Built) -> Programs:
    """The one whose costs count. A library has only one build."""
    default = build.variants[0]
    made = [each for each in build.variants if each.variant.is_measured or each.target.library]
    return made[0] if made else build_alone(default.target, MEASURED, default.folder.parent)


@contextmanager
def built(target: Target, engine: str | None = None) -> Iterator[Built]:
    """The programs exist while the context lasts. A user's target is always compiled anew."""
    with workspace() as folder:
        yield build_checked(target, engine, folder)
