"""The result of a campaign, as summary.json and as a suite of tests."""
import json
import shlex
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..costs.worst import TRACE_FILES, Cost
from ..findings.ci.suite import Case, Suite
from ..findings.model import Finding
from ..status import Totals
from ..tables import CUTS
from ..target.imports import not_simulated_lines
from ..target.target import Target
from ..text import plural, size_text

FORMAT = 1
SHOWN_UNTRIAGED = 10
SHOWN_FILES = 8
LONGEST_TITLE = 40
# The counters that summary.json has as they are.
COUNTERS = ("inputs", "calls", "blocks", "most_live", "most_live_bytes", "most_calls",
            "declined_pools", "skipped_calls", "searches", "searches_cut_short")
SOURCE_FOLDERS = ("", "src", "source", "sources", "lib", "include")


@dataclass(frozen=True)
class Sample:
    seconds: float
    calls: int  # so far
    edges: int  # of the target's code, taken so far; always 0 for a prebuilt library


@dataclass(frozen=True)
class Line:
    number: int
    text: str


@dataclass(frozen=True)
class FileCoverage:
    file: str
    lines: int  # that hold code
    unreached: list[Line]
    branches: int
    untaken: list[Line]  # once for each direction that was never taken


@dataclass(frozen=True)
class HostResult:
    host: str
    jobs: int
    calls: int
    problem: str | None  # why it was not running at the end


@dataclass(frozen=True)
class Against:
    version: str
    inputs: int  # that both versions ran
    differing: int
    workloads: int  # in which regressions were looked for
    improvements: list[str]

    @property
    def lines(self) -> list[str]:
        inputs = plural(self.inputs, "input")
        results = f"addresses, failures or the memory held differ in {self.differing:,} of {inputs}"
        results = results if self.differing else f"no result differs in {inputs}"
        return [f"against {self.version}: {results}",
                f"  costs were compared on {plural(self.workloads, 'workload')}",
                *(f"  improvement: {text}" for text in self.improvements)]


@dataclass
class Summary:
    target: str
    engine: str
    seed: int
    description: list[tuple[str, str]]  # the first lines of output, as label and text
    title: str = ""  # the target's short name, if it has one
    seconds: float = 0.0
    totals: Totals = Totals()
    untested: dict[str, str] = field(default_factory=dict)  # a function's name, and why
    not_simulated: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    accepted: list[Finding] = field(default_factory=list)
    accepted_but_unseen: list[str] = field(default_factory=list)  # names
    notes: list[Finding] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)  # of an earlier campaign; they replay clean
    not_retested: list[tuple[Finding, str]] = field(default_factory=list)  # and why not
    unconfirmed: list[Finding] = field(default_factory=list)  # seen once, and never again
    untriaged: list[str] = field(default_factory=list)  # rules and places, of inputs that wait
    samples: list[Sample] = field(default_factory=list)
    coverage: list[FileCoverage] | None = None  # None for a library, or if it was not measured
    problem: str | None = None  # why the campaign could not do its job
    hosts: list[HostResult] = field(default_factory=list)
    coverage_problem: str | None = None
    costs: list[Cost] = field(default_factory=list)
    costs_problem: str | None = None
    against: Against | None = None
    old: list[Finding] = field(default_factory=list)  # the version of --against has them too

    @property
    def pool_filled(self) -> float | None:
        """The share of a fresh pool that blocks could take."""
        return self.totals["pool_filled"] / 1000 or None

    @property
    def depth_lines(self) -> list[str]:
        totals = self.totals
        live = f"{plural(totals['most_live'], 'block')} and {size_text(totals['most_live_bytes'])}"
        lines = [f"at most {plural(totals['most_calls'], 'call')} on one heap, and {live} live"]
        if self.pool_filled:
            lines.append(f"blocks can fill {self.pool_filled:.0%} of a fresh pool")
        if totals["declined_pools"]:
            lines.append(f"init declined the pool of {plural(totals['declined_pools'], 'input')}, "
                         "which ran with another")
        return lines

    @property
    def cut_lines(self) -> list[str]:
        return [f"{plural(count, 'input')} cut short ({cause}): {CUTS[cause]}"
                for cause, count in self.totals.cut_short.items()
                ] + not_simulated_lines(self.not_simulated)

    @property
    def untriaged_line(self) -> str:
        more = len(self.untriaged) - SHOWN_UNTRIAGED
        listed = "; ".join(self.untriaged[:SHOWN_UNTRIAGED]) + (f"; {more} more" * (more > 0))
        return listed and f"saved inputs wait for the next campaign in this folder: {listed}"

    @property
    def coverage_lines(self) -> list[str]:
        """The total, and then the files with the most unreached lines."""
        files = sorted(self.coverage or [], key=lambda file: -len(file.unreached))
        lines, missed = sum(file.lines for file in files), sum(len(f.unreached) for f in files)
        total = f"reached {lines - missed} of the {lines} lines that the bound functions lead to"
        rows = [f"  {file.file}: {file.lines - len(file.unreached)} of {file.lines}"
                for file in files]
        rest = [f"  and {plural(len(rows) - SHOWN_FILES, 'more file')}"] * (len(rows) > SHOWN_FILES)
        return [total, *rows[:SHOWN_FILES], *rest] if files else []

    @property
    def untested_lines(self) -> list[str]:
        reasons = dict.fromkeys(self.untested.values())
        return [f"{why}: {', '.join(name for name in self.untested if self.untested[name] == why)}"
                for why in reasons]


