"""The options that say how a target is built and what it is held to."""
import argparse
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ..arguments import byte_count, count_up_to, power_of_two
from ..errors import CannotRun
from ..paths import shown_path
from ..tables import KINDS, LIMITS, OPTIONAL_CALLS, STIMULI
from .builtins import BUILTINS
from .compiler_line import Word, read_compiler_line
from .compilers import Foreign
from .lab import LABS
from .libraries import LIBRARIES

LARGEST_POOL = 16 << 30
COMPILER_FLAGS = (
    "A compiler's name and flags may be given as they are: -D, -U, -I, -isystem, -include, -std, "
    "-m..., -f..., -pthread, -L and -l count, and -W, -g, -c and -o are ignored. With -O, your own "
    "compiler's build is tested too. @FILE stands for the targets and options in that file.")
# An @file may hold these for every command. One that lacks such an option passes over it.
SHARED_OPTIONS = {"--engine": 1, "--time": 1, "--jobs": 1, "--hosts": 1, "--seed": 1, "--first": 0,
                  "--accept": 1, "--score-on": 1, "--against": 1, "--inputs": 1, "--from": 1,
                  "--count": 1, "--name": 1, "--format": 1}


def size_range(text: str) -> tuple[int, int]:
    low, dots, high = text.partition("..")
    least = byte_count(low) if low else 1
    most = byte_count(high) if high else LARGEST_POOL if dots else least
    if not 1 <= least <= min(most, LARGEST_POOL):
        raise argparse.ArgumentTypeError(
            f"{text} is not MIN..MAX with 1 <= MIN <= MAX and MIN <= 16G"
        )
    return least, min(most, LARGEST_POOL)


def with_paths_located(parser: argparse.ArgumentParser, words: list[Word]) -> Iterator[str]:
    """What comes from an @file names files from there."""
    actions = {name: action for action in parser._actions for name in action.option_strings}
    following = iter(words)
    for word in following:
        option, equals, value = word.partition("=")
        if len(word.folders) == 1:
            yield word
        elif option in actions and actions[option].nargs != 0:
            value = value if equals else next(following, "")
            is_path = actions[option].type is Path or (
                option == "--against" and os.path.exists(word.located(value)))
            yield f"{option}={shown_path(word.located(value)) if is_path else value}"
        elif option in SHARED_OPTIONS.keys() - actions.keys():
            list(islice(following, 0 if equals else SHARED_OPTIONS[option]))
        else:
            yield shown_path(path) if os.path.exists(path := word.located(word)) else word


