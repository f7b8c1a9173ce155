"""Writes the files under --out, and never replaces or deletes one that heapproof did not write.

A folder's ledger holds a digest of each file as it was written, so a later edit shows. A file
that no ledger lists, such as one of release 0.1.0, is recognised by how it starts.
"""
import fcntl
import hashlib
import json
import mmap
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import CannotRun

LEDGER = ".heapproof-digests"
JSON_START = rb'\{\s*"format": \d+,\s*'
CSV_START = rb"(\xef\xbb\xbf)?"
# A file's name, and what a file of ours by that name starts with.
SIGNATURES = {
    r"summary\.json": JSON_START + rb'"target": [^\n]*\s*"engine": "(libfuzzer|afl)",\s*"seed"',
    r"(report|compare|mutants)\.html":
        rb"\s*<!DOCTYPE html>.{,400}<title>[^<]* \xc2\xb7 heapproof</title>",
    r"junit\.xml": rb'<\?xml [^>]*>\s*<testsuites name="heapproof"',
    r"results\.sarif": rb'\{.{,300}"driver": \{\s*"name": "heapproof"',
    r"each\.csv": CSV_START + rb"target,result,calls,findings,kinds,message,folder[,\r\n]",
    r"each\.json": JSON_START + rb'"engine": "(libfuzzer|afl)",\s*"seed"',
    r"output\.txt": rb"target    \S|heapproof: |usage: heapproof |Traceback ",
    r"compare(-overall)?\.csv":
        CSV_START + rb"(trace,calls,peak_payload,)?target,status,rank,peak_footprint,",
    r"compare\.json": JSON_START + rb'"targets": \[\s*\{\s*"target"',
    r"mutants\.json": JSON_START + rb'"target": [^\n]*\s*"fingerprint"',
    r"proofs\.json": JSON_START + rb'"passed": \w+,\s*"complete"',
    r"open-goals/.*\.log": rb".*\[wp\] Proved goals: ",
    r"finding\.json": JSON_START + rb'"origin"',
    r"trace\.txt|costs/\w+\.txt": rb"# [a-z-]+: ",
    r"repro\.c": rb'/\* [^\n]*\n   `make` builds this ',
    r"Makefile": rb"# Builds repro\.c ",
    r"harness/.*": rb"",
}


def in_the_way(path: Path, why: str = "heapproof did not write it") -> CannotRun:
    return CannotRun(f"{path} is in the way, and {why}: move it, or choose another place to write")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CannotRun(f"--out {folder}: cannot make this folder ({error.strerror})") from error


def require_folder(path: Path) -> None:
    """For a folder that heapproof only adds to. It need not exist yet."""
    if os.path.lexists(path) and not path.is_dir():
        raise in_the_way(path, "it is not a folder")


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_ledger(folder: Path) -> dict[str, list[str]]:
    """One that a full disk or a kill cut short lists nothing."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, TypeError, RecursionError):
        return dict(json.loads((folder / LEDGER).read_bytes()))
    return {}


@contextmanager
def changing_ledger(folder: Path) -> Iterator[dict[str, list[str]]]:
    """Locked, since different commands may share a folder."""
    with open(os.open(folder / LEDGER, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666), "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        ledger = read_ledger(folder)
        yield ledger
        file.truncate()
        json.dump(ledger, file, indent=0)


def require_ours(path: Path, signature: bytes | None, digests: Iterable[str] = ()) -> None:
    """Passes if replacing the file loses nothing: it is absent, empty, or as heapproof left it."""
    if not os.path.lexists(path):
        return
    if path.is_symlink() or not path.is_file():
        raise in_the_way(path)
    if path.stat().st_size == 0:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if digests and digest_of(path) not in digests:
            raise in_the_way(path, "it has changed since heapproof wrote it")
        if not digests and (signature is None or not re.match(signature, content, re.DOTALL)):
            raise in_the_way(path)


def require_replaceable(folder: Path, names: Iterable[str]) -> None:
    ledger = read_ledger(folder)
    for name in names:
        for parent in Path(name).parents[:-1]:
            require_folder(folder / parent)
        signatures = (start for pattern, start in SIGNATURES.items() if re.fullmatch(pattern, name))
        require_ours(folder / name, next(signatures, None), ledger.get(name, ()))


def require_only(folder: Path, pattern: str) -> None:
    """For a folder that heapproof empties: the path of each file in it must match the pattern."""
    if folder.is_symlink():
        raise in_the_way(folder)
    require_folder(folder)
    for path in sorted(folder.rglob("*")):
        is_folder = path.is_dir() and not path.is_symlink()
        if not is_folder and not re.fullmatch(pattern, str(path.relative_to(folder))):
            raise in_the_way(path)


def remove_results(folder: Path, names: Iterable[str]) -> None:
    """Called before any work, so that a run that fails does not seem to have the results of the
    one before. It removes all that are ours, even if another is in the way."""
    obstacles = []
    for name in names:
        try:
            require_replaceable(folder, [name])
        except CannotRun as error:
            obstacles.append(error)
            continue
        if (folder / name).exists():
            (folder / name).unlink()
    if obstacles:
        raise obstacles[0]


def move_in(folder: Path, files: dict[str, Path]) -> None:
    """Gives each file its name in the folder, in order. They must be on one file system."""
    require_replaceable(folder, files)
    with changing_ledger(folder) as ledger:
        for name, file in files.items():
            # Both, since this process may be killed before the new file is in place.
            ledger[name] = [digest_of(each) for each in (folder / name, file) if each.exists()]
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.replace(folder / name)


def write_whole(path: Path, text: str, within: Path | None = None) -> None:
    """No reader sees half of it. `within` is the folder with the ledger, if not the file's own."""
    folder = within or path.parent
    partial = folder / f".{path.name}.{secrets.token_hex(4)}.partial"
    try:
        partial.write_text(text, encoding="utf-8", errors="replace")
        move_in(folder, {str(path.relative_to(folder)): partial})
    finally:
        partial.unlink(missing_ok=True)
