"""What counts of a compiler's command line, be it pasted or from compile_commands.json."""
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import CannotRun
from ..tools import reply, require

# Options with a value, which is joined to them or is the next word. The longer names come first.
PATH_OPTIONS = ("-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-I", "-L")
IGNORED_WITH_VALUE = ("-isysroot", "-target", "-Xlinker", "-Xclang", "-mllvm",
                      "-MF", "-MT", "-MQ", "-o", "-x")
WITH_VALUE = re.compile(
    f"({'|'.join([*PATH_OPTIONS, *IGNORED_WITH_VALUE])}|--?std|-[DUlmf])=?(.*)", re.DOTALL)
# heapproof chooses the optimisation, the warnings, the output and the kind of program.
IGNORED = re.compile(
    r"-(O\w*|g[\w=-]*|W.*|w|c|s|v|M[MDPG]*|pipe|pedantic.*|shared|static.*|rdynamic|(no-)?pie"
    r"|nostd.*|-?(specs|stdlib|sysroot|target|param)=.*|-coverage"
    r"|f(no-)?lto.*|fprofile-.*|ftest-coverage|fcoverage-.*"
    r"|f(pic|PIC|pie|PIE)|f\w+-prefix-map=.*|fno-data-sections|fmodules?-.*|fdeps-.*"
    r"|fsanitize=.*(address|thread|memory|leak|fuzzer).*)")
COMPILER = re.compile(r"([\w-]+-)?(cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(-[\d.]+)?")


@dataclass
class CompilerLine:
    flags: list[str] = field(default_factory=list)
    link_flags: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)  # flags that clang does not take here
    standard: str | None = None
    bits: int | None = None
    rest: list[str] = field(default_factory=list)  # files, and whatever else is no compiler's flag


def clang_takes(flag: str) -> bool:
    """gcc and cross compilers have flags of their own."""
    return "error: " not in reply(require("clang"), "-fsyntax-only", flag, "-xc", os.devnull)


def expanded(words: list[str], folder: Path) -> Iterator[str]:
    for word in words:
        if word.startswith("@") and (folder / word[1:]).is_file():
            yield from split_command((folder / word[1:]).read_text(errors="surrogateescape"))
        else:
            yield from word.split(",")[1:] if word.startswith("-Wp,-D") else [word]


def split_command(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise CannotRun(f"cannot read the command {text[:200]!r}: {error}") from error


def take_option(line: CompilerLine, option: str, value: str, folder: Path) -> None:
    path = os.path.join(folder, value)  # absolute, since the compiler runs elsewhere
    if option in ("-include", "-imacros"):
        line.flags += [option, path if os.path.exists(path) else value]
    elif option == "-L":
        line.link_flags += [f"-L{path}", "-Xlinker", f"-rpath={path}"]
    elif option in PATH_OPTIONS:
        line.flags.append(option + path)
    elif option == "-l":
        line.link_flags.append(option + value)
    elif option in ("-std", "--std"):
        # Clang knew these under the names of their drafts first, and still does.
        line.standard = value.replace("++23", "++2b").replace("23", "2x")
    elif option + value in ("-m32", "-m64"):
        line.bits = int(value)
    elif option in ("-m", "-f"):
        (line.flags if clang_takes(option + value) else line.unknown).append(option + value)
    elif option in ("-D", "-U"):
        line.flags.append(option + value)


def read_compiler_line(arguments: list[str], folder: Path) -> CompilerLine:
    """Relative paths start from the folder."""
    line, words = CompilerLine(), expanded(arguments, folder)
    for word in words:
        if word.startswith("-Wl,") and "--defsym" in word:
            line.link_flags.append(word)
        elif word == "-fcommon":  # attach.sh could not put common symbols back
            line.link_flags.append("-Wl,-z,muldefs")
        elif word == "-pthread":
            line.flags.append(word)
        elif word == "-ansi":
            line.standard = "c90"
        elif IGNORED.fullmatch(word):
            continue
        elif match := WITH_VALUE.fullmatch(word):
            if not (value := match[2] or next(words, "")):
                raise CannotRun(f"{word} needs a value")
            take_option(line, match[1], value, folder)
        else:
            line.rest.append(word)
    return line


def is_compiler(word: str) -> bool:
    """For the first word of a pasted line."""
    return bool(COMPILER.fullmatch(Path(word).name)) and not Path(word).is_dir()


def static_libraries(link_flags: tuple[str, ...]) -> dict[str, Path]:
    """For each -l that means a .a file in a folder of -L, that file."""
    folders = [Path(flag[2:]) for flag in reversed(link_flags) if flag.startswith("-L")]
    names = {flag: flag[3:] if flag.startswith("-l:") else f"lib{flag[2:]}.a"
             for flag in link_flags if flag.startswith("-l")}
    return {flag: folder / name for flag, name in names.items() for folder in folders
            if name.endswith(".a") and (folder / name).is_file()}
