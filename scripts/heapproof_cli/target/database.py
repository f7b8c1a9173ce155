"""compile_commands.json: the files of a project, and the flags of each."""
import json
import os
from pathlib import Path

from ..errors import CannotRun
from .compiler_line import CompilerLine, read_compiler_line, split_command


def is_database(word: str) -> bool:
    return word.endswith(".json") and Path(word).is_file()


def read_database(word: str) -> dict[Path, CompilerLine]:
    """A file that the project compiles twice, as for a static and a shared library, counts once."""
    database = Path(word).absolute()
    lines: dict[Path, CompilerLine] = {}
    try:
        for entry in json.loads(database.read_bytes()):
            folder = database.parent / entry["directory"]
            file = Path(os.path.realpath(folder / entry["file"]))
            arguments = entry.get("arguments") or split_command(entry["command"])
            lines.setdefault(file, read_compiler_line(arguments[1:], folder))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise CannotRun(f"{word} is no list of entries with directory, file, and command or "
                        f"arguments ({type(error).__name__}: {error})") from error
    return lines


def flags_in(line: CompilerLine) -> tuple[str, ...]:
    return (*([f"-std={line.standard}"] if line.standard else []), *line.flags)
