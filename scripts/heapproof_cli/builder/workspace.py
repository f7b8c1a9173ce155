"""A folder in the cache for one build of a target."""
import fcntl
import os
import shutil
import tempfile
import time
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Callable, Iterator

from ..paths import cache_dir

PREFIX = "target-"
CHECKSUMS = ".checksums"
SETTLED_SECONDS = 60  # a folder any newer may not have been locked yet


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Raises BlockingIOError if another process holds it. The lock ends with the process."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(handle)


def remove_abandoned() -> None:
    for folder in cache_dir().glob(f"{PREFIX}*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > SETTLED_SECONDS:
                with locked(folder):
                    shutil.rmtree(folder)


def checksums(folder: Path) -> bytes:
    files = sorted(file for file in folder.rglob("*") if file.is_file() and file.name != CHECKSUMS)
    return repr([(file.name, zlib.crc32(file.read_bytes())) for file in files]).encode()


def is_whole(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / CHECKSUMS).read_bytes() == checksums(folder)
    return False


def cached_folder(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Made if it is absent or damaged. No other process sees it before it is whole."""
    if not is_whole(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with workspace() as scratch:
            new = scratch / "new"
            new.mkdir()
            fill(new)
            (new / CHECKSUMS).write_bytes(checksums(new))
            with suppress(OSError):  # another process was first
                if folder.exists() and not is_whole(folder):
                    folder.rename(scratch / "damaged")
                new.rename(folder)
    return folder


@contextmanager
def workspace() -> Iterator[Path]:
    """Removed afterwards, or by a later run if this one is killed."""
    cache_dir().mkdir(parents=True, exist_ok=True)
    remove_abandoned()
    with tempfile.TemporaryDirectory(dir=cache_dir(), prefix=PREFIX) as name, locked(Path(name)):
        yield Path(name)
