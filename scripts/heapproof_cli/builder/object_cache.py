"""Keeps the objects of this project's own allocators, which take longer to compile than to run."""
import hashlib
import shutil
from functools import cache
from pathlib import Path

from ..paths import ALLOCATOR, OWN_ADAPTERS, PUBLIC_HEADERS, cache_dir
from ..target.target import language_of
from .recipe import Recipe
from .run_tool import ToolFailed, run_tool
from .rust import rust_tools
from .workspace import cached_folder


class DoesNotCompile(ToolFailed):
    """Another compiler might accept the source."""


@cache
def own_sources_digest() -> bytes:
    digest = hashlib.sha256()
    for folder in (ALLOCATOR, PUBLIC_HEADERS, OWN_ADAPTERS):
        for file in sorted(folder.rglob("*.[ch]")):
            digest.update(bytes(file) + file.read_bytes())
    return digest.digest()


def compile_object(recipe: Recipe, index: int, folder: Path) -> None:
    """Whatever reads a file of the user's is compiled anew."""
    target, command = recipe.target, recipe.compile(index)
    unit = target.units[index]
    may_be_cxx = unit.suffix == ".h" and target.language(unit) == "c"
    hint = f"(-I, -D{', -x c++' if may_be_cxx else ''} and -include may help)"
    hint = hint if recipe.variant.is_checked else "with -O2 -DNDEBUG"
    hint = f"with {recipe.own_compiler}" if recipe.own_compiler else hint
    problem = f"does not compile {hint}" if language_of(unit) else "does not build"
    failure = f"{target.labels[index]} {problem}"
    if target.rust and index == len(target.sources):
        command = ["env", *rust_tools(target.rust), *command]
    only_macros = all(flag.startswith(("-D", "-U")) for flag in target.options.compiler_flags)
    if not target.is_builtin or target.options.source or recipe.is_users or not only_macros:
        try:
            run_tool(command, folder, failure)
        except ToolFailed as error:
            is_c = language_of(target.units[index])
            raise DoesNotCompile(failure, error.output) if is_c else error
        return
    key = repr((command, Path(recipe.compiler(False)[0]).resolve().stat().st_mtime)).encode()
    kept = cache_dir() / "objects" / hashlib.sha256(key + own_sources_digest()).hexdigest()[:24]
    cached_folder(kept, lambda scratch: run_tool(command, scratch, failure))
    for file in kept.glob(f"{index}.*"):  # with the list of its headers
        shutil.copyfile(file, folder / file.name)
