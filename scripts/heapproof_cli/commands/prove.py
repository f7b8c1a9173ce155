"""heapproof prove: run the proof obligations."""
import argparse
import difflib
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from .. import paths
from ..errors import CannotRun, Exit
from ..output import make_folder, remove_results
from ..prove import wp
from ..prove.proof import Proof, open_proof
from ..prove.report import Report
from ..prove.workshop import DEFAULT_STEPS, Configuration

DEFAULT_OUT = Path("heapproof-out")


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {2**31 - 1}")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--function", action="append", default=[], metavar="F",
        help="prove only this function, given its callees' contracts; repeatable")
    add("--unit", action="append", default=[], metavar="NAME",
        help="prove only this allocator, such as heap or buddy; repeatable")
    add("--source", type=Path, metavar="DIR",
        help="prove an edited copy of the checkout, of allocator/ or of one folder in it")
    add("--bits", type=int, choices=(32, 64), default=Configuration.bits,
        help="the machine's word size (default %(default)s)")
    add("--align", type=int, choices=(8, 16), default=Configuration.align,
        help="the heap's alignment, HP_ALIGN (default %(default)s)")
    add("--smoke", action="store_true",
        help="also look for contradictory preconditions and dead code")
    add("--steps", type=positive, default=DEFAULT_STEPS, metavar="N",
        help="z3's limit for one goal (default %(default)s)")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), metavar="N",
        help="functions to prove at once (default: one per core)")
    add("--no-cache", action="store_true", help="use no result of an earlier run")
    add("--out", type=Path, default=DEFAULT_OUT, metavar="DIR",
        help="where proofs.json goes (default %(default)s)")


def retry_command(options: argparse.Namespace) -> list[str]:
    defaults = vars(Configuration()) | {"source": None, "out": DEFAULT_OUT}
    changed = [word for name, default in defaults.items() if getattr(options, name) != default
               for word in (f"--{name}", str(getattr(options, name)))]
    return [sys.argv[0], "prove", *changed]


def functions_of(proof: Proof, units: list[str]) -> list[str]:
    known = [unit.name for unit in proof.plan.unit]
    if unknown := [name for name in units if name not in known]:
        raise CannotRun(f"--unit {unknown[0]}: it is none of {', '.join(known)}")
    return [name for name, task in proof.tasks.items() if task.unit.name in units]


def choose_tasks(proof: Proof, names: list[str]) -> list[wp.Task]:
    for name in names:
        if name in proof.plan.trusted_functions:
            raise CannotRun(f"--function {name}: it is on the trusted list, so it has no proof")
        if name not in proof.tasks:
            close = difflib.get_close_matches(name, proof.tasks, n=1)
            raise CannotRun(f"--function {name}: no such function"
                            + (f"; did you mean {close[0]}?" if close else ""))
    units = [proof.tasks[name].unit for name in names]
    # WP assumes a unit's lemmas in each of its functions, so they are never left out.
    return [task for task in proof.tasks.values()
            if not names or task.name in names or (task.lemmas and task.unit in units)]


def run_tasks(proof: Proof, report: Report, jobs: int, smoke: bool) -> None:
    waiting = []
    for task in report.tasks:
        if outcome := proof.recall(task):
            report.add_outcome(task, outcome, 0)
        else:
            waiting.append(task)
    # WP sleeps while a prover runs, so it takes two provers to keep one core busy.
    parallel = 2 * max(1, jobs // max(1, len(waiting)))

    def timed(task: wp.Task) -> tuple[wp.Task, wp.Outcome, float]:
        start = time.monotonic()
        return task, proof.prove(task, parallel), time.monotonic() - start

    with ThreadPoolExecutor(jobs) as pool:
        try:
            proofs = [pool.submit(timed, task)
                      for task in sorted(waiting, key=proof.effort, reverse=True)]
            smokes = [pool.submit(wp.smoke, proof.shop, task)
                      for task in report.tasks if smoke and not task.lemmas]
            for problem in proof.problems():
                report.add_problem(problem)
            for finished in as_completed(proofs):
                report.add_outcome(*finished.result())
            for count, failures in (future.result() for future in smokes):
                report.smoke_tests += count
                for failure in failures:
                    report.add_problem(failure)
        finally:
            proof.shop.stop()


def run(options: argparse.Namespace) -> Exit:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    make_folder(options.out)
    remove_results(options.out, ["proofs.json"])
    configuration = Configuration(options.bits, options.align, options.steps)
    with open_proof(paths.ROOT, options.source, configuration, not options.no_cache) as proof:
        tasks = choose_tasks(proof, options.function + functions_of(proof, options.unit))
        report = Report(proof, tasks, options.out, retry_command(options))
        remove_results(options.out, [f"open-goals/{task.name}.log" for task in tasks])
        report.introduce()
        run_tasks(proof, report, options.jobs, options.smoke)
        report.conclude()
    return Exit.CLEAN if report.passed else Exit.FINDING
