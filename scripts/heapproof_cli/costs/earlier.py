"""The target of --against: the same options, with the files of an earlier version."""
import os
import shutil
import subprocess
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from ..builder.programs import Programs
from ..errors import CannotRun
from ..paths import PUBLIC_HEADERS
from ..target.resolve import is_adapter
from ..target.target import HEADER_SUFFIXES, Target, language_of
from ..tools import require

T = TypeVar("T")
NOT_SOURCES = (".*", "target", "heapproof-out")  # folders that may be large


@dataclass(frozen=True)
class EarlierSources:
    """A tree in which each file has the place of today's, as a path from the root."""

    tree: Path

    def place_of(self, file: Path) -> Path:
        return self.tree / os.path.abspath(file).lstrip("/")

    def put(self, file: Path, place: Path) -> None:
        self.place_of(place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, self.place_of(place))

    def take_file(self, old: Path, files: list[Path]) -> None:
        """It stands in for the one of its name, or else for the only source. So do its headers."""
        own = [file for file in files if file.suffix == old.suffix and not is_adapter(file)]
        same = [file for file in files if file.name == old.name] or own or [
            file for file in files if file.suffix == old.suffix]
        if len(same) != 1:
            raise CannotRun(f"--against {old}: it is not clear which source this stands in for; "
                            "give it that source's name, or name a folder")
        for header in (each for each in old.parent.iterdir() if each.suffix in HEADER_SUFFIXES):
            places = [file for file in files if file.name == header.name]
            self.put(header, places[0] if places else same[0].with_name(header.name))
        self.put(old, same[0])

    def take_folder(self, old: Path, files: list[Path]) -> None:
        """It stands in for the folder with which it shares the most files."""
        shared = {parent: sum((old / file.relative_to(parent)).is_file()
                              for file in files if file.is_relative_to(parent))
                  for parent in sorted({parent for file in files for parent in file.parents})}
        root = max(shared, key=lambda parent: (shared[parent], len(parent.parts)))
        if shared[root] == 0:
            raise CannotRun(f"--against {old}: this folder holds none of the target's files")
        needed = {name for file in files for name in file.parts}

        def ignored(folder: str, names: list[str]) -> set[str]:
            """copytree's own test for a dangling link takes every relative one for such."""
            dangling = {name for name in names if not Path(folder, name).exists()}
            return shutil.ignore_patterns(*NOT_SOURCES)(folder, names) - needed | dangling

        shutil.copytree(old, self.place_of(root), ignore=ignored)

    def take_revision(self, revision: str, files: list[Path]) -> None:
        """Through an index of our own. `git archive` would leave out what has export-ignore."""
        def git(folder: Path, *words: str) -> bytes | None:
            done = subprocess.run(
                [require("git"), "-C", folder, "-c", f"core.hooksPath={os.devnull}", "-c",
                 "core.splitIndex=false", *words], capture_output=True,
                env=os.environ | {"GIT_INDEX_FILE": f"{self.tree}.index"})
            return done.stdout if done.returncode == 0 else None

        folder = max(files, key=lambda file: file.stat().st_size).parent
        root = folder / os.fsdecode(git(folder, "rev-parse", "--show-cdup") or b"").strip()
        self.tree.mkdir(parents=True)
        if None in (git(root, "read-tree", "--end-of-options", f"{revision}^{{commit}}"),
                    git(root, "checkout-index", "--all", f"--prefix={self.place_of(root)}/")):
            raise CannotRun(f"--against {revision}: this is no file, no folder, and no revision of "
                            f"a Git repository around {folder}")
        for link in list(filter(Path.is_symlink, self.tree.rglob("*"))):
            if not (link.exists() and link.resolve().is_relative_to(self.tree.resolve())):
                link.unlink()  # or today's file would be copied through it

    def moved(self, value: T) -> T:
        """With each path that has a place in the tree, also within a compiler's flag."""
        result: Any = value
        if is_dataclass(value):
            result = replace(result, **{each.name: self.moved(getattr(value, each.name))
                                        for each in fields(value)})
        elif isinstance(value, dict):
            result = {self.moved(key): self.moved(each) for key, each in value.items()}
        elif isinstance(value, tuple):
            result = tuple(map(self.moved, value))
        elif isinstance(value, Path) and self.place_of(value).exists():
            result = self.place_of(value)
        elif isinstance(value, str) and "/" in value and not value.startswith("-D"):
            flag, slash, path = value.partition("/")
            is_path = flag in ("", "-I", "-L", "-iquote", "-isystem", "-idirafter", "-include")
            result = f"{flag}{self.moved(Path(slash + path))}" if is_path else value
        return result  # type: ignore[no-any-return]


def other_sources(target: Target, files: list[Path], earlier: EarlierSources) -> list[Path]:
    """Those that the earlier version had in a folder whose sources are all the target's."""
    def sources_in(folder: Path) -> set[str]:
        return {file.name for file in folder.glob("*")
                if language_of(file) and file.suffix not in HEADER_SUFFIXES}

    folders = [folder for folder in dict.fromkeys(source.parent for source in target.sources)
               if {folder / name for name in sources_in(folder)} <= {*files}]
    return [folder / name for folder in folders
            for name in sorted(sources_in(earlier.place_of(folder)) - sources_in(folder))]


def earlier_targets(against: str, programs: Programs, earlier: EarlierSources) -> list[Target]:
    """Sources may have been added, split or renamed since, so there can be several readings. The
    first that builds is the one. What the earlier version lacks is taken from today's."""
    target, old = programs.target, Path(against)
    if target.library:
        if not old.is_file():
            raise CannotRun(f"--against {against}: for a library, name the earlier library's file")
        return [replace(target, library=old.resolve())]
    files = [Path(os.path.abspath(file)) for file in programs.files_read
             if not file.is_relative_to(PUBLIC_HEADERS)]
    if old.is_file():
        earlier.take_file(old, files)
    elif old.is_dir():
        earlier.take_folder(old, files)
    else:
        earlier.take_revision(against, [file for file in files if file != target.adapter])
    added = [file for file in files if not earlier.place_of(file).exists()]
    removed = other_sources(target, files, earlier)
    for file in added:
        earlier.put(file, file)
    kept = [source for source in target.sources if source not in added or is_adapter(source)]
    readings = dict.fromkeys([target.sources, (*kept, *removed), (*kept,)])
    return [earlier.moved(replace(target, sources=sources)) for sources in readings]
