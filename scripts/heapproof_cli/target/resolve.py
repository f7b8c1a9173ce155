"""From the TARGET words of a command line to the files that they mean."""
import re
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import CannotRun
from ..prove.amalgamation import HEADER, is_amalgamation
from ..toolchain import installed_file
from .builtins import BUILTINS, library_files
from .lab import DRIVER_FILES, LABS, Lab, as_the_course_set_it, detect_lab, lab_bits, lab_flags
from .libraries import LIBRARIES, find_library
from .options import Options

C_SUFFIXES = (".c",)
CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C")
HEADER_SUFFIXES = {".h": "c", ".hh": "c++", ".hpp": "c++"}


@dataclass(frozen=True)
class Target:
    name: str
    options: Options
    bits: int
    sources: tuple[Path, ...] = ()
    flags: tuple[str, ...] = ()  # for the compiler, besides the user's
    library: Path | None = None
    lab: Lab | None = None
    is_builtin: bool = False

    @property
    def has_cxx(self) -> bool:
        return any(language_of(source) == "c++" for source in self.sources)


def language_of(source: Path) -> str | None:
    if source.suffix in C_SUFFIXES + CXX_SUFFIXES:
        return "c" if source.suffix in C_SUFFIXES else "c++"
    return HEADER_SUFFIXES.get(source.suffix)


def builtin(name: str, options: Options) -> Target:
    chosen = BUILTINS[name]
    sources, include = library_files(chosen, options.source)
    flags = [f"-I{include}", *chosen.flags] + (["-DHP_ALIGN=16"] if options.align == 16 else [])
    if options.source and is_amalgamation(options.source):  # the adapter must see its header too
        flags += ["-include", str((options.source / HEADER).absolute())]
    sources += chosen.adapter_sources
    return Target(name, options, options.bits or 64, tuple(sources), tuple(flags), is_builtin=True)


def library(word: str, options: Options) -> Target:
    bits = options.bits or 64
    if word in LIBRARIES:
        options = replace(options, prefix=options.prefix or LIBRARIES[word].prefix)
        return Target(word, options, bits, library=find_library(word, bits))
    path = Path(word).resolve() if Path(word).is_file() else installed_file(word, bits)
    if path is None:
        raise CannotRun(f"{word}: there is no such library")
    return Target(word, options, bits, library=path)


def sources_in(word: str) -> list[Path]:
    path = Path(word).absolute()
    if path.is_dir():
        files = sorted(f for f in path.iterdir() if f.suffix in C_SUFFIXES + CXX_SUFFIXES)
        files = [file for file in files if not file.name.startswith(".")]
        if not files:
            raise CannotRun(f"{word}: this folder holds no C or C++ source")
        return files
    if not path.exists():
        names = ", ".join([*BUILTINS, *LIBRARIES])
        raise CannotRun(f"{word}: there is no such file, and it is none of {names}")
    if language_of(path) is None:
        raise CannotRun(f"{word}: a target is C or C++ source, a folder of it, or one .so file")
    return [path]


def from_sources(words: list[str], options: Options) -> Target:
    sources = list(dict.fromkeys(file for word in words for file in sources_in(word)))
    if any("\n" in text for text in [*map(str, sources), *options.compiler_flags]):
        raise CannotRun("a Makefile cannot name a file or macro with a line break: rename it")
    # A header beside sources is theirs to include. Alone, it is the allocator.
    sources = [s for s in sources if s.suffix not in HEADER_SUFFIXES] or sources
    own = [source for source in sources if source.name not in DRIVER_FILES] or sources
    lab = LABS[options.lab] if options.lab else detect_lab(own)
    name = " ".join(words)
    if lab is None:
        return Target(name, options, options.bits or 64, tuple(sources))
    if any(Path(word).is_dir() for word in words):  # it may hold earlier attempts too
        own = [source for source in own if source.name == "mm.c"] or own
        lab = LABS[options.lab] if options.lab else detect_lab(own) or lab
    bits = options.bits or lab_bits(lab, own)
    return Target(name, options, bits, tuple(own), tuple(lab_flags(lab, own)),
                  lab=as_the_course_set_it(lab, own, bits))


def is_library(word: str) -> bool:
    return (word in LIBRARIES and not Path(word).is_dir()) or bool(
        re.search(r"\.so(\.\d+)*$", word)
    )


def resolve(words: list[str], options: Options) -> Target:
    words = words or ["reference"]
    if len(words) == 1 and words[0] in BUILTINS:
        return builtin(words[0], options)
    if options.source:
        raise CannotRun("--source is a copy of one of our allocators; name other sources as TARGET")
    whole = [word for word in words if is_library(word) or word in BUILTINS]
    if whole and len(words) > 1:
        raise CannotRun(f"{whole[0]} is a whole target: name it alone, or use fuzz --each")
    return library(words[0], options) if whole else from_sources(words, options)
