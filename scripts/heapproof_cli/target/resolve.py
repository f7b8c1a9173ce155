"""From the TARGET words of a command line to the files that they mean."""
import re
from dataclasses import replace
from pathlib import Path

from ..c_text import code_of
from ..errors import CannotRun
from ..toolchain import installed_library
from .builtins import AMALGAMATION, BUILTINS, is_amalgamation, library_files
from .compiler_line import static_libraries
from .database import flags_in, is_database, read_database
from .kinds import HandIn, Library, RustTarget
from .lab import DRIVER_FILES, LABS, as_the_course_set_it, detect_lab, lab_bits, lab_flags
from .libraries import LIBRARIES, find_library
from .options import Options
from .rust import is_rust, rust_code
from .target import (
    C_SUFFIXES, CXX_SUFFIXES, HEADER_SUFFIXES, PREBUILT_SUFFIXES, Target, language_of
)

INCLUDE = re.compile(r'^\s*#\s*include\s*"(.+?)"', re.MULTILINE)


def builtin(name: str, options: Options) -> Target:
    chosen = BUILTINS[name]
    sources, include = library_files(chosen, options.source)
    flags = [f"-I{include}", *chosen.flags] + (["-DHP_ALIGN=16"] if options.align == 16 else [])
    if options.source and is_amalgamation(options.source):  # the adapter must see its header too
        flags += ["-include", str((options.source / AMALGAMATION[1]).absolute())]
    sources += chosen.adapter_sources
    return Target(name, options, options.word_size or 64, tuple(sources), tuple(flags),
                  is_builtin=True,
                  file_flags=dict.fromkeys(chosen.adapter_sources, chosen.adapter_flags))


def library(word: str, options: Options) -> Target:
    bits = options.bits or 64
    if word in LIBRARIES:
        options = replace(options, prefix=options.prefix or LIBRARIES[word].prefix)
        return Library(word, options, bits, library=find_library(word, bits))
    path = Path(word).resolve() if Path(word).is_file() else installed_library(word, bits)
    if path is None:
        raise CannotRun(f"{word}: there is no such library")
    return Library(word, options, bits, library=path)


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
    if language_of(path) is None and path.suffix not in PREBUILT_SUFFIXES:
        raise CannotRun(f"{word}: a target is C, C++ or Rust source, a folder of it, .o and .a "
                        "files, a compile_commands.json, or one .so file")
    return [path]


def includes_in(source: Path, others: list[Path]) -> list[Path]:
    """Each is looked for beside the source, and then beside the others."""
    text = code_of(source) if language_of(source) else ""
    places = ([file.parent / name for file in (source, *others)] for name in INCLUDE.findall(text))
    return [file.resolve() for each in places if (file := next(filter(Path.is_file, each), None))]


def is_adapter(source: Path) -> bool:
    return b"target_malloc" in source.read_bytes()


def with_adapters(target: Target, named: list[Path]) -> Target:
    """An adapter may include any of the files by its name. A source is then not compiled again."""
    adapters = list(filter(is_adapter, target.sources))
    included = {file for source in adapters for file in includes_in(source, named)}
    folders = tuple(dict.fromkeys(f"-iquote{file.parent}" for file in named
                                  if file.resolve() in included))
    flags = {source: target.file_flags.get(source, ()) + folders for source in adapters if folders}
    sources = tuple(source for source in target.sources if source.resolve() not in included)
    return replace(target, sources=sources, file_flags=target.file_flags | flags)


def from_database(database: str, words: list[str], options: Options) -> Target:
    """`words` name the files to take from it, and further ones such as an adapter."""
    lines = {file: line for file, line in read_database(database).items() if language_of(file)}
    named = [file.resolve() for word in words for file in sources_in(word)]
    taken = [file for file in named if file in lines]
    chosen = taken or list(lines)
    if not chosen:
        raise CannotRun(f"{database} lists no C or C++ source")
    for file in (file for file in chosen if not file.is_file()):
        raise CannotRun(f"{database} lists {file}, which does not exist: build the project first")
    flags = {file: flags_in(lines[file]) for file in chosen}
    for file in (file for file in named if file not in lines):
        # It gets the flags of a source that it includes, or else of the first in its language.
        alike = [each for each in chosen if language_of(each) == language_of(file)]
        model = next(filter(lines.__contains__, includes_in(file, chosen)), (alike or chosen)[0])
        flags[file] = flags_in(lines[model]) if alike else tuple(lines[model].flags)
    sources = tuple(file for file in flags if file.suffix not in HEADER_SUFFIXES)
    unshared = (flag for file in chosen for flag in lines[file].unshared)
    linking = dict.fromkeys(flag for file in chosen for flag in lines[file].link_flags
                            if flag.startswith("-Wl,"))
    first = lines[chosen[0]]
    options = replace(options, unshared_flags=(*options.unshared_flags, *unshared),
                      link_flags=(*options.link_flags, *linking),
                      compiler=options.compiler or first.compiler,
                      foreign=options.foreign or first.foreign)
    bits = options.bits or first.bits or options.word_size or 64
    target = Target(" ".join([database, *words]), options, bits, sources, file_flags=flags,
                    unsorted=() if taken else tuple(chosen))
    return with_adapters(target, list(flags))


def with_archives(target: Target) -> Target:
    """The .a files behind -l are attached like sources. All come last, as on a linker's line."""
    archives = static_libraries(target.options.link_flags)
    flags = tuple(flag for flag in target.options.link_flags if flag not in archives)
    sources = sorted(dict.fromkeys([*target.sources, *archives.values()]),
                     key=lambda source: source.suffix == ".a")
    options = replace(target.options, link_flags=flags)
    return replace(target, sources=tuple(sources), options=options)


def from_sources(words: list[str], options: Options) -> Target:
    files = (file for word in words if not is_rust(word) for file in sources_in(word))
    sources = named = list(dict.fromkeys(files))
    if any("\n" in text for text in [*map(str, sources), *options.compiler_flags]):
        raise CannotRun("a Makefile cannot name a file or macro with a line break: rename it")
    # A header beside sources is theirs to include. Alone, it is the allocator.
    sources = [s for s in sources if s.suffix not in HEADER_SUFFIXES] or sources
    own = [source for source in sources if source.name not in DRIVER_FILES] or sources
    lab = LABS[options.lab] if options.lab else detect_lab(list(filter(language_of, own)))
    name = " ".join(words)
    if lab is None or not sources:
        languages = dict(options.languages)
        flags: dict[Path, tuple[str, ...]] = {
            file: (f"-x{languages[file.resolve()]}",)
            for file in sources
            if languages.get(file.resolve()) in ("c", "c++") and not is_adapter(file)}
        common = name, options, options.word_size or 64, tuple(sources)
        if crates := list(filter(is_rust, words)):
            rust = rust_code(crates)
            return with_adapters(RustTarget(*common, file_flags=flags, rust=rust), named)
        return with_adapters(Target(*common, file_flags=flags), named)
    if any(Path(word).is_dir() for word in words):  # it may hold earlier attempts too
        own = [source for source in own if source.name == "mm.c"] or own
        lab = LABS[options.lab] if options.lab else detect_lab(own) or lab
    bits = options.word_size or lab_bits(lab, own)
    return HandIn(name, options, bits, tuple(own), tuple(lab_flags(lab, own)),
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
    if whole:
        return library(words[0], options)
    if database := next(filter(is_database, words), None):
        others = [word for word in words if word != database]
        return with_archives(from_database(database, others, options))
    return with_archives(from_sources(words, options))
