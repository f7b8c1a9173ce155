"""The files that an engine's program needs away from the cache."""
from pathlib import Path

from .programs import Programs


def carried_files(programs: Programs, engine: str, copy: Path) -> dict[Path, Path]:
    """Each by the place that it must have, if the program is to be at `copy`."""
    files, library = {copy: programs.program(engine)}, programs.target.library
    if library and not library.name.startswith("libc.so"):  # a process can have only one libc
        files[copy.with_name(f"{copy.name}.library")] = library  # see fuzz/target/library.c
    return files
