"""Runs WP on tasks: the goals of one function, or the lemmas of one unit.

Frama-C takes longer to start than to prove a small function, so one run takes a batch of tasks.
"""
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ..errors import CannotRun
from .goals import Goals, read_goals, report_option
from .ledger import NO_GOALS, Property, read_table
from .messages import warnings_in
from .plan import Unit
from .runner import Runner, lines_of

BRIEF_STEPS = 2_000_000
GOALS_AT_ONCE = 12  # WP sleeps after it has started this many, so fewer would leave the core idle
SMOKE_STEPS = 1_000_000
SMOKE_SECONDS = 20  # z3 counts no steps in some searches over products, and these have no answer
# Steps decide every answer. This only ends a prover that has stopped counting them.
BACKSTOP_SECONDS = 3600
STAGE = "[wp] Running WP plugin...\n"
# The report takes a crash on a smoke test for a pass. In the log, crashes and failed smoke tests
# count together: for each prover, or in later versions for all.
FAILURES = re.compile(r"^  (?:\S.*\(failed:|Failed:) +(\d+)", re.M)
SOLVER_ERROR = "(Solver Error)"  # later versions may also name the goal
CONTRACT_KINDS = "ensures exits assert check assigns requires terminates decreases " \
    "invariant variant complete_behaviors disjoint_behaviors".split()


@dataclass(frozen=True)
class Task:
    name: str
    unit: Unit
    lemmas: bool = False
    has_contract: bool = True  # or else only run-time errors are ruled out
    starts_program: bool = False  # so its precondition is proved of the variables' initial values
    must_end: bool | None = None  # for a function whose contract need not say
    smokes_only_preconditions: bool = False
    options: tuple[str, ...] = ()  # for WP


@dataclass(frozen=True)
class OpenGoal:
    clause: str
    file: str = ""
    line: int = 0


@dataclass
class Outcome:
    goals: int
    proved: int
    steps: int = 0  # the most that one proved goal took
    open: list[OpenGoal] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    log: str = ""
    cached: bool = False
    seconds: float = 0


def selection(task: Task) -> str:
    return "-wp-prop=@lemma" if task.lemmas else f"-wp-fct={task.name}"


def wp_command(runner: Runner, task: Task) -> list[str]:
    """Tasks can share a run if this is the same for them."""
    # WP cannot state \\valid_function; the function's `calls` clause is proved instead.
    pointer_calls = ["-rte-no-pointer-call"] if task.name in runner.plan.pointer_callers else []
    return [
        *runner.frama_c(task.unit.source), *["-lib-entry"] * (not task.starts_program),
        "-warn-unsigned-overflow", "-warn-unsigned-downcast", "-warn-signed-downcast",
        *pointer_calls, "-wp-rte", "-wp-model", task.unit.model, "-wp-no-pruning",
        "-wp-warn-key", "pedantic-assigns=inactive", "-wp-timeout", str(BACKSTOP_SECONDS),
        "-wp-cache", "none", *task.options, *unwritten_clauses(runner.release, task.must_end),
    ]


def unwritten_clauses(release: int, must_end: bool | None) -> list[str]:
    """From Frama-C 28 on, WP adds clauses to every contract unless it is told not to."""
    if release >= 28:
        skipped = ["exits", "allocates", *["terminates"] * (not must_end)]
        return ["-generated-spec-custom", ",".join(f"{kind}:skip" for kind in skipped)]
    if must_end is None:
        return []
    return ["-wp-declarations-terminate", "-wp-frama-c-stdlib-terminate",
            *["-wp-definitions-terminate"] * must_end]


def goals_of(runner: Runner, task: Task, report: str) -> list[Goals]:
    return read_goals(runner.tree.read(report), None if task.lemmas else task.name)


def stage(runner: Runner, task: Task, provers: list[str], *options: str) -> list[str]:
    # The option keeps the provers of earlier stages, unless each is taken away.
    chosen = [*(f"-{name}" for name in runner.provers), *provers]
    return ["-then", "-wp", selection(task), "-wp-prover=" + ",".join(chosen), *options]


def stage_logs(runner: Runner, tasks: list[Task], command: list[str]) -> Iterator[str]:
    """What each stage prints, as soon as it has ended."""
    log = ""
    with runner.launch(command) as process:
        for line in lines_of(process):
            if line == STAGE and STAGE in log:
                yield log
                log = ""
            log += line
        if process.wait() != 0:
            names = ", ".join(task.name for task in tasks)
            raise CannotRun(runner.tree.shown(f"Frama-C failed on one of {names}:\n{log}"))
    yield log


