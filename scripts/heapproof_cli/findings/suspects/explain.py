"""Gives a finding its suspects."""
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

from ...builder.programs import Programs
from ...builder.run_tool import ToolFailed
from ...builder.watched import build_watched
from ...edits.changes import repairs_of
from ...edits.edit import KINDS, Edit
from ...edits.own_code import own_functions
from ...edits.switching import Edited, Trial, compilable, in_order, with_edits
from ...errors import CannotRun
from ...harness_tool import ToolRun
from ..accepted import name_of
from ..model import Finding, Suspect
from .contrast import contrast_in
from .rank import best_repairs, ranked
from .repairs import Cure, cures_in
from .stores import writer_of, writes_of

EVIDENCE_SECONDS = 20
REPAIR_SECONDS = 2.0  # of processor time; the search is meant to end sooner, by its count of work
MOST_WATCHED_CALLS = 10_000
MOST_EDITED_LINES = 10_000
# Each copy of a function would have all its edits, which can take ten times as long to compile.
NO_FORCED_INLINING = ("-Dalways_inline=unused", "-D__always_inline__=__unused__")
LONGEST_REMEMBERED = 4096  # bytes of a trace


@dataclass(frozen=True)
class Watched:
    programs: Edited
    edits: list[Edit]
    repairs: set[Edit] = field(default_factory=set)  # of earlier findings


@dataclass(frozen=True)
class Evidence:
    stores: dict[str, Any]
    trials: list[Trial]


def watched_with_edits(programs: Programs) -> Watched:
    lines = sum(file.read_bytes().count(b"\n") for file in programs.files_read)
    is_edited = not programs.variant.has_threads and lines <= MOST_EDITED_LINES
    functions = own_functions(programs, with_adapters=True) if is_edited else []
    edits = in_order(repairs_of(functions))
    folder = programs.folder / "edits"
    try:
        build = build_watched(programs, with_edits(programs, edits, folder), *NO_FORCED_INLINING)
    except ToolFailed:  # for an edit, or else for a function that exists only inlined
        kept = compilable(programs, edits, folder)
        flags, edits = NO_FORCED_INLINING if len(kept) < len(edits) else (), kept
        build = build_watched(programs, with_edits(programs, edits, folder), *flags)
    return Watched(Edited.on(build, folder / "marks", len(edits)), edits)


def trials_of(watched: Watched, finding: Finding, trace: Path) -> list[Trial]:
    """Most findings are a known bug again, which its repairs show at little cost. If there is no
    time for every other edit, those in the functions of the stack come first."""
    def tried(numbers: list[int]) -> list[Trial]:
        trials = watched.programs.trials("repair", REPAIR_SECONDS, numbers, [trace])
        return list(takewhile(lambda trial: trial.runs, trials))

    near, edits = {place.function for place in finding.places}, dict(enumerate(watched.edits, 1))
    known = [number for number in edits if edits[number] in watched.repairs]
    trials = tried(known) if known else []
    if best_repairs(cures_in(trials, watched.edits, finding.rule)):
        return trials
    return tried(sorted(edits, key=lambda number: (
        edits[number].function.name not in near, KINDS.index(edits[number].kind))))


def gather(watched: Watched, finding: Finding, trace: Path) -> Evidence:
    stores, trials = {}, []
    with suppress(CannotRun):
        trials = trials_of(watched, finding, trace)
        [stores] = ToolRun(watched.programs, ["evidence", finding.rule], [trace]).records(
            EVIDENCE_SECONDS)
    return Evidence(stores, trials)


class Explainer:
    """Makes a watched build when the first finding needs it. What cannot be watched, such as a
    library, has only its stack for evidence."""

    def __init__(self) -> None:
        self.watched: dict[str, Watched | None] = {}  # by the name of the build
        self.remembered: dict[tuple[bytes, str, str], Evidence] = {}

    def watched_build(self, programs: Programs) -> Watched | None:
        name = programs.variant.name
        if name not in self.watched:
            self.watched[name] = None
            with suppress(CannotRun):  # some code links only when it is optimised
                if not (programs.target.library or programs.recipes["tool"].own_compiler
                        or programs.variant.is_measured):
                    self.watched[name] = watched_with_edits(programs)
        return self.watched[name]

    def evidence_for(self, watched: Watched, finding: Finding, trace: Path) -> Evidence:
        """Many inputs shrink to the same trace."""
        if trace.stat().st_size > LONGEST_REMEMBERED:
            return gather(watched, finding, trace)
        key = (trace.read_bytes(), finding.build, finding.rule)
        if key not in self.remembered:
            self.remembered[key] = gather(watched, finding, trace)
        return self.remembered[key]

    def explain(self, finding: Finding, programs: Programs, trace: Path) -> None:
        if not finding.counts or not finding.is_confirmed:
            return
        is_short = finding.call <= MOST_WATCHED_CALLS
        watched = self.watched_build(programs) if is_short and not finding.is_race else None
        cures, writer, contrast = list[Cure](), list[Suspect](), list[Suspect]()
        if watched:
            evidence = self.evidence_for(watched, finding, trace)
            cures = cures_in(evidence.trials, watched.edits, finding.rule)
            watched.repairs.update(cure.edit for cure in best_repairs(cures))
            contrast = contrast_in(evidence.trials, finding, watched.programs)
            if evidence.stores:
                writer = writer_of(finding, evidence.stores, watched.programs)
                finding.writes = writes_of(finding, evidence.stores, watched.programs)
        finding.suspects = ranked(finding, cures, writer, contrast)
        finding.cures = [cure.name for cure in cures]
        finding.repairs = [cure.name for cure in best_repairs(cures)]
        finding.name = name_of(finding, finding.suspects[0].place if finding.suspects else None)
