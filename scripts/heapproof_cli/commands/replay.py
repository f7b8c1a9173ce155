"""heapproof replay"""
import argparse
import sys
from pathlib import Path
from typing import Any

from rich.console import Console

from ..builder.programs import Programs, built
from ..errors import CannotRun, Exit
from ..findings.decode import decode_finding
from ..findings.model import steps_from
from ..findings.terminal import (
    make_console,
    plural,
    printable,
    say,
    show_description,
    show_finding,
    show_steps,
)
from ..harness_tool import ToolRun
from ..target.options import add_target_arguments, options_from
from ..target.resolve import resolve
from ..trace_files import add_trace_argument, find_traces, rereadable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    add_target_arguments(parser)


def defer_to_driver(records: tuple[dict[str, Any], ...]) -> None:
    """On a .rep file, what the lab's driver lets pass is only a note. One record for each build."""
    if records[0].get("driver") == "passes":
        for finding in (finding for record in records for finding in record["findings"]):
            finding["counts"] = 0


def outcome_text(record: dict[str, Any]) -> str:
    if record["declined"]:
        return "the target's init declined this environment"
    text = f"{plural(record['calls'], 'call')} checked, no finding"
    if record.get("failed"):
        text += f"; {plural(record['failed'], 'allocation')} returned NULL"
    if record["skipped"]:
        text += f"; {record['skipped']:,} skipped, which the target lacks or the options rule out"
    if record["abandoned"]:
        text += "; it ended early, at a request that is ruled out or too large to simulate"
    return text


def show_trace(
    console: Console, trace: Path, runs: list[tuple[Programs, dict[str, Any]]], alone: bool
) -> bool:
    """Returns whether it has a finding. One that several builds share is shown once."""
    findings = {}
    for programs, record in reversed(runs):
        for entry in record["findings"]:
            if alone or entry["counts"]:
                findings[entry["rule"], entry["call"], entry["line"]] = (entry, programs)
    decoded = sorted((decode_finding(*pair) for pair in findings.values()), key=lambda f: f.call)
    failed = any(finding.counts for finding in decoded)
    record = runs[0][1]
    if failed and not alone:
        say(console, f"\n{trace}:", "bold")
    for finding in decoded:
        show_finding(console, finding)
    if alone and not failed:
        console.print()
        show_steps(console, record.get("environment", "").splitlines(), steps_from(record))
        say(console, f"\n{trace}: {outcome_text(record)}")
    if "driver" in record:
        say(console, f"{trace}: the lab's driver {record['driver']} this")
    return failed


def run(args: argparse.Namespace) -> Exit:
    traces = find_traces(args.trace)
    console, alone = make_console(), len(traces) == 1
    arguments = ["replay", "steps" if alone else "findings"]
    with built(resolve(args.targets, options_from(args))) as build:
        show_description(console, build.description)
        with rereadable(traces) as files:
            results = [ToolRun(each, arguments, files).records() for each in build.variants]
        for of_one_trace in [] if args.strict else zip(*results):
            defer_to_driver(of_one_trace)
        errors = [
            record["error"].replace(str(file), str(trace), 1)
            for trace, file, record in zip(traces, files, results[0])
            if "error" in record
        ]
        failures = sum(
            show_trace(console, trace, list(zip(build.variants, records)), alone)
            for trace, *records in zip(traces, *results)
            if "error" not in records[0]
        )
    for error in errors:
        print(printable(f"heapproof: {error}"), file=sys.stderr)
    if not alone:
        calls = sum(record.get("calls", 0) for record in results[0])
        say(
            console,
            f"{plural(len(traces) - len(errors), 'trace')}, {plural(calls, 'call')} "
            f"checked, {failures} with findings",
        )
    if errors or failures:
        return Exit.CANNOT_RUN if errors else Exit.FINDING
    if not any(record["calls"] for record in results[0]):
        raise CannotRun("no call ran, so nothing was checked")
    return Exit.CLEAN
