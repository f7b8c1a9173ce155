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

# What a campaign's folder holds besides traces, and what people keep beside theirs.
NOT_TRACES = {".c", ".h", ".json", ".html", ".csv", ".md", ".png"}
NOT_TRACE_NAMES = {"Makefile", "README", "README.txt", "output.txt"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "trace",
        type=Path,
        metavar="TRACE",
        help="our text, a .rep file, an mtrace log, an engine's input, or a folder",
    )
    add_target_arguments(parser)


def traces_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / "repro.c").exists():  # a finding, with its copy of the harness
        return sorted(path.glob("*.txt"))
    return [
        trace
        for entry in sorted(path.iterdir())
        if not (entry.name.startswith(".") or entry.name in NOT_TRACE_NAMES)
        if entry.is_dir() or entry.suffix not in NOT_TRACES
        for trace in traces_in(entry)
    ]


def outcome_text(record: dict[str, Any]) -> str:
    if record["declined"]:
        return "the target's init declined this environment"
    text = f"{plural(record['calls'], 'call')} checked, no finding"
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
    return failed


def run(args: argparse.Namespace) -> Exit:
    if not args.trace.exists():
        raise CannotRun(f"{args.trace}: there is no such file")
    traces = traces_in(args.trace)
    if not traces:
        raise CannotRun(f"{args.trace}: this folder holds no traces")
    console, alone = make_console(), len(traces) == 1
    arguments = ["replay", "steps" if alone else "findings"]
    with built(resolve(args.targets, options_from(args))) as build:
        show_description(console, build.description)
        results = [ToolRun(programs, arguments, traces).records() for programs in build.variants]
        errors = [record["error"] for record in results[0] if "error" in record]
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
