"""Which of a target's functions can lead to which, read from the compiler's unoptimised IR."""
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from ..target.target import language_of
from .programs import Programs
from .run_tool import in_parallel, run_tool

NAME = r'@("[^"]+"|[\w.$-]+)'
# A function with its body, or a variable with its value, such as a table of functions.
DEFINITION = re.compile(rf"^define ([^@\n]*){NAME}(.*?)^}}|^(){NAME} = ([^\n]*)", re.M | re.S)
HIDDEN = re.compile(r"\b(internal|private|linkonce\w*|available_externally)\b")
CONSTRUCTORS = "llvm.global_ctors"
AS_PLAIN_IR = ("-S", "-emit-llvm", "-O0", "-g0", "-fno-sanitize=all", "-Xclang",
               "-disable-llvm-passes", "-o")


@dataclass(frozen=True)
class CallGraph:
    """By symbol. Taking a function's address counts as a call."""

    uses: dict[str, set[str]]
    public: set[str]  # functions that another file could call

    def reachable(self, roots: Iterable[str], without: Iterable[str] = ()) -> set[str]:
        found, waiting = set(without), [*roots, CONSTRUCTORS]
        while waiting:
            if (symbol := waiting.pop()) not in found:
                found.add(symbol)
                waiting += self.uses.get(symbol, ())
        return found.difference(without)


def front_end_output(programs: Programs, index: int, *flags: str) -> str:
    """Of the compiler on one of the sources, with the flags that the target is built with."""
    recipe, source = programs.recipes["tool"], programs.target.sources[index]
    language = str(programs.target.language(source))
    command = [*recipe.compiler(language == "c++"), *recipe.source_flags(source), *flags,
               "-x", language, str(source)]
    return run_tool(command, programs.folder, f"{source.name} does not compile")


def compiled_sources(programs: Programs) -> list[int]:
    return [index for index, source in enumerate(programs.target.sources) if language_of(source)]


def symbol_of(name: str) -> str:
    return name.strip('"').removeprefix("\\01")


def call_graph(programs: Programs) -> CallGraph:
    uses, public = defaultdict[str, set[str]](set), set()
    for code in in_parallel(partial(front_end_output, programs, index, *AS_PLAIN_IR, "-")
                            for index in compiled_sources(programs)):
        for match in DEFINITION.finditer(code):
            linkage, name, body = (part for part in match.groups() if part is not None)
            uses[symbol_of(name)].update(map(symbol_of, re.findall(NAME, body)))
            if linkage and not HIDDEN.search(linkage):
                public.add(symbol_of(name))
    return CallGraph(uses, public)
