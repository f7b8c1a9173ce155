"""compile_commands.json: the files of a project, and the flags of each."""
import json
import os
from pathlib import Path

from ..errors import CannotRun
from .compiler_line import CompilerLine, read_compiler_line, split_command
from .target import HEADER_SUFFIXES


def is_database(word: str) -> bool:
    return word.endswith(".json") and Path(word).is_file()


def entries_of(database: Path) -> list[tuple[Path, CompilerLine]]:
    entries = []
    for entry in json.loads(database.read_bytes()):
        folder = database.parent / entry["directory"]
        arguments = entry.get("arguments") or split_command(entry["command"])
        entries.append((Path(os.path.realpath(folder / entry["file"])),
                        read_compiler_line(arguments, folder)))
    return entries


def read_database(word: str) -> dict[Path, CompilerLine]:
    """A file that the project compiles twice, as for a static and a shared library, counts once."""
    try:
        entries = entries_of(Path(word).absolute())
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise CannotRun(f"{word} is no list of entries with directory, file, and command or "
                        f"arguments ({type(error).__name__}: {error})") from error
    # Meson names a precompiled header as if its source lay beside it.
    headers = {file.name: str(file) for file, _ in entries if file.suffix in HEADER_SUFFIXES}
    lines: dict[Path, CompilerLine] = {}
    for file, line in entries:
        line.flags = [flag if flag.startswith(("-", "/")) else headers.get(Path(flag).name, flag)
                      for flag in line.flags]
        if file.suffix not in HEADER_SUFFIXES and line.language in (None, "c", "c++"):
            lines.setdefault(file, line)
    return lines


def flags_in(line: CompilerLine) -> tuple[str, ...]:
    return (*([f"-x{line.language}"] if line.language else []),
            *([f"-std={line.standard}"] if line.standard else []), *line.flags)
