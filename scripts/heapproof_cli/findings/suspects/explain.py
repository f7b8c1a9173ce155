"""Gives a finding its suspects."""
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...builder.programs import Programs
from ...builder.watched import build_watched, can_be_watched
from ...errors import CannotRun
from ...harness_tool import ToolRun
from ...tables import operations_with
from ..accepted import name_of
from ..model import Finding, Write
from .clues import clues_of
from .evidence import Evidence, decode_evidence
from .rank import ranked, rare_lines, strongest

EVIDENCE_SECONDS = 20
MOST_WATCHED_CALLS = 10_000
MOST_WRITES = 500
DRAWN = {"granted", *operations_with("GIVES_BLOCK")}
LONGEST_REMEMBERED = 4096  # bytes of a trace


def writes_of(finding: Finding, evidence: Evidence) -> list[Write]:
    """The last of each call to each address. The watched run had its memory elsewhere, so each is
    moved as far as the nearest block or grant was."""
    ours, theirs = ([step for step in steps if step.address and step.op in DRAWN]
                    for steps in (finding.steps, evidence.steps))
    if not ours or [(s.op, s.size) for s in ours] != [(s.op, s.size) for s in theirs]:
        return []
    pairs = list(zip(ours, theirs))[-MOST_WRITES:]

    def moved(address: int) -> int:
        own, other = min(pairs, key=lambda pair: max(
            pair[1].address - address, address - pair[1].address - pair[1].size, 0))
        return address + own.address - other.address

    stores = {(event.call, event.address): event for event in evidence.log
              if event.action == "store" and event.place and event.size}
    return [Write(event.call, moved(event.address), event.size, str(event.place))
            for event in list(stores.values())[-MOST_WRITES:]]


class Explainer:
    """Makes a watched build when the first finding needs it. What cannot be watched, such as a
    library, has only its stack for evidence."""

    def __init__(self) -> None:
        self.watched: dict[str, Programs | None] = {}  # by the name of the build
        self.remembered: dict[tuple[bytes, str], Evidence | None] = {}

    def watched_build(self, programs: Programs) -> Programs | None:
        name = programs.variant.name
        if name not in self.watched:
            self.watched[name] = None
            with suppress(CannotRun):  # some code links only when it is optimised
                self.watched[name] = build_watched(programs) if can_be_watched(programs) else None
        return self.watched[name]

    def gather(self, programs: Programs, symptom: list[str], trace: Path) -> Evidence | None:
        if watched := self.watched_build(programs):
            with suppress(CannotRun, subprocess.CalledProcessError):
                [record] = ToolRun(watched, ["evidence", *symptom], [trace]).records(
                    EVIDENCE_SECONDS)
                return decode_evidence(record, watched) if "log" in record else None
        return None

    def evidence_for(self, programs: Programs, symptom: list[str], trace: Path) -> Evidence | None:
        """Many inputs shrink to the same trace."""
        if trace.stat().st_size > LONGEST_REMEMBERED:
            return self.gather(programs, symptom, trace)
        key = (trace.read_bytes(), " ".join([programs.variant.name, *symptom]))
        if key not in self.remembered:
            self.remembered[key] = self.gather(programs, symptom, trace)
        return self.remembered[key]

    def explain(
        self, finding: Finding, record: dict[str, Any], programs: Programs, trace: Path
    ) -> None:
        """`record` is what the finding was decoded from."""
        if not finding.counts or not finding.is_confirmed:
            return
        symptom = [finding.rule, str(finding.call), str(record["line"])]
        is_short = finding.call <= MOST_WATCHED_CALLS
        evidence = self.evidence_for(programs, symptom, trace) if is_short else None
        found = list(clues_of(finding, evidence))
        clues = strongest(found)
        finding.suspects, finding.rare_lines = ranked(clues), rare_lines(clues)
        finding.writes = writes_of(finding, evidence) if evidence else []
        # The length of another function must not change a name.
        blamed = ranked(strongest(clue for clue in found if clue.sort != "size"))
        finding.name = name_of(finding, blamed[0].place if blamed else None)
