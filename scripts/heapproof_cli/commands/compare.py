"""heapproof compare"""
import argparse
from contextlib import ExitStack
from pathlib import Path

from rich.console import Console

from ..arguments import DEFAULT_OUT, duration
from ..compare import tables
from ..compare.contenders import build_all, check_words
from ..compare.measure import row_of
from ..compare.page import comparison_page
from ..compare.results import DOES_NOT_BUILD, NOT_MEASURED, TOO_SLOW, Comparison, Results
from ..console import say, styled
from ..errors import CannotRun, Exit
from ..output import make_folder, remove_results, write_whole
from ..target.options import add_target_arguments, options_from
from ..text import complain, for_spreadsheets
from ..trace_files import add_trace_argument, find_traces, rereadable

DEFAULT_SECONDS = 120.0
FILES = {
    "compare.html": comparison_page,
    "compare.csv": tables.as_csv,
    "compare-overall.csv": tables.overall_csv,
    "compare.json": tables.as_json,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Each TARGET gets a row. With none, heapproof's own allocators and glibc do."
    add_trace_argument(parser)
    add = parser.add_argument_group("the comparison").add_argument
    add("--out", type=Path, default=DEFAULT_OUT, metavar="DIR",
        help="the folder for compare.html, compare.csv and compare.json")
    add("--format", choices=("table", "csv", "json"), default="table",
        help="what goes to standard output; default table")
    add("--each", action="store_true", help="never take several source files as one target")
    add("--time", type=duration, default=DEFAULT_SECONDS, metavar="SECONDS",
        help="give up on a target that needs longer for one trace; default 120")
    add_target_arguments(parser)


def compare(args: argparse.Namespace, traces: list[Path]) -> list[Comparison]:
    """One at a time, so that nothing of ours disturbs a timing."""
    comparisons = [Comparison(str(trace)) for trace in traces]
    with ExitStack() as stack:
        files = stack.enter_context(rereadable(traces))
        status = stack.enter_context(Console(stderr=True).status("building"))
        targets = build_all(args.targets, options_from(args), args.each, stack)
        for file, comparison in zip(files, comparisons):
            for target in targets:
                if not comparison.error:
                    status.update(styled(f"{comparison.trace}: {target.name}"))
                    comparison.rows.append(row_of(target, file, comparison, args.time))
    return comparisons


def exit_status(comparisons: list[Comparison]) -> Exit:
    rows = [row for comparison in comparisons for row in comparison.rows]
    if any(row.kind for row in rows):
        return Exit.FINDING
    if any(row.status in (DOES_NOT_BUILD, NOT_MEASURED, TOO_SLOW) for row in rows):
        return Exit.CANNOT_RUN
    return Exit.CLEAN


def run(args: argparse.Namespace) -> Exit:
    remove_results(args.out, FILES)
    traces = find_traces(args.trace)
    check_words(args.targets)
    if (args.threads or 1) > 1:
        raise CannotRun("compare runs every call on one thread: leave out --threads")
    if args.sizes or args.stack_order or args.stops_when_full:
        raise CannotRun("compare makes a trace's calls as they are: leave out --sizes, "
                        "--stack-order and --stops-when-full")
    make_folder(args.out)

    comparisons = compare(args, traces)
    usable = [comparison for comparison in comparisons if not comparison.error]
    if usable:
        results = Results.of(usable)
        for name, render in FILES.items():
            text = render(results)
            write_whole(args.out / name, for_spreadsheets(text) if name.endswith(".csv") else text)
        if args.format == "table":
            tables.show(results)
            say(f"in {args.out}: compare.html, compare.csv and compare.json")
        else:
            print((tables.as_csv if args.format == "csv" else tables.as_json)(results), end="")
    for cause in filter(None, (comparison.error for comparison in comparisons)):
        complain(cause)
    return exit_status(usable) if usable == comparisons else Exit.CANNOT_RUN
