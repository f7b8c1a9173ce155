"""What counts of a compiler's command line, be it pasted or from compile_commands.json."""
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import CannotRun
from ..text import typed_text
from .compilers import LAUNCHERS, Foreign, foreign_processor, is_compiler

# Options with a value, which is joined to them or is the next word. The longer names come first.
PATH_OPTIONS = ("-isystem", "-iquote", "-idirafter", "-include-pch", "-include", "-imacros", "-I",
                "-L")
IGNORED_WITH_VALUE = ("-isysroot", "-Xlinker", "-Xassembler", "-mllvm", "-MF", "-MT", "-MQ", "-MJ",
                      "--sysroot", "--param", "--specs", "-o", "-T", "-z")
WITH_VALUE = re.compile(
    f"({'|'.join([*PATH_OPTIONS, *IGNORED_WITH_VALUE])}|--?std|--?target|-[DUlmfx])=?(.*)",
    re.DOTALL)
LONG_FORMS = {
    "--define-macro": "-D", "--undefine-macro": "-U", "--include-directory": "-I",
    "--include-directory-after": "-idirafter", "--include": "-include", "--imacros": "-imacros",
    "--library-directory": "-L", "--language": "-x", "--output": "-o", "--optimize": "-O",
    "--ansi": "-ansi", "--compile": "-c", "--debug": "-g", "--pedantic": "-w", "--pipe": "-w",
    "--all-warnings": "-w", "--extra-warnings": "-w", "--no-warnings": "-w",
}
# heapproof chooses the warnings, the output and the kind of program.
IGNORED = re.compile(
    r"-(g[\w=-]*|W.*|w|c|s|v|M[MDPG]*|pipe|pedantic.*|shared|static.*|rdynamic|(no-)?pie"
    r"|nostd.*|-?(specs|stdlib)=.*|-coverage|emit-pch|fpch-.*"
    r"|f(no-)?lto.*|fprofile-.*|ftest-coverage|fcoverage-.*|f(no-)?(color-)?diagnostics.*"
    r"|f(pic|PIC|pie|PIE)|f\w+-prefix-map=.*|fno-data-sections|fmodules?-.*|fdeps-.*"
    r"|fsanitize=.*(address|thread|memory|leak|fuzzer).*)")
# With these the code would call, or be called, in a way that the harness and libc do not share.
UNSHARED = re.compile(
    r"-(pg|m(16|x32|regparm=.*|sseregparm|rtd|abi=ms|cmodel=kernel|soft-float|no-fp-ret-in-387"
    r"|stack-protector-guard.*|(preferred|incoming)-stack-boundary=.*|stack-alignment=.*"
    r"|.*thunk-extern|retpoline-external-thunk|fentry|(record|nop)-mcount)"
    r"|f(reg-struct-return|call-(used|saved)-.*|instrument-functions.*|split-stack|plugin.*"
    r"|leading-underscore|sanitize-coverage=.*|sanitize=.*(cfi|stack).*))")
NAMING = {"--out", "--name", "--accept", "--against"}  # what follows these is no compiler
DEEPEST_FILE = 16


@dataclass
class CompilerLine:
    compiler: str | None = None
    flags: list[str] = field(default_factory=list)  # each compiler gets those that it takes
    link_flags: list[str] = field(default_factory=list)
    unshared: list[str] = field(default_factory=list)
    standard: str | None = None
    bits: int | None = None
    triple: str = ""
    foreign: Foreign | None = None
    language: str | None = None  # of the files that follow
    rest: list["Word"] = field(default_factory=list)  # files, and what is no compiler's flag


class Word(str):
    """It knows where the paths in it start."""

    folders: tuple[Path, ...]  # the first that has such a file counts, or else the very first
    language: str | None = None

    @classmethod
    def of(cls, text: str, folders: tuple[Path, ...]) -> "Word":
        word = cls(text)
        word.folders = folders
        return word

    def located(self, name: str) -> str:
        paths = [os.path.join(folder, name) for folder in self.folders]
        return next(filter(os.path.exists, paths), paths[0])


