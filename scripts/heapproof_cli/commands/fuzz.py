"""heapproof fuzz"""
import argparse
import math
import random
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from ..arguments import DEFAULT_OUT, count_up_to, duration
from ..attaching.attached import attached
from ..campaign.campaign import Campaign
from ..campaign.claim import claimed, reserved
from ..campaign.display import Display
from ..campaign.each import Row, prepare_rows, run_each
from ..campaign.engines import ENGINES
from ..campaign.hosts.logins import MOST_JOBS, read_logins
from ..campaign.plan import Plan
from ..compare.contenders import build
from ..compare.measure import row_of
from ..compare.results import BROKE_A_RULE, OK, Comparison, overall_row
from ..errors import CannotRun, Exit
from ..findings.accepted import add_accept_argument, read_accepted
from ..paths import CORPUS
from ..target.kinds import HandIn
from ..target.options import Options, add_target_arguments, options_from
from ..target.resolve import resolve
from ..text import complain
from ..trace_files import find_traces

DEFAULT_SECONDS = 20.0
DEFAULT_SECONDS_EACH = 5.0
SCORING_TRACE, SCORING_SECONDS = CORPUS / "recorded/sqlite3.txt", 60.0


def add_campaign_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the campaign").add_argument
    add("--engine", choices=ENGINES, default="libfuzzer", help="default libfuzzer")
    add("--time", type=duration, metavar="SECONDS",
        help="how long to search; default 20, or 5 for each target with --each")
    add("--inputs", type=count_up_to(), metavar="N",
        help="end when each worker has run so many; with one worker under libFuzzer, the same seed "
        "then gives the same campaign")
    add("--from", type=Path, dest="prefix_trace", metavar="TRACE",
        help="start each input from the heap that this trace, such as a recorded program, leaves")
    add("--against", metavar="OLD",
        help="also compare with an earlier version: a Git revision, or a file or folder that "
        "stands in for the sources")
    add("--jobs", type=count_up_to(MOST_JOBS), metavar="N",
        help="how many workers; default one for each build, or each core with --each or --hosts")
    add("--hosts", type=Path, metavar="FILE",
        help="run the workers on these machines: one ssh login a line, as for GNU parallel")
    add("--seed", type=int, metavar="N", help="random by default, and always printed")
    add("--out", type=Path, default=DEFAULT_OUT, metavar="DIR",
        help="the folder for the results, default heapproof-out; a campaign in it is resumed")
    add("--first", action="store_true", help="stop at the first finding")
    add("--each", action="store_true", help="test each TARGET separately, and print one table")
    add("--score-on", type=Path, metavar="TRACE", default=SCORING_TRACE,
        help="with --each, measure lab hand-ins on this trace or folder, such as the lab's own")
    add("--row", help=argparse.SUPPRESS)  # how --each narrows the command line to one target


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_campaign_arguments(parser)
    add_accept_argument(parser)
    add_target_arguments(parser)


def target_arguments() -> tuple[str, ...]:
    """The command line without the campaign's own options."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    add_campaign_arguments(parser)
    return tuple(parser.parse_known_args(sys.argv[2:])[1])


def plan_from(args: argparse.Namespace) -> Plan:
    seed = random.randrange(1_000_000) if args.seed is None else args.seed
    usual = DEFAULT_SECONDS_EACH if args.each else DEFAULT_SECONDS
    seconds = args.time or (math.inf if args.inputs else usual)
    if args.hosts and (args.inputs or args.prefix_trace):
        raise CannotRun("--inputs and --from work only on this machine: leave out --hosts")
    if args.prefix_trace and not args.prefix_trace.is_file():
        raise CannotRun(f"--from {args.prefix_trace}: there is no such file")
    if args.each and args.against:
        raise CannotRun("--against is the earlier version of one target: leave out --each")
    hosts = read_logins(args.hosts) if args.hosts else ()
    words = () if args.each else target_arguments()
    accepted = read_accepted(args.accept)
    return Plan(args.engine, seconds, args.jobs, seed, args.first, hosts, words, accepted,
                args.inputs, args.prefix_trace and args.prefix_trace.absolute(), args.against)


def score(row: Row, options: Options, traces: list[Path]) -> None:
    """Gives a lab's hand-in the figures of `heapproof compare`."""
    if not isinstance(resolve([row.target], options), HandIn):
        return
    comparisons = [Comparison(trace.name) for trace in traces]
    with ExitStack() as stack:
        contender = build([row.target], options, stack, with_costs=False)
        overall = overall_row([row_of(contender, trace, comparison, SCORING_SECONDS)
                               for trace, comparison in zip(traces, comparisons)], comparisons)
    row.utilisation, row.ns_per_call = overall.utilisation, overall.ns_per_call
    if overall.status != OK:
        why = next((each.error for each in comparisons if each.error), overall.message)
        row.message = "; ".join(filter(None, [row.message, f"no score: {why}"]))
    if overall.status == BROKE_A_RULE:
        row.result = "findings"


def run(args: argparse.Namespace) -> Exit:
    if args.each and args.row is None:
        with reserved(args.out) as folders:
            rows = prepare_rows(list(dict.fromkeys(args.targets)), folders)
            options = options_from(args)  # a wrong one is reported once, not for each row
            scoring = partial(score, options=options, traces=find_traces(args.score_on))
            return run_each(rows, plan_from(args), folders, scoring)

    with claimed(args.out) as folders:
        plan = plan_from(args)
        target = resolve(args.targets if args.row is None else [args.row], options_from(args))
        with attached(target, plan.engine, args.out) as built, closing(Display(folders)) as display:
            campaign = Campaign(built, plan, folders, display)
            status = campaign.run()
    if campaign.summary.problem:
        complain(campaign.summary.problem)
    return status
