"""The whole proof of one tree: its tasks, and all that is wrong with it besides open goals."""
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from ..builder.workspace import workspace
from ..errors import CannotRun
from ..paths import cache_dir
from . import constructs, hidden, ledger, plan, program, wp
from .accessors import bypasses
from .audit import audit, weak_obligations
from .cache import Cache
from .locking import unlocked_accesses
from .messages import warnings_in
from .order import open_orders
from .plan import PLANS
from .pointers import pointers_to_members
from .runner import Configuration, Runner
from .steps import Unbounded, most_steps
from .syntax import Node, ShippedSource
from .tree import Tree
from .trust import edited_trusted_functions, uses_of_the_record
from .wp import Outcome, Task

LARGEST_BATCH = 12


class Proof:
    def __init__(self, tree: Tree, configuration: Configuration, use_cache: bool) -> None:
        self.tree = tree
        self.plan_files = tree.glob(PLANS)
        self.plan = self.read_plan()
        self.runner = Runner(tree, self.plan, configuration)
        self.cache = Cache(self.runner, (cache_dir() if use_cache else tree.top) / "prove")
        self.parse_warnings: list[str] = []
        sources = dict.fromkeys(unit.source for unit in self.plan.unit)
        self.programs = {source: self.parse(source) for source in sources}
        self.views = [hidden.preprocess(self.runner, source, "-D__FRAMAC__") for source in sources]
        self.tasks = self.assign_tasks()
        self.most_steps: dict[str, int] = {}

    def read_plan(self) -> plan.Plan:
        joined = plan.joined([plan.load(self.tree.top / name, self.tree.shown(name))
                              for name in self.plan_files])
        if not joined.unit or not joined.ships:
            raise CannotRun(f"{self.tree.origin('proofs')}: no plan.toml there names a unit and "
                            "the files that ship")
        return joined

    @property
    def files(self) -> list[str]:
        """Every file that the result depends on."""
        return sorted({*self.plan_files, *self.runner.prover_files}.union(*self.views))

    def parse(self, source: str) -> program.Program:
        return self.listing(source, "-print-libc")

    def listing(self, source: str, *options: str) -> program.Program:
        with self.runner.launch([*self.runner.frama_c(source), "-print", *options,
                                 "-ocode", "listing.c", "-report-untried", "-report",
                                 "-report-csv", "listing.csv"]) as process:
            log = process.communicate()[0]
        if process.returncode != 0:
            complaint = log.partition("[report]")[0].strip()
            raise CannotRun(self.tree.shown(f"Frama-C cannot read {source}:\n{complaint}"))
        self.parse_warnings += warnings_in(log)
        parsed = program.parse(self.tree.read("listing.c"))
        parsed.properties = ledger.read_table(self.tree.read("listing.csv"))
        of_libc = self.axioms_of_libc(source)
        parsed.statements = [(kind, name) for kind, name in ledger.global_properties(log)
                             if name not in of_libc]
        return parsed

    def axioms_of_libc(self, source: str) -> set[str]:
        headers = hidden.libc_headers(self.runner, source)
        return set(re.findall(r"\baxiom\s+(\w+)", " ".join(map(self.tree.read, headers))))

    def assign_tasks(self) -> dict[str, Task]:
        """A unit that lists its functions proves those. The others take what is left."""
        tasks: dict[str, Task] = {}
        for unit in sorted(self.plan.unit, key=lambda unit: not unit.functions):
            parsed = self.programs[unit.source]
            for name, function in parsed.functions.items():
                wanted = name in unit.functions or not unit.functions
                if wanted and function.body and name not in self.plan.trusted_functions:
                    tasks.setdefault(name, Task(name, unit))
            if parsed.lemmas:
                tasks[f"{unit.name}-lemmas"] = Task(f"{unit.name}-lemmas", unit, lemmas=True)
        return tasks

    def problems(self) -> Iterator[str]:
        yield from audit(self.plan, self.programs, self.tasks)
        yield from self.problems_of_contracts()
        yield from (f"{text} (a warning, so the prover may have left something out)"
                    for text in self.parse_warnings if not self.plan.allows(text, None))
        shipped = self.tree.glob(*self.plan.ships)
        for pattern in self.plan.ships:
            if not self.tree.glob(pattern):
                yield f"no file matches {pattern}, which a plan.toml says ships"
        yield from self.problems_of_shipped(shipped)
        yield from self.problems_of_bounds()
        for name in sorted(set(self.tree.edited()).difference(self.files, shipped)):
            yield f"{name} is new or edited, but no proof reads it"
        for name in sorted(set(self.files).difference(shipped)):
            if name.startswith("allocator/") and name.endswith(".c"):
                yield f"{name} is proved, but no plan.toml says that it ships"

    def problems_of_contracts(self) -> Iterator[str]:
        for name, task in self.tasks.items():
            if not task.lemmas:
                yield from weak_obligations(name, self.programs[task.unit.source])

    def problems_of_shipped(self, names: list[str]) -> Iterator[str]:
        files: dict[str, hidden.Tokens] = {}
        for name in names:
            compiled = hidden.preprocess(self.runner, name)
            yield from hidden.differences(compiled, self.views)
            files |= compiled
        for name in (name for name in files if not name.startswith("proofs/")):
            yield from hidden.unlisted_switches(self.runner, name)
        sources = [ShippedSource(self.runner, name) for name in names]
        functions = {name: node for source in sources for name, node in source.functions.items()}
        for name in sorted(functions.keys() - self.tasks - self.plan.trusted_functions):
            yield f"{name} ships, but is neither proved nor listed as trusted"
        for source, accessor in product(sources, self.plan.accessor):
            yield from bypasses(source, accessor)
        for lock in self.plan.lock:
            yield from unlocked_accesses(sources, lock)
        yield from edited_trusted_functions(self.plan, functions, files)
        for parsed in self.programs.values():
            yield from uses_of_the_record(self.plan, parsed, set(functions))
        for name, text in self.refused_constructs(sources, files, functions):
            if name not in self.plan.trusted_functions and not self.plan.allows(text, name or None):
                yield text

    def refused_constructs(self, sources: list[ShippedSource], files: dict[str, hidden.Tokens],
                           functions: dict[str, Node]) -> constructs.Refusals:
        for name in (name for name in files if not name.startswith("proofs/")):
            yield from constructs.refused_words(name, files[name], functions)
        for name in sorted(set().union(*self.views)):
            yield from constructs.mistyped_annotations(name, self.tree.read(name))
        for parsed in self.programs.values():
            proved = parsed.functions.keys() & self.tasks.keys()
            yield from constructs.shared_unions(parsed, proved)
            yield from constructs.unchecked_clauses(parsed, proved)
            for source in sources:
                if source.functions.keys() & proved:
                    yield from constructs.unset_variables(source)
                    yield from open_orders(source, parsed)
                    yield from pointers_to_members(source, parsed, proved)

    def problems_of_bounds(self) -> Iterator[str]:
        for bound in self.plan.bound:
            if task := self.tasks.get(bound.function):
                try:
                    self.most_steps[task.name] = most_steps(self.programs[task.unit.source],
                                                            task.name, bound.exceptions)
                except Unbounded as reason:
                    yield f"the steps of {task.name} have no bound: {reason}"

    def unlisted_warnings(self, task: Task, outcome: Outcome) -> list[str]:
        return [f"{text} (a warning in {task.name}, so the prover may have left something out)"
                for text in outcome.warnings if not self.plan.allows(text, task.name)]

    def recall(self, task: Task) -> Outcome | None:
        return self.cache.recall(self.programs[task.unit.source], task)

    def prove(self, batch: list[Task]) -> Iterator[tuple[Task, Outcome]]:
        warned = False  # WP gives some warnings once a run, so they may concern later tasks too
        for task, outcome in wp.prove(self.runner, batch):
            outcome.warnings = [text for text in outcome.warnings
                                if text not in self.parse_warnings]
            warned |= bool(self.unlisted_warnings(task, outcome))
            if outcome.proved == outcome.goals and not warned:
                self.cache.remember(self.programs[task.unit.source], task, outcome)
            yield task, outcome

    def smoke_task(self, task: Task, in_full: bool) -> Task | None:
        """What to run smoke tests on, if anything."""
        return task if in_full and not task.lemmas else None

    def recall_smoke(self, task: Task) -> int | None:
        return self.cache.recall_smoke(self.programs[task.unit.source], task)

    def smoke(self, batch: list[Task]) -> Iterator[tuple[int, list[str]]]:
        for task, tests, failures in wp.smoke(self.runner, batch):
            if not failures:
                self.cache.remember_smoke(self.programs[task.unit.source], task, tests)
            yield tests, failures

    def batches(self, tasks: list[Task], jobs: int) -> list[list[Task]]:
        """The longest first. A task that may give a warning is alone, so that it hides none."""
        groups: dict[tuple[str, ...], list[Task]] = {}
        for task in sorted(tasks, key=self.effort, reverse=True):
            alone = task.lemmas or any(task.name in each.functions for each in self.plan.warning)
            key = (task.name,) if alone else tuple(wp.wp_command(self.runner, task))
            groups.setdefault(key, []).append(task)
        size = min(LARGEST_BATCH, math.ceil(len(tasks) / jobs))
        return [group[start:start + size] for group in groups.values()
                for start in range(0, len(group), size)]

    def effort(self, task: Task) -> int:
        """A guess, to start the longest proofs first."""
        function = self.programs[task.unit.source].functions.get(task.name)
        return len(function.contract) * len(function.body) if function else 0


@contextmanager
def open_proof(home: Path, source: Path | None, configuration: Configuration,
               use_cache: bool = True) -> Iterator[Proof]:
    with workspace() as top:
        yield Proof(Tree(home, source, top.resolve()), configuration, use_cache)
