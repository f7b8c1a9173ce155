"""Quick builds of a target's files, only to see what they define."""
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..builder.object_cache import compile_object
from ..builder.programs import files_listed
from ..builder.recipe import Recipe, Variant
from ..builder.run_tool import in_parallel
from ..builder.workspace import workspace
from ..errors import CannotRun
from ..target.objects import Contents, read_contents
from ..target.signatures import Function
from ..target.target import HEADER_SUFFIXES, Target
from .classes import class_methods

PLAIN = Variant("survey", sanitizers=None)
MAIN = re.compile(rb"\bmain\s*\(")


def symbols_of(recipe: Recipe, index: int, folder: Path, found: dict[Path, Contents]) -> None:
    source = recipe.target.sources[index]
    try:
        compile_object(recipe, index, folder)
    except CannotRun:
        if not (source in recipe.target.unsorted and MAIN.search(source.read_bytes())):
            raise
    else:
        files = {folder / recipe.objects[index]: source.name}
        found[source] = read_contents(files, recipe.target.bits)


def without_programs(target: Target) -> Target:
    """Leaves out the project's files that define main, and those that need what only they define,
    as the files of a test suite do."""
    if not target.unsorted:
        return target
    recipe = Recipe(replace(target, rust=None), PLAIN)
    found: dict[Path, Contents] = {}
    with workspace() as folder:
        in_parallel(partial(symbols_of, recipe, index, folder, found)
                    for index in range(len(target.sources)))
    kept = [source for source in target.sources if source in found]
    leaving = [source for source in kept if "main" in found[source].defined]
    gone: set[str] = set()
    while leaving := [source for source in leaving if source in target.unsorted]:
        kept = [source for source in kept if source not in leaving]
        gone = gone.union(*(found[source].defined for source in leaving))
        gone = gone.difference(*(found[source].defined for source in kept))
        # The allocator itself may leave a hook to each program. That is then named as missing.
        used = set().union(*(found[source].needed for source in found))
        leaving = [source for source in kept
                   if found[source].needed & gone and not found[source].strong & used]
    if not kept:
        raise CannotRun(f"{target.name}: each of its files defines main: name those to take")
    left_out = [source.name for source in target.sources if source not in kept]
    listed = ", ".join(left_out[:6]) + (f" and {len(left_out) - 6} more" if left_out[6:] else "")
    remarks = [("left out", f"{listed}: part of a program")] if left_out else []
    return replace(target, sources=tuple(kept), unsorted=(), remarks=(*target.remarks, *remarks))


def is_c_header(source: Path) -> bool:
    return HEADER_SUFFIXES.get(source.suffix) == "c"


def functions_of(target: Target) -> dict[Function, Path]:
    """All that an adapter could call, each with its source."""
    plain = Recipe(target, PLAIN)
    found: dict[Function, Path] = {}
    seen: set[str] = set()  # several sources may include the header of one class

    def recipe_for(source: Path) -> Recipe:
        """The functions of a header may be static, and so far unused."""
        emitting = ["-femit-all-decls"] if is_c_header(source) else []
        return replace(plain, compile_flags=("-MMD", *emitting))

    with workspace() as folder:
        in_parallel(partial(compile_object, recipe_for(source), index, folder)
                    for index, source in enumerate(target.sources))
        for index, source in enumerate(target.sources):
            file = folder / plain.objects[index]
            own = {each.resolve() for each in files_listed(file.with_suffix(".d"))}
            contents = read_contents({file: source.name}, target.bits, with_signatures=True,
                                     with_static=is_c_header(source))
            functions = [each for each in contents.functions.values()
                         if not own or Path(each.path).resolve() in own]
            if target.language(source) == "c++":
                text = "".join(each.read_text(errors="replace") for each in own)
                # What is inline is in the object only because another function happens to use it.
                functions = [each for each in functions if each.symbol in contents.strong]
                functions += class_methods(plain.compile(index), source, text, target.bits, seen)
            found |= dict.fromkeys(functions, source)
    return found
