"""heapproof prove: run the proof obligations."""
import argparse
import difflib
import os
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager
from pathlib import Path

from .. import paths
from ..arguments import DEFAULT_OUT, count_up_to
from ..errors import CannotRun, Exit
from ..output import make_folder, remove_results
from ..prove import wp
from ..prove.own_files import Request, open_own_proof
from ..prove.proof import Proof, open_proof
from ..prove.report import Report
from ..prove.runner import DEFAULT_STEPS, Configuration

POSITIVE = count_up_to(2**31 - 1)


def macro(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*(=.*(?<!\\))?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME or NAME=VALUE")
    return text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE.c",
        help="your own C files, with or without ACSL contracts (default: our allocators)")
    add("-I", dest="includes", action="append", default=[], type=Path, metavar="DIR",
        help="where your files' headers are; repeatable")
    add("-D", dest="defines", action="append", default=[], type=macro, metavar="NAME[=VALUE]",
        help="define a macro for your files; repeatable")
    add("-U", dest="undefines", action="append", default=[], type=macro, metavar="NAME",
        help="say that a macro which your files test is not defined; repeatable")
    add("--trust", action="append", default=[], metavar="NAME",
        help="assume the contract of this function of yours, or that this recursive definition "
             "is well founded; repeatable")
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
    add("--max-heap", type=POSITIVE, metavar="BYTES",
        help="the heap's largest size, HP_MAX_HEAP (default: the most that the machine allows)")
    add("--smoke", action="store_true",
        help="also look for dead code, and for contradictory preconditions in our allocators")
    add("--steps", type=POSITIVE, default=DEFAULT_STEPS, metavar="N",
        help="z3's limit for one goal (default %(default)s)")
    add("--jobs", type=POSITIVE, default=len(os.sched_getaffinity(0)), metavar="N",
        help="functions to prove at once (default: one per core)")
    add("--no-cache", action="store_true", help="use no result of an earlier run")
    add("--out", type=Path, default=DEFAULT_OUT, metavar="DIR",
        help="where proofs.json goes (default %(default)s)")


def retry_command(options: argparse.Namespace) -> list[str]:
    defaults = vars(Configuration()) | {"source": None, "out": DEFAULT_OUT}
    changed = [word for name, default in defaults.items() if getattr(options, name) != default
               for word in ("--" + name.replace("_", "-"), str(getattr(options, name)))]
    lists = {"-I": options.includes, "-D": options.defines, "-U": options.undefines,
             "--trust=": options.trust}
    return [sys.argv[0], "prove", *map(str, options.files), *changed,
            *(f"{flag}{value}" for flag, values in lists.items() for value in values)]


def open_chosen(options: argparse.Namespace) -> AbstractContextManager[Proof]:
    configuration = Configuration(options.bits, options.align, options.steps, options.max_heap)
    request = Request(options.files, options.includes, options.defines, options.undefines,
                      options.trust)
    if options.files and (options.source or options.unit):
        raise CannotRun("--source and --unit are for our allocators, not for your own files")
    if options.files:
        return open_own_proof(paths.ROOT, request, configuration, not options.no_cache)
    if any(vars(request).values()):
        raise CannotRun("-I, -D, -U and --trust are for your own files, and none is named")
    return open_proof(paths.ROOT, options.source, configuration, not options.no_cache)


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
    unproved, unsmoked = [], []
    for task in report.tasks:
        if outcome := proof.recall(task):
            report.add_outcome(task, outcome)
        else:
            unproved.append(task)
        if smoked := proof.smoke_task(task, smoke):
            if (tests := proof.recall_smoke(smoked)) is None:
                unsmoked.append(smoked)
            report.smoke_tests += tests or 0
    reporting = threading.Lock()

    def prove(batch: list[wp.Task]) -> None:
        for task, outcome in proof.prove(batch):
            with reporting:
                report.add_outcome(task, outcome)

    def smoke_test(batch: list[wp.Task]) -> None:
        for tests, failures in proof.smoke(batch):
            with reporting:
                report.smoke_tests += tests
                report.add_problems(failures)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            runs = [pool.submit(prove, batch) for batch in proof.batches(unproved, jobs)]
            runs += [pool.submit(smoke_test, batch) for batch in proof.batches(unsmoked, jobs)]
            problems = list(proof.problems())
            with reporting:
                report.add_problems(problems)
            for finished in as_completed(runs):
                finished.result()
        finally:
            proof.runner.stop()


def run(options: argparse.Namespace) -> Exit:
    make_folder(options.out)
    remove_results(options.out, ["proofs.json"])
    with open_chosen(options) as proof:
        tasks = choose_tasks(proof, options.function + functions_of(proof, options.unit))
        report = Report(proof, tasks, options.out, retry_command(options))
        remove_results(options.out, [f"open-goals/{task.name}.log" for task in tasks])
        report.introduce()
        run_tasks(proof, report, options.jobs, options.smoke)
        report.conclude()
    return Exit.CLEAN if report.passed else Exit.FINDING
