"""Which further builds a target needs. One that would have the same code is left out."""
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..target.compilers import own_compiler
from ..target.machine_code import disassembly
from ..target.target import Target, language_of
from ..tools import require
from .object_cache import DoesNotCompile, compile_object
from .recipe import DEFAULT, MEASURED, OWN, RELEASE, THREADS, ZEROED, Recipe, Variant
from .run_tool import in_parallel

LINE_MARKER = re.compile(rb'^# \d+ "(.*)".*\n', re.MULTILINE)


def outputs_of(recipe: Recipe, folder: Path) -> list[Path]:
    """Of the sources in C and C++."""
    folder.mkdir(parents=True)
    indexes = [index for index, source in enumerate(recipe.target.sources) if language_of(source)]
    in_parallel(partial(compile_object, recipe, index, folder) for index in indexes)
    return [folder / recipe.objects[index] for index in indexes]


def preprocessed(target: Target, folder: Path, *flags: str) -> list[bytes]:
    """Less what assert.h itself declares, which depends on NDEBUG even if nothing uses it."""
    words = []
    for file in outputs_of(Recipe(target, replace(DEFAULT, flags=("-E", *flags))), folder):
        _, *parts = LINE_MARKER.split(file.read_bytes())
        words += [word for name, text in zip(parts[::2], parts[1::2])
                  if not name.endswith(b"/usr/include/assert.h") for word in text.split()]
    return words


def depends_on_ndebug(target: Target, folder: Path) -> bool:
    if any(re.fullmatch(r"-[DU]NDEBUG(=.*)?", flag) for flag in target.users_flags):
        return False
    return preprocessed(target, folder / "debug") != preprocessed(target, folder / "ndebug",
                                                                  "-DNDEBUG")


def optimised_code(target: Target, folder: Path, *flags: str) -> str:
    variant = Variant("compared", sanitizers=None, flags=("-O2", *flags))
    return re.sub(r".*file format.*", "", disassembly(outputs_of(Recipe(target, variant), folder)))


def reads_unset_locals(target: Target, folder: Path) -> bool:
    """Where the optimiser sees that every local is set before its use, the filling leaves no trace
    in the code. A sanitizer would keep it from seeing that."""
    return optimised_code(target, folder / "filled") != optimised_code(target, folder / "zeroed",
                                                                       *ZEROED.flags)


def own_variant(target: Target, flags: tuple[str, ...], folder: Path) -> Variant:
    """Where the user names no compiler, the code may be meant for clang alone."""
    variant = replace(OWN, compiler=own_compiler(target.options.compiler), flags=flags)
    try:
        if not target.options.compiler:
            checking = replace(variant, flags=(*flags, "-fsyntax-only"))
            outputs_of(Recipe(target, checking), folder / "syntax")
    except DoesNotCompile:
        return replace(variant, compiler=require("clang"))
    return variant


def further_variants(target: Target, folder: Path) -> dict[Variant, str]:
    """Each with its description."""
    variants = {}
    is_users = not target.is_builtin or target.options.source
    ndebug = ("-DNDEBUG",) if is_users and depends_on_ndebug(target, folder) else ()
    if ndebug:
        variants[RELEASE] = "with -DNDEBUG"
    elif not target.is_builtin and reads_unset_locals(target, folder):
        variants[ZEROED] = "with unset locals as 0"
    levels = [flag for flag in target.users_flags if flag.startswith("-O")]
    if (levels or target.compiler) and any(map(language_of, target.sources)):
        own = own_variant(target, ndebug, folder)
        variants[own] = " ".join(["as built by", Path(own.compiler).name, *levels[-1:], *ndebug])
    if target.options.max_steps:
        variants[MEASURED] = f"optimised, with at most {target.options.max_steps:,} steps in a call"
    if target.options.threads > 1:
        variants[THREADS] = f"on {target.options.threads} threads"
    return variants
