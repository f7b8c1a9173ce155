"""Remembers finished proofs, under a hash of everything that the proof can depend on."""
import hashlib
import json
import re
import tempfile
from pathlib import Path

from .program import Program, reachable, words
from .runner import Runner
from .wp import Outcome, Task, wp_command


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def context(program: Program, task: Task) -> list[str]:
    """WP is modular: a proof reads one body, and only the contracts of what that names."""
    def meaning(name: str) -> str:
        function = program.functions.get(name)
        return program.logic.get(name, "") + (
            function.contract + function.signature if function else "")

    # Termination is argued over all the functions that recur with this one.
    cycle = [] if task.lemmas else [
        name for name in sorted(reachable([task.name], program.callees))
        if task.name in reachable([name], program.callees)
    ]
    bodies = [program.functions[name].body for name in cycle]
    # These count without being named.
    everywhere = [name for name, text in program.logic.items()
                  if text.startswith(("type ", "axiom"))]
    named = reachable(words(" ".join([*cycle, *bodies, *program.lemmas, *everywhere])),
                      lambda name: words(meaning(name)))
    return [*sorted(program.declarations), *aliased_globals(program), *bodies,
            *filter(None, map(meaning, sorted(named)))]


def aliased_globals(program: Program) -> list[str]:
    """WP models a global differently once any function takes its address."""
    everything = " ".join(function.contract + function.body
                          for function in program.functions.values())
    declared = " ".join(text for text in program.declarations if "}" not in text or "=" in text)
    arrays = set(re.findall(r"(\w+)\[", declared))
    addressed = set(re.findall(r"& ?(\w+)", everything)) & words(declared)
    return sorted(addressed | arrays & set(re.findall(r"\b(\w+)\b(?!\[)", everything)))


class Cache:
    def __init__(self, runner: Runner, folder: Path) -> None:
        self.runner = runner
        setup = digest([runner.versions, list(map(runner.tree.digest, runner.prover_files))])
        self.functions = folder / setup[:16] / "functions"
        self.functions.mkdir(parents=True, exist_ok=True)

    def entry(self, program: Program, task: Task) -> Path:
        # The program already shows all that the preprocessor's flags decide.
        command = [word for word in wp_command(self.runner, task) if not word.startswith("-cpp-")]
        options = [command, task.name, self.runner.configuration.steps]
        return self.functions / digest([options, context(program, task)])

    def recall(self, program: Program, task: Task) -> Outcome | None:
        try:
            stored = json.loads(self.entry(program, task).read_bytes())
            return Outcome(stored["goals"], stored["goals"], stored["steps"],
                           warnings=stored["warnings"], cached=True)
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def remember(self, program: Program, task: Task, outcome: Outcome) -> None:
        self.store(self.entry(program, task),
                   {"goals": outcome.goals, "steps": outcome.steps, "warnings": outcome.warnings})

    def recall_smoke(self, program: Program, task: Task) -> int | None:
        """How many smoke tests the function has, if it has passed them all before."""
        try:
            return int(self.entry(program, task).with_suffix(".smoke").read_text())
        except (OSError, ValueError):
            return None

    def remember_smoke(self, program: Program, task: Task, tests: int) -> None:
        self.store(self.entry(program, task).with_suffix(".smoke"), tests)

    def store(self, entry: Path, value: object) -> None:
        with tempfile.NamedTemporaryFile("w", dir=self.functions, delete=False) as draft:
            json.dump(value, draft)
        Path(draft.name).replace(entry)
