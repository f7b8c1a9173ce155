"""heapproof mutants"""
import argparse
import os
import random
from pathlib import Path

from ..arguments import DEFAULT_OUT, count_up_to, duration
from ..attaching.attached import attached
from ..builder.workspace import workspace
from ..campaign.claim import reserved
from ..campaign.engines import ENGINES
from ..campaign.hosts.logins import MOST_JOBS
from ..campaign.plan import Plan
from ..console import say, show_description
from ..errors import CannotRun, Exit
from ..mutants.results import Results, earlier_results
from ..mutants.run import Run
from ..mutants.showing import show_results, write_page
from ..output import remove_results, require_replaceable
from ..target.options import add_target_arguments, options_from
from ..target.resolve import resolve
from ..target.target import language_of
from ..text import plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the mutants").add_argument
    add("--count", type=count_up_to(), default=100, metavar="N",
        help="how many edits to draw; default 100")
    add("--engine", choices=ENGINES, default="libfuzzer", help="default libfuzzer")
    add("--time", type=duration, metavar="SECONDS",
        help="the processor time for each mutant; default 2 to 5, by the size of the allocator")
    add("--jobs", type=count_up_to(MOST_JOBS), default=len(os.sched_getaffinity(0)), metavar="N",
        help="how many mutants to try at once; default one for each core")
    add("--seed", type=int, metavar="N",
        help="decides which edits are drawn; by default that of the run in --out, or a random one")
    add("--out", type=Path, default=DEFAULT_OUT, metavar="DIR",
        help="the folder for the results, default heapproof-out; a run in it is resumed, and a "
             "campaign's corpus in it is used")
    add_target_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    target = resolve(args.targets, options_from(args))
    if not any(map(language_of, target.sources)):
        raise CannotRun(f"mutants are made in C and C++ sources, and {target.name} has none")
    with reserved(args.out) as folders, workspace() as scratch:
        require_replaceable(folders.out, ["mutants.json"])
        remove_results(folders.out, ["mutants.html"])
        with attached(target, None, args.out) as built:
            if built.target.compiler:
                raise CannotRun(f"mutants are made with clang, which rejects {target.name}")
            results = earlier_results(folders.out / "mutants.json", built.fingerprint)
            if results is None or args.seed not in (None, results.seed):
                seed = random.randrange(1_000_000) if args.seed is None else args.seed
                results = Results(target.name, built.fingerprint, seed)
            job = Run(built, results, folders, scratch)
            job.draw(args.count, args.time)
            job.save()
            resumed = f"; {len(results.mutants)} have a result already" if results.mutants else ""
            show_description([*built.description, ("mutants", (
                f"{results.count} of {plural(results.possible, 'edit')}, "
                f"{results.seconds_each:g} s each, {plural(args.jobs, 'job')}, "
                f"seed {results.seed}{resumed}"))])
            plan = Plan(args.engine, results.seconds_each, args.jobs, results.seed, first=True)
            try:
                if job.waiting:
                    job.try_all(plan)
            except KeyboardInterrupt as error:
                raise CannotRun("interrupted; the same command resumes") from error
            finally:
                write_page(folders.out / "mutants.html", results, built)
    show_results(results)
    say(f"report: {folders.path_to('mutants.html')}")
    return Exit.CLEAN
