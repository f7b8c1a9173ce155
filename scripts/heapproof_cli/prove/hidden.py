"""Checks that the prover reads the same code as a compiler."""
import os
import re
from collections.abc import Iterator
from itertools import zip_longest

from ..c_text import without_comments
from .program import words
from .runner import Runner

Tokens = list[tuple[str, int]]  # each with its line
TOKEN = re.compile(r'''"(?:\\.|[^"\\])*"|[\w.]+|[-+*/%&|^<>=!]+|\S''')


def preprocessed(runner: Runner, source: str, *flags: str) -> str:
    """Both views use Frama-C's headers, so that NULL and its like expand alike."""
    bits = runner.configuration.bits
    return runner.output(["gcc", "-E", "-nostdinc", f"-m{bits}", "-I.", f"-I{runner.libc}",
                          f"-D__FC_MACHDEP_GCC_X86_{bits}", "-D__FC_FILENAME__=__FILE__", *flags,
                          *runner.compiler_flags, source])


def libc_headers(runner: Runner, source: str) -> set[str]:
    names = re.findall(r'^# \d+ "(.*)"', preprocessed(runner, source, "-D__FRAMAC__"), re.M)
    return {name for name in names if name.startswith(runner.libc)}


def preprocess(runner: Runner, source: str, *flags: str) -> dict[str, Tokens]:
    """The tokens of each file of the tree that the source reads."""
    files: dict[str, Tokens] = {}
    tokens: Tokens = []
    number = 0
    for line in preprocessed(runner, source, *flags).splitlines():
        if marker := re.match(r'# (\d+) "(.*)"', line):
            number, tokens = int(marker[1]), files.setdefault(os.path.normpath(marker[2]), [])
        else:
            tokens += [(token, number) for token in TOKEN.findall(line)]
            number += 1
    return {name: files[name] for name in files if not name.startswith(("/", "<", "__fc_"))}


def differences(compiled: dict[str, Tokens], proved: list[dict[str, Tokens]]) -> Iterator[str]:
    for name, tokens in compiled.items():
        views = [unit[name] for unit in proved if name in unit]
        if not views:
            yield f"{name} ships, but no unit of a plan.toml includes it"
        for view in views:
            for ours, theirs in zip_longest(tokens, view):
                if ours is None or theirs is None or ours[0] != theirs[0]:
                    line = min(token[1] for token in (ours, theirs) if token)
                    yield f"{name}:{line}: the prover does not see the code that a compiler sees"
                    break


def unlisted_switches(runner: Runner, name: str) -> Iterator[str]:
    """Code under `#ifdef NDEBUG` or `#ifdef __arm__` is in neither view, and still ships."""
    written = runner.tree.read(name)
    text = without_comments(written, keeps_lines=False)
    for test in re.finditer(r"^[^\S\n]*#[ \t]*((?:el)?if(?:n?def)?)\b(.*)", text, re.M):
        macros = set(re.findall(r"\b[A-Za-z_]\w*", test[2]))
        defined_next = re.match(r"\s*#\s*define\s+(\w+)", text[test.end():])
        if test[1] == "ifndef" and defined_next and words(defined_next[1]) == macros:
            continue  # an include guard, or a default
        for macro in sorted(macros - {"defined", "__FRAMAC__", *runner.plan.switches}):
            line = written.count("\n", 0, test.start(1)) + 1
            yield (f"{name}:{line}: code that depends on {macro} may be hidden from the prover: "
                   "name it with -D or -U, or among the switches of a plan.toml")