def expanded(texts: list[str], folders: tuple[Path, ...], depth: int = 0) -> Iterator[Word]:
    """A compiler takes the paths in an @file as they are. In a file of heapproof's options, which
    no compiler's name precedes, they start from that file."""
    for number, word in enumerate(Word.of(text, folders) for text in texts):
        option, _, value = word.partition("=")
        if word.startswith("@") and (file := Path(word.located(word[1:]))).is_file():
            if depth == DEEPEST_FILE:
                raise CannotRun(f"{word} includes itself")
            text = re.sub(r"(?m)^\s*#.*", "", typed_text(file.read_bytes()))
            own = () if any(map(is_compiler, texts[:number])) else (file.parent,)
            yield from expanded(split_command(text), (*own, *folders), depth + 1)
        elif option in LONG_FORMS:
            yield Word.of(LONG_FORMS[option] + value, folders)
        elif re.match(r"-Wp,-[DUIi]", word):
            yield from (Word.of(part, folders) for part in word.split(",")[1:])
        elif word not in ("-Xclang", "-Xpreprocessor"):  # what follows them is read as it is
            yield word


def split_command(text: str) -> list[str]:
    try:
        return shlex.split(text.replace("\\\n", " "))
    except ValueError as error:
        raise CannotRun(f"cannot read the command {text[:200]!r}: {error}") from error


def take_header(line: CompilerLine, option: str, value: str, word: Word) -> None:
    """A precompiled header suits only the compiler that made it, so its source is read."""
    if option == "-include-pch":
        option, value = "-include", os.path.splitext(value)[0]
    path = word.located(value)
    header = path if os.path.exists(path) else value
    if header not in line.flags:  # clang's driver would look for a precompiled one beside it
        line.flags += ["-Xpreprocessor", option, "-Xpreprocessor", header]


def take_option(line: CompilerLine, option: str, value: str, word: Word) -> None:
    path = word.located(value)  # absolute, since the compiler runs elsewhere
    if option in ("-include-pch", "-include", "-imacros"):
        take_header(line, option, value, word)
    elif option == "-L":
        line.link_flags += [f"-L{path}", "-Xlinker", f"-rpath={path}"]
    elif option in PATH_OPTIONS:
        line.flags.append(option + path)
    elif option == "-l":
        line.link_flags.append(option + value)
    elif option in ("-std", "--std"):
        # Clang knew these under the names of their drafts first, and still does.
        line.standard = value.replace("++23", "++2b").replace("23", "2x")
    elif option in ("-target", "--target"):
        line.triple = value
    elif option == "-x":
        line.language = None if value == "none" else value
    elif option + value in ("-m32", "-m64"):
        line.bits = int(value)
    elif option in ("-m", "-f", "-D", "-U"):
        line.flags.append(option + value)


def imitate_processor(line: CompilerLine) -> None:
    own = [flag for flag in line.flags if flag.startswith("-m")]
    line.foreign = foreign_processor(line.compiler, line.triple,
                                     own + ([f"-m{line.bits}"] if line.bits else []))
    if line.foreign:
        line.flags = [*line.foreign.flags, *(flag for flag in line.flags if flag not in own)]


def read_compiler_line(arguments: list[str], folder: Path) -> CompilerLine:
    """Relative paths start from the folder."""
    line, words = CompilerLine(), expanded(arguments, (folder,))
    for word in words:
        if word.startswith("-Wl,") and "--defsym" in word:
            line.link_flags.append(word)
        elif word == "-fcommon":  # attach.sh could not put common symbols back
            line.link_flags.append("-Wl,-z,muldefs")
        elif word == "-pthread" or re.fullmatch(r"-O\w*", word):
            line.flags.append(str(word))
        elif word == "-ansi":
            line.standard = "c90"
        elif UNSHARED.fullmatch(word):
            line.unshared.append(word)
        elif IGNORED.fullmatch(word) or (Path(word).name in LAUNCHERS and not line.compiler):
            continue
        elif match := WITH_VALUE.fullmatch(word):
            if not (value := match[2] or next(words, "")):
                raise CannotRun(f"{word} needs a value")
            take_option(line, match[1], value, word)
        elif not line.compiler and is_compiler(word) and not NAMING & {*line.rest[-1:]}:
            line.compiler = word.located(word) if "/" in word else str(word)
            line.language = line.language or ("c++" if "++" in Path(word).name else None)
        else:
            word.language = line.language
            line.rest.append(word)
    imitate_processor(line)
    return line


def static_libraries(link_flags: tuple[str, ...]) -> dict[str, Path]:
    """For each -l that means a .a file in a folder of -L, that file."""
    folders = [Path(flag[2:]) for flag in reversed(link_flags) if flag.startswith("-L")]
    names = {flag: flag[3:] if flag.startswith("-l:") else f"lib{flag[2:]}.a"
             for flag in link_flags if flag.startswith("-l")}
    return {flag: folder / name for flag, name in names.items() for folder in folders
            if name.endswith(".a") and (folder / name).is_file()}
