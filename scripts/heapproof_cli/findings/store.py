"""The findings under --out. Each is made aside and then renamed, so none is ever half written."""
import json
import os
import shutil
from dataclasses import asdict, dataclass, field
from enum import Enum, auto
from itertools import count
from pathlib import Path

from ..errors import CannotRun
from ..output import move_in, read_ledger, require_folder, require_replaceable, write_whole
from .causes import burden, same_cause, share_a_function, share_a_repair
from .model import Finding, Symptom, finding_from_stored
from .regressions import REGRESSIONS

FORMAT = 1
RECORD = "finding.json"


class Filed(Enum):
    NEW = auto()
    SIMPLER = auto()
    KNOWN = auto()


@dataclass(frozen=True)
class Origin:
    """What a finding was found in."""

    target: str
    fingerprint: str
    arguments: list[str] = field(default_factory=list, compare=False)  # as the user named it


def require_replaceable_findings(out: Path) -> None:
    """A campaign rewrites each earlier finding that still shows."""
    require_folder(out / REGRESSIONS)
    for parent in (out / "findings", out / "notes", out / "unconfirmed"):
        require_folder(parent)
        for folder in (record.parent for record in sorted(parent.glob(f"*/{RECORD}"))):
            names = [RECORD, "trace.txt", "repro.c", "Makefile", *read_ledger(folder)]
            require_replaceable(folder, names)


def files_of(draft: Path) -> dict[str, Path]:
    return {str(file.relative_to(draft)): file for file in draft.rglob("*") if file.is_file()}


def stored_finding(trace: Path) -> tuple[Finding | None, list[str]]:
    """If the trace is one of a saved finding: that finding, and how its target was named."""
    try:
        record = json.loads(trace.with_name(RECORD).read_bytes())
        arguments = [str(word) for word in record["origin"].get("arguments", [])]
        return finding_from_stored(record["finding"]), arguments
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None, []


class Store:
    def __init__(self, out: Path, origin: Origin, accepted_names: frozenset[str]) -> None:
        self.out = out
        self.accepted_names = accepted_names
        self.origin = origin
        self.found: list[Finding] = []
        self.seen_names: set[str] = set()
        self.first_met: dict[str, float] = {}  # by folder, for those of earlier campaigns
        self.fixed: list[Finding] = []
        self.not_retested: list[tuple[Finding, str]] = []
        self.unconfirmed: list[Finding] = []

    @property
    def findings(self) -> list[Finding]:
        return [finding for finding in self.found if finding.fails]

    @property
    def accepted(self) -> list[Finding]:
        return [each for each in self.found if each.counts and each.accepted and not each.is_old]

    @property
    def old(self) -> list[Finding]:
        return [finding for finding in self.found if finding.is_old]

    @property
    def notes(self) -> list[Finding]:
        return [finding for finding in self.found if not finding.counts]

    def earlier(self) -> list[tuple[Finding, Origin]]:
        """What campaigns before this one left."""
        stored = []
        for path in sorted(
            [*self.out.glob(f"findings/*/{RECORD}"), *self.out.glob(f"notes/*/{RECORD}")]
        ):
            try:
                record = json.loads(path.read_bytes())
                if record["format"] != FORMAT:
                    raise CannotRun(f"{path} was written by a newer heapproof")
                finding = finding_from_stored(record["finding"])
                finding.folder, finding.is_old = str(path.parent.relative_to(self.out)), False
                stored.append((finding, Origin(**record["origin"])))
            except (ValueError, KeyError, TypeError, RecursionError) as error:
                raise CannotRun(f"{path} is damaged ({error}): move its folder away") from error
        return stored

    def record(self, finding: Finding, folder: Path) -> None:
        content = {"format": FORMAT, "origin": asdict(self.origin), "finding": asdict(finding)}
        write_whole(folder / RECORD, json.dumps(content))

    def update(self, finding: Finding, draft: Path) -> None:
        """Puts a draft's files over those of the finding's folder."""
        move_in(self.out / finding.folder, files_of(draft))
        self.record(finding, self.out / finding.folder)

    def free_folder(self, parent: str, word: str) -> str:
        names = (f"{parent}/{word}-{number}" for number in count(1))
        return next(name for name in names if not os.path.lexists(self.out / name))

    def add(self, finding: Finding, draft: Path) -> None:
        parent = "findings" if finding.counts else "notes"
        parent = parent if finding.is_confirmed else "unconfirmed"
        finding.folder = self.free_folder(parent, finding.kind if finding.counts else finding.rule)
        whole = draft.with_name("whole")
        whole.mkdir()
        move_in(whole, files_of(draft))
        self.record(finding, whole)
        (self.out / parent).mkdir(exist_ok=True)
        whole.rename(self.out / finding.folder)
        (self.found if finding.is_confirmed else self.unconfirmed).append(finding)

    def add_symptom(self, known: Finding, other: Finding, trace: Path) -> None:
        if other.name in known.names:
            return
        names = (f"also-{number}.txt" for number in count(len(known.also) + 1))
        name = next(name for name in names if not os.path.lexists(self.out / known.folder / name))
        shutil.move(trace, self.out / known.folder / name)
        message = f"{other.kind}: {other.message}"
        known.also.append(Symptom(message, other.rule, name, other.name, other.needs, other.cures))
        self.record(known, self.out / known.folder)

    def holder_of(self, name: str) -> Finding | None:
        return next((known for known in self.found if name in known.names), None)

    def excuses(self, finding: Finding) -> bool:
        return finding.is_old or finding.name in self.accepted_names

    def cause_of(self, finding: Finding) -> Finding | None:
        if holder := self.holder_of(finding.name):
            return holder
        is_accepted = self.excuses(finding)
        alike_first = sorted(self.found, key=lambda known: (
            not share_a_repair(known, finding), known.stimuli != finding.stimuli,
            not share_a_function(known, finding), known.kind != finding.kind))
        # What is accepted must not hide a finding of another name, nor be reported under one.
        return next((known for known in alike_first
                     if known.accepted == is_accepted and same_cause(known, finding)), None)

    def look_up(self, finding: Finding) -> None:
        finding.accepted = self.excuses(finding)
        self.seen_names.add(finding.name)

    def keep(self, earlier: Finding) -> None:
        """For a finding that has its folder already."""
        self.look_up(earlier)
        self.found.append(earlier)
        self.first_met[earlier.folder] = earlier.seconds

    def file(self, finding: Finding, draft: Path) -> Filed:
        """Takes a finding with the folder in which its files were drafted."""
        self.look_up(finding)
        known = self.cause_of(finding) if finding.is_confirmed else None
        if known is None:
            self.add(finding, draft)
            return Filed.NEW
        if finding.is_steady and burden(finding) < burden(known):
            finding.folder = known.folder
            finding.also = [other for other in known.also if other.name != finding.name]
            finding.seconds = self.first_met.get(known.folder, min(known.seconds, finding.seconds))
            former_trace = draft.with_name("former.txt")
            shutil.copyfile(self.out / known.folder / "trace.txt", former_trace)
            if finding.kind != known.kind:
                finding.folder = self.free_folder("findings", finding.kind)
                (self.out / known.folder).rename(self.out / finding.folder)
            self.update(finding, draft)
            self.found[self.found.index(known)] = finding
            self.add_symptom(finding, known, former_trace)
            return Filed.SIMPLER
        self.add_symptom(known, finding, draft / "trace.txt")
        return Filed.KNOWN
