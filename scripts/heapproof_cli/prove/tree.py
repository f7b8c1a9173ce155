"""A private copy of the sources under proof.

Every tool runs at its top and sees only plain relative paths, and an edit made during
the run cannot put one version's hash beside another's result.
"""
import hashlib
import os
import re
import shutil
from pathlib import Path

from ..errors import CannotRun
from ..paths import shown_path
from ..target.builtins import is_amalgamation
from .amalgamation import adapt

TOPS = ("allocator", "proofs")
PROVERS = "proofs/common/provers"


def c_files(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*.c")}


def replacements(home: Path, source: Path) -> dict[str, Path]:
    """Which folders of the tree the user's folder stands for."""
    if not source.is_dir():
        raise CannotRun(f"--source {source}: no such folder")
    if is_amalgamation(source):
        return {"allocator/heap": source}
    if found := {top: source / top for top in TOPS if (source / top).is_dir()}:
        if "allocator" in found or not any(source.rglob("*.c")):
            return found
    if (source / "plan.toml").is_file() or any(source.glob("*/plan.toml")):
        return {"proofs": source}
    parts = sorted(path for path in (home / "allocator").iterdir() if path.is_dir())
    if any(c_files(source / part.name) for part in parts):
        return {"allocator": source}
    closest = max(parts, key=lambda part: len(c_files(part) & c_files(source)))
    if c_files(closest) & c_files(source):
        return {f"allocator/{closest.name}": source}
    raise CannotRun(
        f"--source {source}: this is not a copy of the checkout, of allocator/, "
        "of one allocator's folder or of proofs/"
    )


def other_files(folder: str, names: list[str]) -> list[str]:
    return [name for name in names
            if name.startswith(".") or name == "heapproof-out"
            or not (Path(folder, name).is_dir()
                    or name.endswith((".c", ".h", ".toml", ".conf", ".drv", ".gen")))]


class Tree:
    def __init__(self, home: Path, source: Path | None, top: Path) -> None:
        self.home = home
        self.top = top
        self.replaced = replacements(home, source) if source else {}
        self.origins = {name: home / name for name in TOPS} | self.replaced
        # A copy of allocator/ or of proofs/ may leave out what the user did not mean to edit.
        for part in ("allocator/include", PROVERS):
            if not self.origin(part).is_dir() and (home / part).is_dir():
                self.origins[part] = home / part
        for part, origin in sorted(self.origins.items()):
            self.copy(origin, top / part)
        if source and is_amalgamation(source):
            adapt(home, top)

    @staticmethod
    def copy(origin: Path, target: Path) -> None:
        """Contents only: the modes of a read-only prefix would make the copy hard to remove."""
        if target.exists():
            shutil.rmtree(target)
        for folder, subfolders, files in os.walk(origin, followlinks=True):
            skipped = other_files(folder, subfolders + files)
            subfolders[:] = [name for name in subfolders
                             if name not in skipped and not target.is_relative_to(
                                 Path(folder, name).absolute())]
            copy = target / Path(folder).relative_to(origin)
            copy.mkdir(parents=True, exist_ok=True)
            for name in set(files).difference(skipped):
                shutil.copyfile(Path(folder, name), copy / name)

    def origin(self, name: str) -> Path:
        part = max((part for part in self.origins if Path(name).is_relative_to(part)), key=len)
        return self.origins[part] / Path(name).relative_to(part)

    def shown(self, text: str) -> str:
        """The text, with each path of the copy replaced by the file that the user can edit."""
        def original(match: re.Match[str]) -> str:
            return shown_path(self.origin(os.path.normpath(match[0])).absolute())

        return re.sub(r"(?<![\w/])(allocator|proofs)/[\w/-]*\.\w+", original, text)

    def read(self, name: str) -> str:
        return (self.top / name).read_text("utf-8-sig", "replace")

    def glob(self, *patterns: str) -> list[str]:
        return sorted({str(path.relative_to(self.top)) for pattern in patterns
                       for path in self.top.glob(pattern) if path.is_file()})

    def digest(self, name: str) -> str:
        return hashlib.sha256((self.top / name).read_bytes()).hexdigest()

    def edited(self) -> list[str]:
        """The allocator's files that are not as they were shipped."""
        return [name for name in self.glob("allocator/**/*.[ch]")
                if not (self.home / name).is_file()
                or (self.home / name).read_bytes() != (self.top / name).read_bytes()]
