"""Builds many edits into one program, with fuzz/run/edit_switch.h. The user's files stay as they
are: clang reads the rewritten ones through an overlay."""
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path

from ..builder.call_graph import AS_PLAIN_IR, compiled_sources, front_end_output
from ..builder.programs import Programs
from ..builder.run_tool import ToolFailed, in_parallel
from ..harness_tool import ToolRun
from ..paths import EDIT_SWITCH
from ..target.target import Target
from .edit import Edit, Form
from .syntax import Source, real_path

COMPLAINT = re.compile(r"^(.+?):(\d+):\d+: (?:error|note)", re.MULTILINE)


def in_order(edits: Iterable[Edit]) -> list[Edit]:
    """Those of one site come together, and an outer site before the ones within it."""
    return sorted(dict.fromkeys(edits), key=lambda edit: (
        edit.source.path.parts, edit.site[0], edit.form != Form.INSERTION, -edit.site[1],
        edit.form))


def switch_of(edits: dict[int, Edit], statements: Iterator[int]) -> tuple[str, str]:
    """What goes before and after the text of a site, given its edits by their numbers."""
    first, form = min(edits), edits[min(edits)].form
    if form == Form.INSERTION:
        return "".join(f" if (HEAPPROOF_ON({number}, 1)) {{ {edit.new} }}"
                       for number, edit in edits.items()), ""
    if form == Form.STATEMENT:
        return f"if (HEAPPROOF_DROPS({first}, {next(statements)})) ; else ", ""
    # In C++, clang cannot choose between two assignments to a bit-field unless they are void.
    cast = {Form.CONDITION: "!!", Form.EFFECT: "(void)"}.get(form, "")
    *others, last = edits
    choice = "".join(f"HEAPPROOF_ON({number}, 1) ? {cast}({edits[number].new}) : "
                     for number in others) + f"{cast}({edits[last].new})"
    return f"(HEAPPROOF_ON({first}, {len(edits)}) ? {choice} : {cast}(", "))"


def rewritten(source: Source, edits: list[Edit], statements: Iterator[int]) -> bytes:
    """Every line keeps its number."""
    sites = defaultdict[tuple[int, int, Form], dict[int, Edit]](dict)
    for number, edit in enumerate(edits, start=1):
        if edit.source == source:
            sites[(*edit.site, edit.form)][number] = edit
    added = defaultdict[int, str](str)
    for (start, end, _), numbered in sites.items():
        before, after = switch_of(numbered, statements)
        added[start] += before
        added[end] = after + added[end]
    return "".join(added.get(offset, "") + character
                   for offset, character in enumerate(source.text)).encode("latin-1")


def with_edits(programs: Programs, edits: list[Edit], folder: Path) -> Target:
    """The edits must be in order. Each gets the number of its place in the list, from 1."""
    folder.mkdir(parents=True, exist_ok=True)
    copies, statements = {}, count()
    for number, source in enumerate(dict.fromkeys(edit.source for edit in edits)):
        copies[source.path] = folder / f"{number}.edited"
        copies[source.path].write_bytes(rewritten(source, edits, statements))
    names = {os.path.normpath(file): file for file in programs.files_read}
    roots = [{"type": "file", "name": name, "external-contents": str(copies[file.resolve()])}
             for name, file in names.items() if file.resolve() in copies]
    overlay = json.dumps({"version": 0, "use-external-names": False, "roots": roots},
                         ensure_ascii=False)
    (folder / "overlay.json").write_bytes(os.fsencode(overlay))
    options = programs.target.options
    flags = ("-ivfsoverlay", str(folder / "overlay.json"), "-include", str(EDIT_SWITCH),
             "-fbracket-depth=2048", *options.compiler_flags)
    return replace(programs.target, options=replace(options, compiler_flags=flags))


def compilable(programs: Programs, edits: Iterable[Edit], folder: Path) -> list[Edit]:
    """In order, less those on the lines of which the compiler complains."""
    kept = in_order(edits)
    while True:
        recipe = replace(programs.recipes["tool"], target=with_edits(programs, kept, folder))
        trial = replace(programs, recipes={"tool": recipe})
        try:
            in_parallel(partial(front_end_output, trial, index, *AS_PLAIN_IR, os.devnull,
                                "-ferror-limit=0") for index in compiled_sources(programs))
            return kept
        except ToolFailed as error:
            lines = {(real_path(file), int(line)) for file, line in COMPLAINT.findall(error.output)}
            fewer = [edit for edit in kept
                     if (edit.source.path, edit.source.line_at(edit.site[0])) not in lines]
            if len(fewer) == len(kept):
                raise
            kept = fewer


@dataclass(frozen=True)
class Edited(Programs):
    """A build with edits, and the one that is on."""

    marks: Path = Path()  # a file with a byte for each number, which is set once it is reached
    number: int = 0

    @classmethod
    def on(cls, programs: Programs, marks: Path, edits: int, number: int = 0) -> "Edited":
        marks.write_bytes(bytes(edits + 1))
        return cls(**vars(programs), marks=marks, number=number)

    @property
    def environment(self) -> dict[str, str]:
        return super().environment | {"HEAPPROOF_REACHED": str(self.marks),
                                      "HEAPPROOF_EDIT": str(self.number)}

    def trials(self, mode: str, seconds: float, numbers: Iterable[int],
               traces: list[Path]) -> list["Trial"]:
        """See fuzz/programs/triage/commands.h. What there was no time for is left out."""
        arguments = ["edits", mode, str(seconds), *map(str, numbers)]
        return [Trial(**record | {"runs": {run.pop("edit"): Run(**run) for run in record["runs"]}})
                for record in ToolRun(self, arguments, traces).records()]


@dataclass(frozen=True)
class Run:
    broken: list[str]  # rules that count
    finished: bool
    calls: int
    failed: int  # requests
    held: int  # bytes from the system, at the end
    places: int  # a hash of where its blocks lay
    ran: list[int]  # words with a bit for each statement

    @cached_property
    def statements(self) -> int:
        return sum(word << 64 * index for index, word in enumerate(self.ran))


@dataclass(frozen=True)
class Trial:
    """How one trace ends without an edit, as number 0, and with each edit that it reaches."""

    runs: dict[int, Run]
    is_ordinary: bool
    branches: list[int]  # that a watched build takes without an edit, as sites
    has_only_malloc_and_free: bool
