"""Runs WP on tasks: the goals of one function, or the lemmas of one unit.

Frama-C takes longer to start than to prove a small function, so one run takes a batch of tasks.
"""
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..errors import CannotRun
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
GOAL = re.compile(r"\[wp\] (?:\[[^]]+\] )?Goal (\S+)(?: : (\w+))?")
SMOKE_TEST = re.compile(r"^\[wp\] \[(\w+)\] Smoke-test \S*?wp_smoke_(\w+?)(?:_s\d+)?(?!\S)", re.M)
FAILURES = re.compile(r"^  \S.*\(failed: (\d+)\)", re.M)  # in WP's totals for a prover
CONTRACT_KINDS = "ensures exits assert check assigns requires terminates decreases " \
    "invariant variant complete_behaviors disjoint_behaviors".split()


@dataclass(frozen=True)
class Task:
    name: str
    unit: Unit
    lemmas: bool = False
    has_contract: bool = True  # or else only run-time errors are ruled out
    starts_program: bool = False  # so its precondition is proved of the variables' initial values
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
        "-wp-cache", "none", *task.options,
    ]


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
    table = f"{tasks[0].name}.csv"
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
    logs = stage_logs(runner, tasks, [*command, "-then", "-report-csv", table, "-report-untried"])
    outcomes = []
    start = time.monotonic()
    for *stages, task in zip(logs, logs, logs, tasks, strict=True):
        outcome = outcome_in(task, "".join(stages))
        outcome.seconds, start = time.monotonic() - start, time.monotonic()
        outcomes.append(outcome)
    properties = read_table(runner.tree.read(table))
    for task, outcome in zip(tasks, outcomes):
        clauses = open_clauses(runner, task, properties)
        if not outcome.open:  # WP has made no goal of these
            outcome.goals += len(clauses)
        outcome.open = clauses or outcome.open
        yield task, outcome


def outcome_in(task: Task, log: str) -> Outcome:
    verdicts = {goal[1]: goal[2] for goal in map(GOAL.match, log.splitlines()) if goal}
    unproved = [name for name, verdict in verdicts.items() if verdict != "Valid"]
    # An open goal says something about the code only if the provers really tried it.
    if crashed := set(unproved) & set(re.findall(r"^\[wp\] .* Goal (\S+) : Failed", log, re.M)):
        raise CannotRun(f"the prover crashed on {min(crashed)}, a goal of {task.name}")
    totals = re.findall(r"^\[wp\] Proved goals: *(\d+) / (\d+)", log, re.M)
    is_trivial = not task.has_contract and "No goal generated" in log
    is_miscounted = any(int(of) - int(done) != len(unproved) for done, of in totals[-1:])
    if is_miscounted or not (verdicts or is_trivial):
        raise CannotRun(f"Frama-C's answers for {task.name} do not add up:\n{log}")
    warnings = [text for text in dict.fromkeys(warnings_in(log)) if text != "No goal generated"]
    steps = re.findall(r"^\[wp\] .* : Valid .*\((\d+)\)", log, re.M)
    return Outcome(len(verdicts), len(verdicts) - len(unproved), max(map(int, steps), default=0),
                   [OpenGoal(name) for name in unproved], warnings, log)


def first_open_goal(runner: Runner, task: Task) -> str | None:
    """Stops as soon as every prover has failed on one goal, or at a warning that is not listed."""
    command = [*wp_command(runner, task), "-wp-steps", str(runner.configuration.steps),
               *stage(runner, task, runner.provers, "-wp-par", "1")]
    log = ""
    with runner.launch(command) as process:
        for line in lines_of(process):
            log += line
            if (goal := GOAL.match(line)) and goal[2] != "Valid":
                return goal[1].partition(f"{task.name}_")[2]
        if process.wait() != 0:
            raise CannotRun(runner.tree.shown(f"Frama-C failed on {task.name}:\n{log}"))
    unlisted = (text for text in warnings_in(log) if not runner.plan.allows(text, task.name))
    return next(unlisted, None)


def smoke(runner: Runner, tasks: list[Task]) -> Iterator[tuple[Task, int, list[str]]]:
    """How many smoke tests ran, and each contradiction or piece of dead code that they found."""
    command = [*wp_command(runner, tasks[0]), "-wp-smoke-timeout", str(SMOKE_SECONDS),
               "-wp-steps", str(SMOKE_STEPS), "-wp-par", str(GOALS_AT_ONCE)]
    only_smoke = "-wp-prop=" + ",".join(f"-@{kind}" for kind in CONTRACT_KINDS)
    for task in tasks:
        command += stage(runner, task, runner.provers[:1], "-wp-smoke-tests", only_smoke)
    for log, task in zip(stage_logs(runner, tasks, command), tasks, strict=True):
        yield task, *smoke_results(task, log)


def smoke_results(task: Task, log: str) -> tuple[int, list[str]]:
    tests = SMOKE_TEST.findall(log)
    failed = [kind for verdict, kind in tests if verdict != "Passed"]
    # WP passes a smoke test that no prover proves, whatever the reason. Only its totals show a
    # crash, and they count it together with the tests that failed.
    if crashes := sum(map(int, FAILURES.findall(log))) - len(failed):
        raise CannotRun(f"the prover crashed on {crashes} of the smoke tests of {task.name}")
    places = [text.removesuffix("Failed smoke-test") for text in warnings_in(log)
              if text.endswith("Failed smoke-test")]
    places += [""] * len(failed)
    return len(tests), [
        f"{place}{task.name} fails a smoke test: "
        + ("its preconditions contradict each other" if "requires" in kind
           else kind.replace("_", " "))
        for kind, place in zip(failed, places)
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
