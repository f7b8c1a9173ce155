"""One run of WP: the goals of one function, or the lemmas of one unit."""
import csv
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import CannotRun
from .messages import warnings_in
from .plan import Unit
from .workshop import Workshop, lines_of

SMOKE_STEPS = 1_000_000
SMOKE_SECONDS = 20  # z3 counts no steps in some searches over products, and these have no answer
# Steps decide every answer. This only ends a prover that has stopped counting them.
BACKSTOP_SECONDS = 3600
GOAL = re.compile(r"\[wp\] (?:\[[^]]+\] )?Goal (\S+)(?: : (\w+))?")
FAILURES = re.compile(r"^  \S.*\(failed: (\d+)\)", re.M)  # in WP's totals for a prover
CONTRACT_KINDS = "ensures exits assert check assigns requires terminates decreases " \
    "invariant variant complete_behaviors disjoint_behaviors".split()


@dataclass(frozen=True)
class Task:
    name: str
    unit: Unit
    lemmas: bool = False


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


def selection(task: Task) -> str:
    return "-wp-prop=@lemma" if task.lemmas else f"-wp-fct={task.name}"


def wp_command(shop: Workshop, task: Task) -> list[str]:
    # WP cannot state \valid_function; the function's `calls` clause is proved instead.
    pointer_calls = ["-rte-no-pointer-call"] if task.name in shop.plan.pointer_callers else []
    return [
        *shop.frama_c(task.unit.source), "-lib-entry",
        "-warn-unsigned-overflow", "-warn-unsigned-downcast", "-warn-signed-downcast",
        *pointer_calls, "-wp", "-wp-rte", "-wp-model", task.unit.model, "-wp-no-pruning",
        "-wp-warn-key", "pedantic-assigns=inactive", "-wp-timeout", str(BACKSTOP_SECONDS),
        selection(task),
    ]


def prove(shop: Workshop, task: Task, goal_cache: Path, parallel: int) -> Outcome:
    """The first prover closes nearly every goal, so the others see only what it leaves.

    Given all of them at once, WP would translate each goal for each.
    """
    table = f"{task.name}.csv"
    log = finished_log(shop, task, [
        *wp_command(shop, task), "-wp-steps", str(shop.configuration.steps),
        "-wp-cache", "update", f"-wp-cache-dir={goal_cache}",
        "-wp-prover", shop.provers[0], "-wp-par", str(parallel),
        "-then", "-wp", selection(task),
        "-wp-prover", ",".join(shop.provers), "-wp-par", "1", "-wp-print",
        "-then", "-report-csv", table, "-report-no-proven",
    ])
    verdicts = {goal[1]: goal[2] for goal in map(GOAL.match, log.splitlines()) if goal}
    unproved = [name for name, verdict in verdicts.items() if verdict != "Valid"]
    if FAILURES.search(log):
        forget_crashes(goal_cache)
    # An open goal says something about the code only if the first prover really tried it.
    if crashed := set(unproved) & set(re.findall(r"^\[wp\] .* Goal (\S+) : Failed", log, re.M)):
        raise CannotRun(f"the prover crashed on {min(crashed)}, a goal of {task.name}")
    totals = re.findall(r"^\[wp\] Proved goals: *(\d+) / (\d+)", log, re.M)
    if not verdicts or any(int(of) - int(done) != len(unproved) for done, of in totals[-1:]):
        raise CannotRun(f"Frama-C's answers for {task.name} do not add up:\n{log}")
    located = open_clauses(shop, task, table) if unproved else []
    warnings = [text for text in dict.fromkeys(warnings_in(log)) if text != "No goal generated"]
    steps = re.findall(r"^\[wp\] .* : Valid .*\((\d+)\)", log, re.M)
    return Outcome(len(verdicts), len(verdicts) - len(unproved), max(map(int, steps), default=0),
                   located or [OpenGoal(name) for name in unproved], warnings, log)


def forget_crashes(goal_cache: Path) -> None:
    """WP stores a crash like an answer, and would repeat it in every later run."""
    for entry in goal_cache.iterdir():
        with suppress(FileNotFoundError):
            if b'"failed"' in entry.read_bytes():
                entry.unlink()


def first_open_goal(shop: Workshop, task: Task, goal_cache: Path) -> str | None:
    """Stops as soon as every prover has failed on one goal, or at a warning that is not listed."""
    command = [*wp_command(shop, task), "-wp-steps", str(shop.configuration.steps),
               "-wp-cache", "update", f"-wp-cache-dir={goal_cache}",
               "-wp-prover", ",".join(shop.provers), "-wp-par", "1"]
    log = ""
    with shop.launch(command) as process:
        for line in lines_of(process):
            log += line
            if (goal := GOAL.match(line)) and goal[2] != "Valid":
                return goal[1].partition(f"{task.name}_")[2]
        if process.wait() != 0:
            raise CannotRun(shop.tree.shown(f"Frama-C failed on {task.name}:\n{log}"))
    return next((text for text in warnings_in(log) if not shop.plan.allows(text, task.name)), None)


def smoke(shop: Workshop, task: Task) -> tuple[int, list[str]]:
    """How many smoke tests ran, and each contradiction or piece of dead code that they found."""
    log = finished_log(shop, task, [
        *wp_command(shop, task), "-wp-smoke-tests", "-wp-smoke-timeout", str(SMOKE_SECONDS),
        "-wp-prop=" + ",".join(f"-@{kind}" for kind in CONTRACT_KINDS),
        "-wp-steps", str(SMOKE_STEPS), "-wp-prover", shop.provers[0], "-wp-par", "2",
    ])
    tests = re.findall(r"^\[wp\] \[(\w+)\] Smoke-test \S*?wp_smoke_(\w+?)(?:_s\d+)?$", log, re.M)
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


def finished_log(shop: Workshop, task: Task, command: list[str]) -> str:
    with shop.launch(command) as process:
        log = process.communicate()[0]
    if process.returncode != 0:
        raise CannotRun(shop.tree.shown(f"Frama-C failed on {task.name}:\n{log}"))
    return log


def open_clauses(shop: Workshop, task: Task, table: str) -> list[OpenGoal]:
    rows = csv.DictReader(shop.tree.read(table).splitlines(), delimiter="\t",
                          quoting=csv.QUOTE_NONE)
    return [
        open_clause(shop, row) for row in rows
        if row["function"] == task.name and row["status"] == "Unknown"
        # A function's own preconditions are its callers' goals, and WP has none for \from.
        and row["property kind"] not in ("precondition", "from clause")
    ]


def open_clause(shop: Workshop, row: dict[str, str]) -> OpenGoal:
    file, line = str(Path(row["directory"], row["file"])), int(row["line"])
    text = row["property"].rstrip(";")
    if row["property kind"] in ("user assertion", "loop invariant"):
        # The table leaves out the names of these.
        written = "".join(shop.tree.read(file).splitlines()[line - 1:line])
        if named := re.search(r"\b(?:assert|invariant)\s+(\w+)\s*:", written):
            text = f"{named[1]}: {text}"
    return OpenGoal(f"{row['property kind']} {text}", file, line)
