"""A target, once the words of the command line have become files. kinds.py has the other kinds."""
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import ClassVar

from ..paths import PUBLIC_HEADERS
from .options import Options
from .rust import RustCode

C_SUFFIXES = (".c",)
CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C")
HEADER_SUFFIXES = {".h": "c", ".hh": "c++", ".hpp": "c++"}
PREBUILT_SUFFIXES = (".o", ".a")


@dataclass(frozen=True)
class Target:
    """Sources in C and C++, with any objects and archives."""

    may_need_adapter: ClassVar[bool] = True  # so heapproof tries to write one
    harness_headers: ClassVar[tuple[Path, ...]] = (PUBLIC_HEADERS,)
    timing_flags: ClassVar[tuple[str, ...]] = ("-DNDEBUG",)
    environment: ClassVar[dict[str, str]] = {}  # that its programs need

    name: str
    options: Options
    bits: int
    sources: tuple[Path, ...] = ()  # C, C++, objects and archives
    flags: tuple[str, ...] = ()  # for the compiler, besides the user's
    library: Path | None = None
    is_builtin: bool = False
    file_flags: dict[Path, tuple[str, ...]] = field(default_factory=dict)  # the project's own
    unsorted: tuple[Path, ...] = ()  # those sources that may belong to a program of the project
    rust: RustCode | None = None
    adapter: Path | None = None  # if heapproof wrote it
    compiler: str = ""  # the user's, for every build of code that clang does not accept
    remarks: tuple[tuple[str, str], ...] = ()  # for the first lines of output, as label and text

    @property
    def has_cxx(self) -> bool:
        """A prebuilt file may hold C++."""
        return any(self.language(source) != "c" for source in self.sources)

    def language(self, source: Path) -> str | None:
        """-x, and a compiler of C++, override the suffix. So does -std, for a .h file."""
        chosen = [flag[2:] for flag in self.file_flags.get(source, ()) if flag in ("-xc", "-xc++")]
        if source.suffix == ".h" and "++" in (self.options.standard or ""):
            chosen.insert(0, "c++")
        return language_of(source) and (chosen[-1] if chosen else language_of(source))

    @property
    def users_flags(self) -> list[str]:
        return [*chain(*self.file_flags.values()), *self.options.compiler_flags]

    @property
    def units(self) -> list[Path]:
        """Each becomes one object."""
        return list(self.sources)

    @property
    def labels(self) -> list[str]:
        """What users know each unit as."""
        return [source.name for source in self.sources]

    @property
    def source_files(self) -> list[Path]:
        """In any language, less the headers."""
        return list(self.sources)

    @property
    def has_coverage(self) -> bool:
        return not self.compiler

    @property
    def description(self) -> list[tuple[str, str]]:
        return [("target", f"{self.name} ({self.bits}-bit)"), *self.remarks]

    @property
    def known_alignment(self) -> int | None:
        """That it promises even if no one states it."""
        return None

    def profile_members(self, prefix: str) -> dict[str, int]:
        """Those of struct profile that follow from the kind, not from the code."""
        return {}


def language_of(source: Path) -> str | None:
    if source.suffix in C_SUFFIXES + CXX_SUFFIXES:
        return "c" if source.suffix in C_SUFFIXES else "c++"
    return HEADER_SUFFIXES.get(source.suffix)