def prove(runner: Runner, tasks: list[Task]) -> Iterator[tuple[Task, Outcome]]:
    """The first prover closes nearly every goal in a few steps, and the second most of the rest.
    So each is tried briefly on what is left, before all of them get the full limit.

    Given all of them at once, WP would translate each goal for each.
    """
    table, report = f"{tasks[0].name}.csv", f"{tasks[0].name}.json"
    steps = runner.configuration.steps
    brief = ["-wp-steps", str(min(steps, BRIEF_STEPS)), "-wp-par", str(GOALS_AT_ONCE),
             "-wp-no-print"]
    # Under a low limit, the first two have had all their steps by then.
    last = runner.provers if steps > BRIEF_STEPS else runner.provers[2:] or runner.provers
    command = wp_command(runner, tasks[0])
    for task in tasks:
        command += stage(runner, task, runner.provers[:1], *brief)
        command += stage(runner, task, runner.provers[:2][-1:], *brief)
        command += stage(runner, task, last, "-wp-steps", str(steps), "-wp-par", "1", "-wp-print")
    command += [report_option(runner.release), report, "-then", "-report-csv", table,
                "-report-untried"]
    logs = stage_logs(runner, tasks, command)
    times, texts = [time.monotonic()], []
    for *stages, _ in zip(logs, logs, logs, tasks, strict=True):
        times.append(time.monotonic())
        texts.append("".join(stages))
    properties = read_table(runner.tree.read(table))
    for task, log, (start, end) in zip(tasks, texts, pairwise(times)):
        outcome = outcome_of(task, goals_of(runner, task, report),
                             open_clauses(runner, task, properties))
        outcome.warnings = list(dict.fromkeys(warnings_in(log)))
        outcome.log, outcome.seconds = log, end - start
        yield task, outcome


def outcome_of(task: Task, goals: list[Goals], clauses: list[OpenGoal]) -> Outcome:
    """WP's report and the kernel's table must both say that nothing is open."""
    unproved = [each for each in goals if each.passed < each.total]
    # An open goal says something about the code only if the provers really tried it.
    if crashed := [each.name for each in unproved if each.crashed]:
        raise CannotRun(f"the prover crashed on {min(crashed)}, a goal of {task.name}")
    if task.lemmas and not goals:
        raise CannotRun(f"WP made no goal of {task.name}")
    passed_over = 0 if unproved else len(clauses)
    return Outcome(sum(each.total for each in goals) + passed_over,
                   sum(each.passed for each in goals),
                   max((each.steps for each in goals), default=0),
                   clauses or [OpenGoal(each.name) for each in unproved])


def without_other_smoke_tests(release: int) -> list[str]:
    """Later versions test no precondition unless they also look for dead code."""
    return [f"-wp-no-smoke-dead-{kind}"
            for kind in ["assumes", "call", "loop", *["code"] * (release < 26)]]


def smoke(runner: Runner, tasks: list[Task]) -> Iterator[tuple[Task, int, list[str]]]:
    """How many smoke tests ran, and each contradiction or piece of dead code that they found."""
    command = [*wp_command(runner, tasks[0]), "-wp-smoke-timeout", str(SMOKE_SECONDS),
               "-wp-steps", str(SMOKE_STEPS), "-wp-par", str(GOALS_AT_ONCE)]
    only_smoke = "-wp-prop=" + ",".join(f"-@{kind}" for kind in CONTRACT_KINDS)
    for task in tasks:
        command += stage(runner, task, runner.provers[:1], "-wp-smoke-tests", only_smoke)
    report = f"{tasks[0].name}.smoke.json"
    logs = list(stage_logs(runner, tasks, [*command, report_option(runner.release), report]))
    for log, task in zip(logs, tasks, strict=True):
        tests = [each for each in goals_of(runner, task, report) if each.is_smoke_test]
        if task.smokes_only_preconditions and not any("requires" in test.name for test in tests):
            raise CannotRun(f"WP made no smoke test of the preconditions of {task.name}")
        yield task, *smoke_results(task, tests, log)


def smoke_results(task: Task, tests: list[Goals], log: str) -> tuple[int, list[str]]:
    failed = [re.sub(r".*wp_smoke_|_s\d+$", "", test.name) for test in tests if not test.passed]
    crashes = sum(map(int, FAILURES.findall(log))) - len(failed)
    if (crashes := max(crashes, log.count(SOLVER_ERROR))) > 0:
        raise CannotRun(f"the prover crashed on {crashes} of the smoke tests of {task.name}")
    places = [text.removesuffix("Failed smoke-test") for text in warnings_in(log)
              if text.endswith("Failed smoke-test")]
    places += [""] * len(failed)
    return len(tests), [
        f"{place}{task.name} fails a smoke test: "
        + ("its preconditions contradict each other" if "requires" in kind
           else kind.replace("_", " "))
        for kind, place in zip(failed, places)
        if "requires" in kind or not task.smokes_only_preconditions
    ]


def open_clauses(runner: Runner, task: Task, properties: list[Property]) -> list[OpenGoal]:
    no_goals = NO_GOALS - {"precondition"} if task.starts_program else NO_GOALS
    return [open_clause(runner, each) for each in properties
            if each.function == task.name and not each.is_proved and not each.is_assumed
            and each.kind not in no_goals]


def open_clause(runner: Runner, clause: Property) -> OpenGoal:
    text = clause.text
    if clause.kind in ("user assertion", "loop invariant"):
        # The table leaves out the names of these.
        written = "".join(runner.tree.read(clause.file).splitlines()[clause.line - 1:clause.line])
        if named := re.search(r"\b(?:assert|invariant)\s+(\w+)\s*:", written):
            text = f"{named[1]}: {text}"
    return OpenGoal(f"{clause.kind} {text}", clause.file, clause.line)
