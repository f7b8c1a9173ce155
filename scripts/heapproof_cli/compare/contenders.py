"""From the TARGET words of a comparison to its rows."""
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..attaching.attached import attached
from ..builder.checked import measured_build
from ..builder.optimised import built_optimised
from ..builder.programs import Built, Programs
from ..builder.run_tool import in_parallel
from ..errors import CannotRun
from ..target.builtins import BUILTINS
from ..target.database import is_database
from ..target.libraries import LIBRARIES
from ..target.options import Options
from ..target.resolve import is_library, resolve, sources_in
from ..target.rust import is_rust
from ..target.target import HEADER_SUFFIXES
from ..text import in_one_line

DEFAULT_TARGETS = [*BUILTINS, "glibc"]


@dataclass(frozen=True)
class Contender:
    name: str
    checked: Built
    optimised: Programs
    measured: Programs | None  # if its costs are wanted


@dataclass(frozen=True)
class Unbuilt:
    name: str
    cause: str


def options_for(words: list[str], options: Options) -> Options:
    """What describes the user's own code must not be held against a target with a name."""
    options = replace(options, threads=1, source=options.source if words[0] in BUILTINS else None)
    if words[0] in BUILTINS or words[0] in LIBRARIES:
        defines = tuple(flag for flag in options.compiler_flags if flag.startswith("-D"))
        return replace(options, compiler_flags=defines, standard=None, prefix=None, lab=None,
                       link_flags=(), unshared_flags=(), foreign=None)
    return options


def build(words: list[str], options: Options, stack: ExitStack,
          with_costs: bool = True) -> Contender | Unbuilt:
    try:
        target = resolve(words, options_for(words, options))
        checked = stack.enter_context(attached(target))
        return Contender(target.name, checked, stack.enter_context(built_optimised(checked.target)),
                         measured_build(checked) if with_costs else None)
    except CannotRun as error:
        return Unbuilt(" ".join(words), in_one_line(str(error)))


def build_each(words: list[str], options: Options, stack: ExitStack) -> list[Contender | Unbuilt]:
    """The first is built alone, so that the harness is compiled only once."""
    jobs = [partial(build, [word], options, stack) for word in words]
    return in_parallel(jobs[:1]) + in_parallel(jobs[1:])


def is_loose_file(word: str) -> bool:
    return not (word in BUILTINS or is_library(word) or Path(word).is_dir())


def check_words(words: list[str]) -> None:
    """A mistyped name is an error, not a row."""
    for word in filter(is_loose_file, words):
        if not (is_rust(word) or is_database(word)):
            sources_in(word)


def build_loose(files: list[str], options: Options, stack: ExitStack) -> list[Contender | Unbuilt]:
    """Files are one target if no two of them are targets by themselves, and they build as one."""
    alone = [file for file in files if Path(file).suffix not in HEADER_SUFFIXES] or files
    apart = build_each(alone, options, stack)
    if len(alone) > 1 and sum(isinstance(each, Contender) for each in apart) <= 1:
        together = build(files, options, stack)
        if isinstance(together, Contender):
            return [together]
    return apart


def build_all(
    words: list[str], options: Options, each: bool, stack: ExitStack
) -> list[Contender | Unbuilt]:
    """The programs exist while the stack lasts."""
    words = list(dict.fromkeys(words or DEFAULT_TARGETS))
    loose = [] if each else [word for word in words if is_loose_file(word)]
    whole = build_each([word for word in words if word not in loose], options, stack)
    return build_loose(loose, options, stack) + whole
