"""Keeps the objects of this project's own allocators, which take longer to compile than to run."""
import hashlib
import shutil
from functools import cache
from pathlib import Path

from ..paths import ALLOCATOR, FUZZ, cache_dir
from ..target.resolve import Target
from .run_tool import run_tool
from .workspace import cached_folder


@cache
def own_sources_digest() -> bytes:
    digest = hashlib.sha256()
    for folder in (ALLOCATOR, FUZZ / "include", FUZZ / "target"):
        for file in sorted(folder.rglob("*.[ch]")):
            digest.update(bytes(file) + file.read_bytes())
    return digest.digest()


def compile_object(target: Target, command: list[str], output: Path, failure: str) -> None:
    """Whatever reads a file of the user's is compiled anew."""
    command = [*command, "-o", output.name]
    only_macros = all(flag.startswith(("-D", "-U")) for flag in target.options.compiler_flags)
    if not target.is_builtin or target.options.source or not only_macros:
        run_tool(command, output.parent, failure)
        return
    key = repr((command, Path(command[0]).resolve().stat().st_mtime)).encode()
    kept = cache_dir() / "objects" / hashlib.sha256(key + own_sources_digest()).hexdigest()[:24]
    cached_folder(kept, lambda folder: run_tool(command, folder, failure))
    for file in kept.iterdir():  # with the list of its headers
        shutil.copyfile(file, output.with_name(file.name))
