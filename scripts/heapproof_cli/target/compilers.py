"""What a compiler's name and flags say about the program that the user ships."""
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from ..machine import PROCESSOR
from ..tools import reply, require

COMPILER = re.compile(
    r"(?:(?P<triple>[\w.-]+)-)?(?P<driver>cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(-[\d.]+)?")
CXX_DRIVERS = {"cc": "c++", "gcc": "g++", "clang": "clang++"}
LAUNCHERS = ("ccache", "sccache", "distcc")
# Flags that name a processor, and what to try them on if no compiler is named.
NAMES_PROCESSOR = re.compile(r"-m(cpu=|arch=|fpu=|float-abi=|thumb$|arm$)")
USUAL_TRIPLES = ("aarch64-none-elf", "arm-none-eabi", "riscv64-unknown-elf", "x86_64-linux-gnu")


@dataclass(frozen=True)
class Foreign:
    """A processor that the code is compiled for, and that this machine has to imitate."""

    bits: int
    flags: tuple[str, ...]
    text: str


def is_compiler(word: str) -> bool:
    return bool(COMPILER.fullmatch(Path(word).name)) and not Path(word).is_dir()


def takes(compiler: str, *flags: str) -> bool:
    return "error: " not in reply(compiler, "-fsyntax-only", *flags, "-xc", os.devnull)


def is_clang(compiler: str) -> bool:
    return "clang version" in reply(compiler, "--version")


def is_native(triple: str) -> bool:
    return triple.startswith(PROCESSOR) and "linux" in triple


def triple_of(compiler: str | None) -> str:
    """Empty if the name has none. Other words may stand in its place, as in musl-gcc."""
    match = COMPILER.fullmatch(Path(compiler or "").name)
    triple = match and match["triple"] or ""
    return triple if "-" in triple or triple in ("avr", "msp430") else ""


def driver_of(compiler: str, is_cxx: bool) -> str:
    """The same compiler's driver for C++, or else for C."""
    match = COMPILER.fullmatch(Path(compiler).name)
    for pair in CXX_DRIVERS.items() if match else ():
        if match and match["driver"] in pair:
            name = match.string[:match.start("driver")] + pair[is_cxx] + (match[3] or "")
            return shutil.which(os.path.join(os.path.dirname(compiler), name)) or compiler
    return compiler


def own_compiler(named: str | None) -> str:
    """The user's, or the nearest to it that makes programs for this machine."""
    match = COMPILER.fullmatch(Path(named or "").name)
    is_usable = match and (not match["triple"] or is_native(match["triple"]))
    for name in [named, Path(named).name] if named and is_usable else []:
        if found := shutil.which(name):
            return os.path.abspath(found)
    is_like_clang = match and "clang" in match["driver"]
    return (not is_like_clang and shutil.which("cc")) or require("clang")


def macros_for(compiler: str | None, triple: str, flags: list[str]) -> dict[str, str]:
    """The cross compiler knows best. Where it is not installed, clang may know the processor."""
    clang = [require("clang"), f"--target={triple}"]
    command = [compiler] if compiler and triple_of(compiler) and shutil.which(compiler) else clang
    flags = flags if takes(*command, *flags) else [
        flag for flag in flags if takes(*command, flag)]
    listing = reply(*command, *flags, "-dM", "-E", "-xc", os.devnull)
    return dict(re.findall(r"^#define (\w+) (.*)", listing, re.MULTILINE))


def guessed_triple(flags: list[str]) -> str:
    telling = ["-Werror=unused-command-line-argument", *filter(NAMES_PROCESSOR.match, flags)]
    if len(telling) == 1 or takes(require("clang"), *telling):
        return ""
    return next((triple for triple in USUAL_TRIPLES
                 if takes(require("clang"), f"--target={triple}", *telling)), "")


def foreign_processor(compiler: str | None, triple: str, flags: list[str]) -> Foreign | None:
    """`triple` is from --target, and `flags` are those that start with -m."""
    triple = triple or triple_of(compiler) or guessed_triple(flags)
    if not triple or is_native(triple):
        return None
    # Those that clang 14 does not know, such as Xtensa, are mostly like Arm in this.
    macros = macros_for(compiler, triple, flags) or {"__CHAR_UNSIGNED__": "1"}
    pointer = macros.get("__SIZEOF_POINTER__")
    bits = 64 if pointer == "8" else 32
    sign = "unsigned" if "__CHAR_UNSIGNED__" in macros else "signed"
    imitating = [f"-f{sign}-char"]
    imitating += ["-fshort-enums"] if macros.get("__ARM_SIZEOF_MINIMAL_ENUM") == "1" else []
    # Of the 32-bit processors, only x86 aligns an 8-byte member to 4.
    imitating += ["-malign-double"] if bits == 32 and "__i386__" not in macros else []
    how = "as on" if pointer in ("4", "8") else "assumed for"
    return Foreign(bits, tuple(imitating), f"{bits} bits and {sign} char, {how} {triple}")
