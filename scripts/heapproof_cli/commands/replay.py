"""heapproof replay"""
import argparse
import shlex
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from ..attaching.attached import attached
from ..builder.checked import measured_build
from ..builder.programs import Built, Programs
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
from ..findings.terminal import make_console, say, show_description, show_finding, show_steps
from ..harness_tool import ToolRun
from ..output import make_folder, remove_results
from ..target.imports import not_simulated_lines
from ..target.options import add_target_arguments, options_from
from ..target.resolve import resolve
from ..text import plural, printable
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


def defer_to_driver(records: list[dict[str, Any]]) -> None:
    """On a .rep file, what the lab's driver lets pass is only a note. One record for each build."""
    if records[0].get("driver") == "passes":
        for finding in (finding for record in records for finding in record["findings"]):
            finding["counts"] = 0


def outcome_text(record: dict[str, Any], problem: str | None) -> str:
    text = f"{plural(record['calls'], 'call')} checked, {'no verdict' if problem else 'no finding'}"
    if record.get("failed"):
        text += f"; {plural(record['failed'], 'allocation')} returned NULL"
    if record["skipped"]:
        text += f"; {record['skipped']:,} skipped, which the target lacks or the options rule out"
    return text


@dataclass
class Decoder:
    accepted: frozenset[str]
    explainer: Explainer = field(default_factory=Explainer)
    explained: int = 0

    def finding(self, entry: dict[str, Any], programs: Programs, file: Path) -> Finding:
        """A name may depend on the suspects, so with names to accept every finding needs them."""
        finding = decode_finding(entry, programs)
        self.explained += finding.counts
        if self.explained <= MOST_EXPLAINED or self.accepted:
            self.explainer.explain(finding, programs, file)
        else:
            finding.name = finding.name if finding.places else ""
        finding.accepted = finding.name in self.accepted
        return finding


def show_trace(
    console: Console, trace: Path, runs: list[tuple[Programs, dict[str, Any]]], alone: bool,
    problem: str | None, decode: Callable[[dict[str, Any], Programs], Finding],
) -> list[Finding]:
    """Returns its findings. One that several builds share is shown once."""
    findings = {}
    for programs, record in reversed(runs):
        for entry in record["findings"]:
            if alone or entry["counts"]:
                place = entry["site"] if entry["rule"] == "race" else entry["line"]
                findings[entry["rule"], entry["call"], entry["file"], place] = (entry, programs)
    decoded = sorted((decode(*pair) for pair in findings.values()), key=lambda f: f.call)
    failed = any(finding.counts for finding in decoded)
    has_threads = runs[0][1]["threads"] > 1 and runs[-1][0].variant.has_threads
    programs, record = runs[-1 if has_threads else 0]
    if failed and not alone:
        say(console, f"\n{trace}:", "bold")
    for finding in decoded:
        show_finding(console, finding)
    if alone and not failed:
        console.print()
        steps = steps_from(record, programs)
        show_steps(console, record.get("environment", "").splitlines(), steps)
        say(console, f"\n{trace}: {outcome_text(record, problem)}")
    if "driver" in record:
        say(console, f"{trace}: the lab's driver {record['driver']} this")
    return decoded


def judge(
    console: Console, build: Built, trace: Path, file: Path, records: list[Any], alone: bool,
    decoder: Decoder,
) -> Case:
    """`file` is what the harness read for the trace, and there is a record for each build."""
    if "error" in records[0]:
        return Case(str(trace), error=records[0]["error"].replace(str(file), str(trace), 1))
    if not build.target.options.strict:
        defer_to_driver(records)
    problem = None
    if records[0].get("driver") != "passes":
        problem = why_no_pass(trace, file, build.target, records)
    runs = list(zip(build.variants, records))
    findings = show_trace(console, trace, runs, alone, problem, partial(decoder.finding, file=file))
    if any(finding.fails for finding in findings) or not problem:
        skipped = None if records[0]["calls"] or findings else NOTHING_RAN
        return Case(str(trace), findings, f"in {trace}", skipped=skipped)
    if records[0]["cut_short"] == "declined" and not alone and is_in_corpus(trace):
        return Case(str(trace), skipped=problem)  # a campaign keeps such inputs to test init
    return Case(str(trace), error=f"{trace}: no verdict, since {problem}")


def show_origins(console: Console, passed: list[Path]) -> None:
    """A saved finding also passes on another target, or with other macros."""
    origins = {tuple(stored_finding(trace)[1]) for trace in passed}
    for words in sorted(words for words in origins if not set(words) <= set(sys.argv)):
        say(console, f"a trace that passes here was found with: {shlex.join(words)}", "yellow")


def run(args: argparse.Namespace) -> Exit:
    if args.out:
        remove_results(args.out, CI_FILES)
    traces, decoder = find_traces(args.trace), Decoder(read_accepted(args.accept))
    console, alone = make_console(), len(traces) == 1
    arguments = ["replay", "steps" if alone else "findings"]
    with attached(resolve(args.targets, options_from(args)), out=args.out) as build:
        show_description(console, build.description)
        start = time.monotonic()
        with rereadable(traces) as files:
            results = [ToolRun(each, arguments, files).records() for each in build.variants]
            shows_costs = alone and results[0][0].get("has_costs")
            if shows_costs or any(record.get("has_earlier_costs") for record in results[0]):
                if (measured := measured_build(build)) not in build.variants:
                    build.variants.insert(1, measured)
                    results.insert(1, ToolRun(measured, arguments, files).records())
            cases = [judge(console, build, trace, file, records, alone, decoder)
                     for trace, file, *records in zip(traces, files, *results)]
            for cost in costs_in(measure(measured_build(build), files)) if shows_costs else []:
                if cost.value is not None:
                    say(console, f"  {cost.line}")
        for line in not_simulated_lines(build.not_simulated):
            say(console, line, "yellow")
        if all(case.skipped for case in cases):
            cases.append(Case("replay", error=NOTHING_RAN))
        if args.out:
            make_folder(args.out)
            suite = Suite(build.target.name, cases, time.monotonic() - start)
            write_ci_files(args.out, suite, build.variants[0])
    errors = [case.error for case in cases if case.error]
    failures = sum(case.failure is not None for case in cases)
    passed = [trace for trace, case in zip(traces, cases) if not (case.findings or case.error)]
    show_origins(console, passed)
    for error in errors:
        print(printable(f"heapproof: {error}"), file=sys.stderr)
    if not alone:
        read = [record for record in results[0] if "error" not in record]
        calls = plural(sum(record["calls"] for record in read), "call")
        say(console, f"{plural(len(read), 'trace')}, {calls} checked, {failures} with findings")
    return Exit.CANNOT_RUN if errors else Exit.FINDING if failures else Exit.CLEAN
