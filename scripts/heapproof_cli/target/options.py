"""The options that say how a target is built and what it is held to."""
import argparse
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import CannotRun
from ..tables import KINDS, LIMITS, STIMULI
from .builtins import BUILTINS
from .libraries import LIBRARIES

LAB_GENERATIONS = (2002, 2015, 2016)
MOST_THREADS = LIMITS["MAX_THREADS"]
LARGEST_POOL = 16 << 30
UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


def byte_count(text: str) -> int:
    match = re.fullmatch(r"(0x[0-9a-f]+|\d+) ?(?:([kmg])(?:i?b)?)?", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 4096, 0x1000 or 4K")
    return int(match[1], 16 if "x" in match[1] else 10) * UNITS[match[2] or ""]


def power_of_two(text: str) -> int:
    number = byte_count(text)
    if number.bit_count() != 1 or number > 1 << 24:
        raise argparse.ArgumentTypeError(f"{text} is not a power of two up to 16M")
    return number


def pool_range(text: str) -> tuple[int, int]:
    low, dots, high = text.partition("..")
    least = byte_count(low) if low else 1
    most = byte_count(high) if high else LARGEST_POOL if dots else least
    if not 1 <= least <= min(most, LARGEST_POOL):
        raise argparse.ArgumentTypeError(
            f"{text} is not MIN..MAX with 1 <= MIN <= MAX and MIN <= 16G"
        )
    return least, min(most, LARGEST_POOL)


def thread_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MOST_THREADS:
        raise argparse.ArgumentTypeError(f"{text} is not a number from 1 to {MOST_THREADS}")
    return int(text)


def add_target_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="TARGET",
        help="source files or a folder of them, a shared library, or a name: "
        f"{', '.join([*BUILTINS, *LIBRARIES])}. The default is reference",
    )
    add = parser.add_argument_group("building the target").add_argument
    add("--prefix", metavar="P", help="the functions are called Pmalloc, Pfree, ...")
    add(
        "-D",
        dest="defines",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="define a macro",
    )
    add("-U", dest="undefines", action="append", default=[], metavar="NAME", help="undefine one")
    add(
        "-I",
        dest="includes",
        action="append",
        default=[],
        metavar="DIR",
        help="look for headers there",
    )
    add(
        "-include",
        dest="forced",
        action="append",
        default=[],
        metavar="FILE",
        help="include it first",
    )
    add("-std", dest="standard", metavar="STANDARD", help="such as c99 or c++20")
    add("-m", dest="machine", action="append", default=[], metavar="FLAG",
        help="for the compiler, as in -mavx2")
    add("-f", dest="features", action="append", default=[], metavar="FLAG",
        help="for the compiler, as in -fwrapv")
    add("--bits", type=int, choices=(32, 64), help="default 64, and 32 for the 2002 malloc lab")
    add("--lab", type=int, choices=LAB_GENERATIONS, help="which malloc lab; detected by default")
    add("--source", type=Path, metavar="DIR", help="an edited copy of allocator/, for reference")

    add = parser.add_argument_group("what the target is held to").add_argument
    add("--align", type=power_of_two, metavar="N", help="the alignment that its malloc promises")
    add("--pool", type=pool_range, metavar="MIN..MAX", help="the pool sizes that its init accepts")
    add(
        "--pool-align",
        type=power_of_two,
        default=1,
        metavar="N",
        help="their address and size are multiples of N",
    )
    add(
        "--threads",
        type=thread_count,
        metavar="N",
        help="it is thread-safe: test that too",
    )
    add("--strict", action="store_true", help="count notes (errno, policy) as findings")
    add(
        "--allow",
        action="append",
        default=[],
        choices=KINDS,
        metavar="KIND",
        help="do not count this kind of finding: " + ", ".join(KINDS),
    )
    add(
        "--without",
        action="append",
        default=[],
        choices=list(STIMULI),
        metavar="WHAT",
        help="never do this to it: " + ", ".join(STIMULI),
    )


@dataclass(frozen=True)
class Options:
    compiler_flags: tuple[str, ...] = ()
    standard: str | None = None
    prefix: str | None = None
    bits: int | None = None
    lab: int | None = None
    source: Path | None = None
    align: int | None = None
    pool: tuple[int, int] | None = None
    pool_align: int = 1
    threads: int = 1
    strict: bool = False
    allow: frozenset[str] = frozenset()
    without: frozenset[str] = frozenset()
    names_threads: bool = False  # --threads was given, be it as 1


def options_from(args: argparse.Namespace) -> Options:
    """Paths become absolute, since the compiler runs elsewhere."""
    flags = [f"-D{name}" for name in args.defines] + [f"-U{name}" for name in args.undefines]
    for folder in args.includes:
        if not Path(folder).is_dir():
            raise CannotRun(f"-I {folder}: there is no such folder")
        flags.append(f"-I{Path(folder).absolute()}")
    for file in args.forced:
        flags += ["-include", str(Path(file).absolute()) if Path(file).exists() else file]
    if {"32", "64"} & set(args.machine):
        raise CannotRun("give the word size as --bits 32 or --bits 64")
    flags += [f"-m{name}" for name in args.machine] + [f"-f{name}" for name in args.features]
    return Options(
        tuple(flags),
        args.standard,
        args.prefix,
        args.bits,
        args.lab,
        args.source,
        args.align,
        args.pool,
        args.pool_align,
        args.threads or 1,
        args.strict,
        frozenset(args.allow),
        frozenset(args.without),
        args.threads is not None,
    )