def parse_with_flags(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """argparse cannot read a compiler's flags, so they are taken out first."""
    line = read_compiler_line(words, Path.cwd())
    return parser.parse_intermixed_args([*map(str, with_paths_located(parser, line.rest))],
                                        argparse.Namespace(compiler_line=line))


def add_target_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(parse=parse_with_flags)
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="TARGET",
        help="the allocator to test: source files or a folder of them, .o and .a files, a "
        "compile_commands.json, a Rust crate, a shared library, or one of the names "
        f"{', '.join([*BUILTINS, *LIBRARIES])}. The default is reference",
    )
    add = parser.add_argument_group("building the target", COMPILER_FLAGS).add_argument
    add("--prefix", metavar="P", help="the functions are called Pmalloc, Pfree, ...")
    add("--bits", type=int, choices=(32, 64), help="default 64, and 32 for the 2002 malloc lab")
    add("--lab", type=int, choices=LABS, help="which malloc lab; detected by default")
    add("--source", type=Path, metavar="DIR",
        help="build our own allocators from this edited copy of allocator/")

    add = parser.add_argument_group("what the target requires and promises").add_argument
    add("--align", type=power_of_two, metavar="N", help="the alignment that its malloc promises")
    add("--sizes", type=size_range, metavar="MIN..MAX",
        help="it accepts only sizes in this range, or only one size")
    add("--stack-order", action="store_true", help="only the newest block may be freed or resized")
    add("--stops-when-full", action="store_true",
        help="when it runs out of memory, it asserts or aborts and does not return NULL")
    add("--misuse", action="store_true", help="it catches a double free and a foreign pointer")
    add("--pool", type=size_range, metavar="MIN..MAX", help="the pool sizes that its init accepts")
    add("--pool-align", type=power_of_two, default=0, metavar="N",
        help="a pool's address and size must be multiples of N")
    add("--threads", type=count_up_to(LIMITS["MAX_THREADS"]), metavar="N",
        help="it is thread-safe, so test it on N threads too")
    add("--max-steps", type=count_up_to(), default=0, metavar="N",
        help="no call that allocates or frees takes more steps than this")
    add("--strict", action="store_true", help="count notes, such as an unset errno, as findings")
    add("--allow", action="append", default=[], choices=KINDS, metavar="KIND",
        help="do not count this kind of finding: " + ", ".join(KINDS))
    add("--without", action="append", default=[], choices=[*STIMULI, *OPTIONAL_CALLS],
        metavar="STIMULUS",
        help="turn off a stimulus that your platform rules out: " + ", ".join(STIMULI)
        + "; or leave out one of the allocator's functions, such as realloc")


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
    pool_align: int = 0  # if it is not stated
    threads: int = 1
    strict: bool = False
    allow: frozenset[str] = frozenset()
    without: frozenset[str] = frozenset()
    names_threads: bool = False  # --threads was given, be it as 1
    link_flags: tuple[str, ...] = ()
    unshared_flags: tuple[str, ...] = ()  # with the harness, and so left out
    sizes: tuple[int, int] | None = None
    stack_order: bool = False
    stops_when_full: bool = False
    misuse: bool = False
    compiler: str | None = None
    foreign: Foreign | None = None
    languages: tuple[tuple[Path, str], ...] = ()  # of files for which the suffix does not count
    max_steps: int = 0  # if it is not stated

    @property
    def word_size(self) -> int | None:
        return self.bits or (self.foreign.bits if self.foreign else None)


def options_from(args: argparse.Namespace) -> Options:
    line = args.compiler_line
    for folder in (flag[2:] for flag in line.flags if flag.startswith("-I")):
        if not Path(folder).is_dir():
            raise CannotRun(f"-I {os.path.relpath(folder)}: there is no such folder")
    if args.bits and line.bits and args.bits != line.bits:
        raise CannotRun(f"--bits {args.bits} contradicts -m{line.bits}")
    if args.stack_order and (args.threads or 1) > 1:
        raise CannotRun("threads cannot keep to --stack-order: leave out one of the two")
    return Options(
        tuple(line.flags), line.standard, args.prefix, args.bits or line.bits, args.lab,
        args.source, args.align, args.pool, args.pool_align, args.threads or 1, args.strict,
        frozenset(args.allow), frozenset(args.without), args.threads is not None,
        tuple(line.link_flags), tuple(line.unshared),
        args.sizes, args.stack_order, args.stops_when_full, args.misuse, line.compiler,
        line.foreign, tuple((Path(word.located(word)).resolve(), word.language)
                            for word in line.rest if word.language),
        args.max_steps,
    )


def as_declared(options: Options, declared: dict[str, int]) -> Options:
    """With the pools that an adapter's constants ask for. The command line overrides them."""
    for name, value in declared.items():
        if name.endswith("alignment") and (value or 1).bit_count() != 1:
            raise CannotRun(f"{name} is {value}, not a power of two")
    least = declared.get("target_pool_min")
    most = min(declared.get("target_pool_max") or LARGEST_POOL, LARGEST_POOL)
    pool = (least or min(16, most), most) if least or declared.get("target_pool_max") else None
    if pool and pool[0] > pool[1]:
        raise CannotRun(f"target_pool_min is {least}, above target_pool_max or 16 GiB")
    step = options.pool_align or declared.get("target_pool_alignment")
    return replace(options, pool=options.pool or pool, pool_align=step or 1)
