"""The whole proof of one tree: its tasks, and all that is wrong with it besides open goals."""
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import CannotRun
from ..paths import cache_dir
from . import hidden, plan, program, wp
from .accessors import ShippedSource
from .audit import audit
from .cache import Cache
from .messages import warnings_in
from .plan import PLANS
from .tree import Tree
from .workshop import Configuration, Workshop
from .wp import Outcome, Task


class Proof:
    def __init__(self, tree: Tree, configuration: Configuration, cache: Path) -> None:
        self.tree = tree
        self.plan_files = tree.glob(PLANS)
        self.plan = plan.joined([plan.load(tree.top / name, tree.shown(name))
                                 for name in self.plan_files])
        if not self.plan.unit or not self.plan.ships:
            raise CannotRun(f"{tree.origin('proofs')}: no plan.toml there names a unit and "
                            "the files that ship")
        self.shop = Workshop(tree, self.plan, configuration)
        self.cache = Cache(self.shop, cache)
        self.parse_warnings: list[str] = []
        sources = dict.fromkeys(unit.source for unit in self.plan.unit)
        self.programs = {source: self.parse(source) for source in sources}
        self.views = [hidden.preprocess(self.shop, source, "-D__FRAMAC__") for source in sources]
        self.tasks = self.assign_tasks()

    @property
    def files(self) -> list[str]:
        """Every file that the result depends on."""
        return sorted({*self.plan_files, *self.shop.prover_files}.union(*self.views))

    def parse(self, source: str) -> program.Program:
        with self.shop.launch([*self.shop.frama_c(source), "-print", "-print-libc",
                               "-ocode", "listing.c"]) as process:
            log = process.communicate()[0]
        if process.returncode != 0:
            raise CannotRun(self.tree.shown(f"Frama-C cannot read {source}:\n{log}".strip()))
        self.parse_warnings += warnings_in(log)
        return program.parse(self.tree.read("listing.c"))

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
        yield from (f"{text} (a warning that no plan.toml lists)"
                    for text in self.parse_warnings if not self.plan.allows(text, None))
        shipped = self.tree.glob(*self.plan.ships)
        for pattern in self.plan.ships:
            if not self.tree.glob(pattern):
                yield f"no file matches {pattern}, which a plan.toml says ships"
        for source in shipped:
            yield from self.problems_of_shipped(source)
        for name in sorted(set(self.tree.edited()).difference(self.files, shipped)):
            yield f"{name} is new or edited, but no proof reads it"
        for name in sorted(set(self.files).difference(shipped)):
            if name.startswith("allocator/") and name.endswith(".c"):
                yield f"{name} is proved, but no plan.toml says that it ships"

    def problems_of_shipped(self, source: str) -> Iterator[str]:
        compiled = hidden.preprocess(self.shop, source)
        yield from hidden.differences(compiled, self.views)
        for name in compiled:
            yield from hidden.unlisted_switches(self.shop, name)
        shipped = ShippedSource(self.shop, source)
        for name in sorted(shipped.functions.keys() - self.tasks - self.plan.trusted_functions):
            yield f"{name} ships, but is neither proved nor listed as trusted"
        for accessor in self.plan.accessor:
            yield from shipped.bypasses(accessor)

    def unlisted_warnings(self, task: Task, outcome: Outcome) -> list[str]:
        return [f"{text} (a warning in {task.name} that no plan.toml lists)"
                for text in outcome.warnings if not self.plan.allows(text, task.name)]

    def recall(self, task: Task) -> Outcome | None:
        return self.cache.recall(self.programs[task.unit.source], task)

    def prove(self, task: Task, parallel: int) -> Outcome:
        outcome = wp.prove(self.shop, task, self.cache.goals, parallel)
        outcome.warnings = [text for text in outcome.warnings if text not in self.parse_warnings]
        if outcome.proved == outcome.goals and not self.unlisted_warnings(task, outcome):
            self.cache.remember(self.programs[task.unit.source], task, outcome)
        return outcome

    def effort(self, task: Task) -> int:
        """A guess, to start the longest proofs first."""
        function = self.programs[task.unit.source].functions.get(task.name)
        return len(function.contract) * len(function.body) if function else 0


@contextmanager
def open_proof(home: Path, source: Path | None, configuration: Configuration,
               use_cache: bool = True) -> Iterator[Proof]:
    folder = cache_dir() / "prove"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="run-", dir=folder) as name:
        top = Path(name).resolve()
        yield Proof(Tree(home, source, top), configuration, folder if use_cache else top / "cache")
