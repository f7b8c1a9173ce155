"""The mutants: small faults made from the allocators' sources, and those in the .toml files."""
import hashlib
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from heapproof_cli.paths import ALLOCATOR, ROOT
from heapproof_cli.prove import plan

HERE = Path(__file__).parent
ALLOCATORS = ("heap", "arena", "buddy", "aligned")
# clang-format puts a function's braces, and no others, in the first column.
FUNCTION = re.compile(r"^\w[^;{}#]*?(\w+)\([^;{}]*\)[ \t]*\n\{\n(.*?)^\}", re.M | re.S)
OPERATORS = {
    "+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "<<": ">>", ">>": "<<", "&": "|",
    "<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "&&": "||", "||": "&&",
    "+=": "=", "-=": "+=", "|=": "=", "&=": "|=",
}
NAMES = {
    "true": "false", "false": "true", "HP_FREE": "HP_LIVE", "HP_LIVE": "HP_FREE",
    "HP_GAP": "HP_LIVE", "HP_END": "HP_LIVE", "MIN_CELLS": "1U",
    "LEFT": "RIGHT", "RIGHT": "LEFT", "LIVE": "FULL", "FULL": "LIVE",
}
# A call, an assignment or an early return that is all of one line.
STATEMENT = (r"(?m)(?:(?<=[;{})])|(?<=else))\s*\n(?: {4,}(?!for\b|\w+ +\**\w)| {8,}(?=return))"
             r"(?P<it>\w[^;\n]*;)")
EDITS = [
    ("operator", r"(?<=\S )[-+*/%<>=!&|]+(?=\s)", OPERATORS.get),
    ("operator", r"!(?=\w)", lambda _: ""),
    ("constant", r"\b\d+(?=U?\b)", lambda digits: str(int(digits) + 1)),
    ("constant", r"\b\w+\b", NAMES.get),
    ("constant", r"(?<=->)(?:next|previous)\b", {"next": "previous", "previous": "next"}.get),
    ("statement", STATEMENT, lambda _: ";"),
]


@dataclass(frozen=True)
class Mutant:
    kind: str
    function: str
    change: str
    file: str  # within allocator/
    text: str  # all of that file

    @property
    def name(self):
        return f"{self.function}: {self.change}"

    @property
    def allocator(self):
        return next(name for name in ALLOCATORS if name in Path(self.file).with_suffix("").parts)


def bodies():
    """Each function's file, its text, name, and where its body starts and ends."""
    for path in sorted(path for name in ALLOCATORS for path in ALLOCATOR.glob(f"{name}/*.[ch]")):
        text = path.read_text()
        for function in FUNCTION.finditer(without_comments(text)):
            yield str(path.relative_to(ALLOCATOR)), text, function[1], *function.span(2)


def without_comments(text):
    return re.sub(r"/\*.*?\*/|//[^\n]*", lambda comment: re.sub(r"[^\n]", " ", comment[0]), text,
                  flags=re.S)


def line_at(text, position):
    start = text.rfind("\n", 0, position) + 1
    return " ".join(text[start:text.index("\n", position)].split())


def faults():
    """Any edit of a trusted function fails the proof, so those would be no test of it."""
    trusted = plan.joined([plan.load(path, path.name)
                           for path in ROOT.glob(plan.PLANS)]).trusted_functions
    for file, text, function, start, end in bodies():
        if function in trusted:
            continue
        code = without_comments(text)
        seen = []
        for kind, pattern, replace in EDITS:
            for found in re.compile(pattern).finditer(code, start - 1, end):
                before, after = found.span(found.lastgroup or 0)
                old = code[before:after]
                if (new := replace(old)) is None:
                    continue
                change = (f"drop {old}" if kind == "statement" else
                          line_at(f"{code[:before]}[{old} => {new}]{code[after:]}", before))
                seen.append(change)
                change += f" #{seen.count(change)}" if seen.count(change) > 1 else ""
                yield Mutant(kind, function, change, file, text[:before] + new + text[after:])


def written_by_name(kind):
    places = {function: (file, text, start, end) for file, text, function, start, end in bodies()}
    for entry in tomllib.loads((HERE / f"{kind}.toml").read_text())[kind]:
        file, text, start, end = places[entry["function"]]
        if "file" in entry:  # the edit lies outside the function whose proof must notice it
            file, text = entry["file"], (ALLOCATOR / entry["file"]).read_text()
            start, end = 0, len(text)
        old = entry.get("replace", text[start:end])
        if text.count(old, start, end) != 1:
            raise SystemExit(f"{kind}.toml: {entry['function']} has not exactly one `{old}`")
        body = text[start:end].replace(old, entry["with"])
        yield Mutant(kind, entry["function"], entry["name"], file,
                     text[:start] + body + text[end:])


def written_versions():
    return [*written_by_name("lazy"), *written_by_name("subtle")]


def shuffled(mutants):
    """In an order that looks random, and that an edit elsewhere does not disturb."""
    return sorted(mutants, key=lambda mutant: hashlib.sha256(mutant.name.encode()).digest())