def title_of(target: Target) -> str:
    """In place of a long list of paths, the largest source, or the project that holds it."""
    if len(target.name) <= LONGEST_TITLE or not target.units:
        return target.name
    largest = max(target.units, key=lambda file: file.stat().st_size)
    projects = [each.name for each in largest.parents if each.name not in SOURCE_FOLDERS]
    return projects[0] if len(target.units) > 2 and projects else largest.name


def finding_entry(finding: Finding) -> dict[str, Any]:
    return {
        "name": finding.name,
        "kind": finding.kind,
        "message": finding.message,
        "calls": finding.calls,
        "seconds": round(finding.seconds, 2),
        "folder": finding.folder,
        "rule": finding.rule,
        "needs": finding.shared_needs,
        "flaky": not finding.is_steady,
        "places": [asdict(place) for place in finding.places],
        "suspects": [asdict(suspect) for suspect in finding.suspects],
        "also": [symptom.message for symptom in finding.also],
        "also_named": [symptom.name for symptom in finding.also],
    }


def cost_entry(cost: Cost) -> dict[str, Any]:
    growth = {"growth": cost.growth, "growth_with_room": cost.growth_with_room}
    return {"value": cost.value, "trace": TRACE_FILES[cost.name] if cost.trace else None,
            **(growth if cost.growth else {}),
            "by_size": {1 << power: value for power, value in enumerate(cost.by_size) if value}}


def summary_json(summary: Summary) -> str:
    coverage = None if summary.coverage is None else [asdict(file) for file in summary.coverage]
    content = {
        "format": FORMAT,
        "target": summary.target,
        "engine": summary.engine,
        "seed": summary.seed,
        "seconds": round(summary.seconds, 2),
        **{name: summary.totals[name] for name in COUNTERS},
        "pool_filled": summary.pool_filled,
        "cut_short": summary.totals.cut_short,
        "untested": list(summary.untested),
        "not_simulated": summary.not_simulated,
        "findings": [finding_entry(finding) for finding in summary.findings],
        "accepted": [finding_entry(finding) for finding in summary.accepted],
        "accepted_but_unseen": summary.accepted_but_unseen,
        "old": [finding_entry(finding) for finding in summary.old],
        "against": summary.against and asdict(summary.against),
        "costs": {cost.name: cost_entry(cost) for cost in summary.costs} or None,
        "notes": [finding_entry(note) for note in summary.notes],
        "fixed": [finding_entry(finding) for finding in summary.fixed],
        "not_retested": [finding_entry(f) | {"why": why} for f, why in summary.not_retested],
        "unconfirmed": [finding_entry(finding) for finding in summary.unconfirmed],
        "untriaged": summary.untriaged,
        "problem": summary.problem,
        "hosts": [asdict(host) for host in summary.hosts],
        "coverage": coverage,
    }
    return json.dumps(content, indent=1) + "\n"


def reproduce_hint(finding: Finding, out: Path) -> str:
    folder = shlex.quote(str(out / finding.folder))
    return f"reproduce with: make -C {folder}" if finding.counts else ""


def summary_suite(summary: Summary, out: Path) -> Suite:
    cases = [Case("campaign", error=summary.problem)]
    cases += [
        Case(finding.folder, [finding], reproduce_hint(finding, out))
        for finding in summary.findings + summary.accepted + summary.old + summary.notes
    ]
    cases += [Case(finding.folder) for finding in summary.fixed]
    cases += [Case(finding.folder, skipped=why) for finding, why in summary.not_retested]
    cases += [Case(f"host {host.host}", skipped=host.problem) for host in summary.hosts]
    totals = summary.totals
    figures = {"engine": summary.engine, "seed": str(summary.seed), "calls": str(totals.calls),
               "inputs": str(totals.inputs)}
    figures |= {f"cut_short.{cause}": str(count) for cause, count in totals.cut_short.items()}
    figures |= {"untested": " ".join(summary.untested)} if summary.untested else {}
    return Suite(summary.target, cases, summary.seconds, figures)
