"""heapproof replay"""
import argparse
import shlex
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..attaching.attached import attached
from ..builder.checked import measured_build
from ..builder.programs import Built, Programs
from ..console import say, say_all, show_description
from ..costs.measure import measure
from ..costs.worst import costs_in
from ..errors import Exit
from ..findings.accepted import add_accept_argument, read_accepted
from ..findings.ci.files import CI_FILES, write_ci_files
from ..findings.ci.suite import Case, Suite
from ..findings.decode import decode_finding, steps_from
from ..findings.model import Finding
from ..findings.needed import is_in_corpus, why_no_pass
from ..findings.store import stored_finding
from ..findings.suspects.explain import Explainer
from ..findings.terminal import finding_lines, step_lines
from ..harness_tool import ToolRun
from ..output import make_folder, remove_results
from ..target.imports import not_simulated_lines
from ..target.options import add_target_arguments, options_from
from ..target.resolve import resolve
from ..text import complain, plural
from ..trace_files import add_trace_argument, find_traces, rereadable

MOST_EXPLAINED = 20  # in a corpus, one bug may fail thousands of traces
NOTHING_RAN = "no call ran, so nothing was checked"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write junit.xml and results.sarif there"
    )
    add_accept_argument(parser)
    add_target_arguments(parser)


def outcome_text(record: dict[str, Any], problem: str | None) -> str:
    text = f"{plural(record['calls'], 'call')} checked, {'no verdict' if problem else 'no finding'}"
    if record.get("failed"):
        text += f"; {plural(record['failed'], 'allocation')} returned NULL"
    if record["skipped"]:
        text += f"; {record['skipped']:,} skipped, which the target lacks or the options rule out"
    return text


@dataclass
class Judge:
    """A trace has a record for each build, and `file` is what the harness read for it."""

    build: Built
    accepted: frozenset[str]
    alone: bool  # there is only one trace
    explainer: Explainer = field(default_factory=Explainer)
    explained: int = 0

    def decoded(self, entry: dict[str, Any], programs: Programs, file: Path) -> Finding:
        """A name may depend on the suspects, so with names to accept every finding needs them."""
        finding = decode_finding(entry, programs)
        self.explained += finding.counts
        if self.explained <= MOST_EXPLAINED or self.accepted:
            self.explainer.explain(finding, programs, file)
        else:
            finding.name = finding.name if finding.places else ""
        finding.accepted = finding.name in self.accepted
        return finding

    def findings_in(self, file: Path, records: list[Any]) -> list[Finding]:
        """One that several builds share is listed once."""
        entries = {}
        for programs, record in zip(self.build.variants[::-1], records[::-1]):
            for entry in (each for each in record["findings"] if self.alone or each["counts"]):
                place = entry["site"] if entry["rule"] == "race" else entry["line"]
                entries[entry["rule"], entry["call"], entry["file"], place] = (entry, programs)
        return sorted((self.decoded(entry, programs, file) for entry, programs in entries.values()),
                      key=lambda finding: finding.call)

    def show(self, trace: Path, records: list[Any], findings: list[Finding],
             problem: str | None) -> None:
        failed, variants = any(finding.counts for finding in findings), self.build.variants
        shown = -1 if records[0]["threads"] > 1 and variants[-1].variant.has_threads else 0
        record = records[shown]
        if failed and not self.alone:
            say(f"\n{trace}:", "bold")
        for finding in findings:
            say_all(finding_lines(finding))
        if self.alone and not failed:
            say()
            steps = steps_from(record, variants[shown])
            say_all(step_lines(record.get("environment", "").splitlines(), steps))
            say(f"\n{trace}: {outcome_text(record, problem)}")
        if "driver" in record:
            say(f"{trace}: the lab's driver {record['driver']} this")

    def case_of(self, trace: Path, file: Path, records: list[Any]) -> Case:
        first, target = records[0], self.build.target
        if "error" in first:
            return Case(str(trace), error=first["error"].replace(str(file), str(trace), 1))
        # On a .rep file, what the lab's driver lets pass is only a note.
        driver_passes = first.get("driver") == "passes"
        if driver_passes and not target.options.strict:
            for entry in (entry for record in records for entry in record["findings"]):
                entry["counts"] = 0
        problem = None if driver_passes else why_no_pass(trace, file, target, records)
        findings = self.findings_in(file, records)
        self.show(trace, records, findings, problem)
        if any(finding.fails for finding in findings) or not problem:
            skipped = None if first["calls"] or findings else NOTHING_RAN
            return Case(str(trace), findings, f"in {trace}", skipped=skipped)
        if first["cut_short"] == "declined" and not self.alone and is_in_corpus(trace):
            return Case(str(trace), skipped=problem)  # a campaign keeps such inputs to test init
        return Case(str(trace), error=f"{trace}: no verdict, since {problem}")


def show_origins(passed: list[Path]) -> None:
    """A saved finding also passes on another target, or with other macros."""
    origins = {tuple(stored_finding(trace)[1]) for trace in passed}
    for words in sorted(words for words in origins if not set(words) <= set(sys.argv)):
        say(f"a trace that passes here was found with: {shlex.join(words)}", "yellow")


def run(args: argparse.Namespace) -> Exit:
    if args.out:
        remove_results(args.out, CI_FILES)
    traces, accepted = find_traces(args.trace), read_accepted(args.accept)
    alone = len(traces) == 1
    arguments = ["replay", "steps" if alone else "findings"]
    with attached(resolve(args.targets, options_from(args)), out=args.out) as build:
        show_description(build.description)
        start = time.monotonic()
        with rereadable(traces) as files:
            results = [ToolRun(each, arguments, files).records() for each in build.variants]
            shows_costs = alone and results[0][0].get("has_costs")
            if shows_costs or any(record.get("has_earlier_costs") for record in results[0]):
                if (measured := measured_build(build)) not in build.variants:
                    build.variants.insert(1, measured)
                    results.insert(1, ToolRun(measured, arguments, files).records())
            judge = Judge(build, accepted, alone)
            cases = [judge.case_of(trace, file, records)
                     for trace, file, *records in zip(traces, files, *results)]
            for cost in costs_in(measure(measured_build(build), files)) if shows_costs else []:
                if cost.value is not None:
                    say(f"  {cost.line}")
        for line in not_simulated_lines(build.not_simulated):
            say(line, "yellow")
        if all(case.skipped for case in cases):
            cases.append(Case("replay", error=NOTHING_RAN))
        if args.out:
            make_folder(args.out)
            suite = Suite(build.target.name, cases, time.monotonic() - start)
            write_ci_files(args.out, suite, build.variants[0])
    errors = [case.error for case in cases if case.error]
    failures = sum(case.failure is not None for case in cases)
    passed = [trace for trace, case in zip(traces, cases) if not (case.findings or case.error)]
    show_origins(passed)
    for error in errors:
        complain(error)
    if not alone:
        read = [record for record in results[0] if "error" not in record]
        calls = plural(sum(record["calls"] for record in read), "call")
        say(f"{plural(len(read), 'trace')}, {calls} checked, {failures} with findings")
    return Exit.CANNOT_RUN if errors else Exit.FINDING if failures else Exit.CLEAN
