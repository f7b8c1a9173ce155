"""The mutants: the edits of heapproof mutants in our allocators, and those in the .toml files."""
import hashlib
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from heapproof_cli.builder.programs import Programs
from heapproof_cli.builder.recipe import DEFAULT, Recipe
from heapproof_cli.edits.changes import slips_of
from heapproof_cli.edits.switching import in_order
from heapproof_cli.edits.syntax import read_functions
from heapproof_cli.mutants.results import named
from heapproof_cli.paths import ALLOCATOR, ROOT
from heapproof_cli.prove import plan
from heapproof_cli.target.options import Options
from heapproof_cli.target.target import Target

HERE = Path(__file__).parent
ALLOCATORS = ("heap", "arena", "buddy", "aligned")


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


@cache
def functions():
    files = [path for name in ALLOCATORS for path in sorted(ALLOCATOR.glob(f"{name}/*.[ch]"))]
    target = Target("allocators", Options(), 64, tuple(f for f in files if f.suffix == ".c"),
                    (f"-I{ALLOCATOR / 'include'}",), is_builtin=True)
    return read_functions(Programs(target, DEFAULT, ROOT, {"tool": Recipe(target, DEFAULT)}), files)


def faults():
    """Any edit of a trusted function fails the proof, so those would be no test of it."""
    trusted = plan.joined([plan.load(path, path.name)
                           for path in ROOT.glob(plan.PLANS)]).trusted_functions
    edits = in_order(edit for each in functions() if each.name not in trusted
                     for edit in slips_of(each))
    for name, edit in named(edits):
        yield Mutant(edit.kind, edit.function.name, name.partition(": ")[2],
                     str(edit.source.path.relative_to(ALLOCATOR)), edit.applied().decode())


def body_of(name):
    """Its file, that file's text, and where the lines between its braces start and end."""
    function = next(each for each in functions() if each.name == name)
    text, (start, end) = function.source.text, function.body.span
    return str(function.source.path.relative_to(ALLOCATOR)), text, start + 2, end - 1


def written_by_name(kind):
    for entry in tomllib.loads((HERE / f"{kind}.toml").read_text())[kind]:
        file, text, start, end = body_of(entry["function"])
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
