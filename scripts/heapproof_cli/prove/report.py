"""What a run of the proofs shows: the terminal's lines, and proofs.json."""
import json
import shlex
from dataclasses import asdict
from pathlib import Path

from ..output import write_whole
from .proof import Proof
from .runner import TESTED_FRAMA_C
from .wp import OpenGoal, Outcome, Task

CLAUSE_WIDTH = 160


class Report:
    def __init__(self, proof: Proof, tasks: list[Task], out: Path, retry: list[str]) -> None:
        self.proof = proof
        self.tasks = tasks
        self.out = out
        self.retry = retry
        self.outcomes: dict[str, Outcome] = {}
        self.problems: list[str] = []
        self.smoke_tests = 0

    @property
    def passed(self) -> bool:
        return not self.problems and len(self.outcomes) == len(self.tasks) \
            and self.total("proved") == self.total("goals")

    def total(self, count: str) -> int:
        return sum(getattr(outcome, count) for outcome in self.outcomes.values())

    def introduce(self) -> None:
        configuration = self.proof.runner.configuration
        limit = configuration.max_heap
        print(f"proving for {configuration.bits} bits and {configuration.align}-byte alignment"
              + (f", with heaps of at most {limit} bytes" if limit else ""))
        if (release := self.proof.runner.release) not in TESTED_FRAMA_C:
            print(f"  with Frama-C {release}, which is untested: heapproof is tested with "
                  + " and ".join(TESTED_FRAMA_C.values()))
        if self.proof.tree.replaced:
            for part, origin in sorted(self.proof.tree.origins.items()):
                print(f"  {part}/ from {origin}")

    def add_problems(self, texts: list[str]) -> None:
        self.problems = list(dict.fromkeys([*self.problems, *map(self.proof.tree.shown, texts)]))

    def add_outcome(self, task: Task, outcome: Outcome) -> None:
        self.outcomes[task.name] = outcome
        width = max(len(task.name) for task in self.tasks)
        verdict = "OPEN" if outcome.open else "proved" if task.has_contract else "safe"
        cost = "cached" if outcome.cached else f"{outcome.seconds:.1f} s"
        print(f"  {task.name:{width}} {outcome.proved:5}/{outcome.goals:<5} {verdict:6} {cost:>8}",
              flush=True)
        self.add_problems(self.proof.unlisted_warnings(task, outcome))
        if outcome.open:
            write_whole(self.log_path(task.name), self.proof.tree.shown(outcome.log), self.out)

    def log_path(self, name: str) -> Path:
        return self.out / "open-goals" / f"{name}.log"

    def describe(self, goal: OpenGoal) -> dict[str, object]:
        return asdict(goal) | {"file": self.proof.tree.shown(goal.file)}

    def conclude(self) -> None:
        if self.total("goals") == 0:
            self.add_problems(["there is no goal, so nothing is proved: write a contract"])
        for name, outcome in sorted(self.outcomes.items()):
            if outcome.open:
                self.show_open(name, outcome)
        if self.problems:
            print("\nnot covered by the proof:", *self.problems, sep="\n  ")
        if bare := sorted(task.name for task in self.tasks if not task.has_contract):
            print("\nchecked for run-time errors only, since they have no contract:",
                  ", ".join(bare))
        path = self.out / "proofs.json"
        write_whole(path, json.dumps(self.summary(), indent=2) + "\n")
        parts = [f"{self.total('proved')} of {self.total('goals')} goals proved",
                 f"{len(self.tasks)} of {len(self.proof.tasks)} functions"]
        parts += [f"{len(bare)} of them for run-time errors only"] if bare else []
        parts += [f"{self.smoke_tests} smoke tests"] if self.smoke_tests else []
        parts += [f"{len(self.problems)} not covered"] if self.problems else []
        print(f"\n{'proved' if self.passed else 'NOT PROVED'}: {', '.join(parts)}; "
              f"what is trusted is listed in {path}")

    def show_open(self, name: str, outcome: Outcome) -> None:
        print(f"\nopen in {name}:")
        for goal in outcome.open:
            place = f"{self.proof.tree.shown(goal.file)}:{goal.line}: " if goal.file else ""
            more = "..." if len(goal.clause) > CLAUSE_WIDTH else ""
            print(f"  {place}{goal.clause[:CLAUSE_WIDTH]}{more}")
        print(f"  the goals in full: {self.log_path(name)}")
        print(f"  retry with: {shlex.join([*self.retry, '--function', name])}")

    def summary(self) -> dict[str, object]:
        runner = self.proof.runner
        return {
            "format": 1,
            "passed": self.passed,
            "complete": len(self.tasks) == len(self.proof.tasks),
            "goals": self.total("goals"),
            "proved": self.total("proved"),
            "smoke_tests": self.smoke_tests,
            "functions": {
                name: {"goals": outcome.goals, "proved": outcome.proved, "steps": outcome.steps,
                       "has_contract": self.proof.tasks[name].has_contract,
                       "model": self.proof.tasks[name].unit.model,
                       "open": [self.describe(goal) for goal in outcome.open]}
                for name, outcome in sorted(self.outcomes.items())
            },
            "most_steps": self.proof.most_steps,
            "problems": self.problems,
            "trusted": [*self.proof.plan.assumptions(), TRUSTED_TOOLS],
            "configuration": asdict(runner.configuration) | {"switches": self.proof.plan.switches},
            "provers": runner.versions,
            "tested_version": runner.release in TESTED_FRAMA_C,
            "sources": {name: self.proof.tree.digest(name) for name in self.proof.files},
        }


TRUSTED_TOOLS = (
    "Frama-C, Why3, z3 and cvc5, with the edits to Why3's drivers in proofs/common/provers: "
    "they drop hypotheses, and define C's / and % by SMT-LIB's div and mod."
)
