"""Gives a finding its suspects."""
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...builder.programs import Programs
from ...builder.watched import build_watched, can_be_watched
from ...errors import CannotRun
from ...harness_tool import ToolRun
from ..accepted import name_of
from ..model import Finding, Write
from .clues import clues_of
from .evidence import Evidence, decode_evidence
from .rank import ranked

EVIDENCE_SECONDS = 20
MOST_WATCHED_CALLS = 10_000
MOST_WRITES = 500
LONGEST_REMEMBERED = 4096  # bytes of a trace


def writes_of(finding: Finding, evidence: Evidence) -> list[Write]:
    """The last of each call to each address, if the watched build had its memory there too."""
    if [step.address for step in evidence.steps] != [step.address for step in finding.steps]:
        return []
    writes = {(event.call, event.address): Write(event.call, event.address, event.size,
                                                 str(event.place))
              for event in evidence.log if event.action == "store" and event.place and event.size}
    return list(writes.values())[-MOST_WRITES:]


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
        finding.suspects = ranked(clues_of(finding, evidence))
        finding.writes = writes_of(finding, evidence) if evidence else []
        finding.name = name_of(finding)
