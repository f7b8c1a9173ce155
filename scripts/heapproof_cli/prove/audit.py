"""What WP would take on faith. Each check yields a sentence for whatever the plan does not list."""
import re
from collections.abc import Iterator

from .plan import Plan
from .program import Function, Program, reachable, words
from .wp import Task

ASSUMING = re.compile(r"\b(axiomatic|inductive)\b(?!:)")  # their definitions become axioms
BELIEVED = "which the prover would believe without proof"


def audit(plan: Plan, programs: dict[str, Program], tasks: dict[str, Task]) -> Iterator[str]:
    for program in programs.values():
        yield from assumed_facts(plan, program)
    yield from disagreements(list(programs.values()))
    home = {name: programs[task.unit.source] for name, task in tasks.items() if not task.lemmas}
    for name in home:
        yield from unproved_callees(plan, name, home)
    known = {name for program in programs.values() for name in [*program.functions, *program.logic]}
    for name in sorted(plan.named_functions - known):
        yield f"a plan.toml names {name}, which no unit has"
    declared = words(" ".join(text for each in programs.values() for text in each.declarations))
    listed = [entry.variables for entry in plan.ghost] + [entry.types for entry in plan.lock]
    for name in sorted(set().union(*listed) - declared):
        yield f"a plan.toml names {name}, which no unit has"


def assumed_facts(plan: Plan, program: Program) -> Iterator[str]:
    for kind, name in program.statements:
        if name not in program.lemmas and kind != "Axiomatic":
            yield (f"{name} is an axiom, {BELIEVED}" if kind == "Axiom"
                   else f"WP does not check the {kind.lower()} {name}")
    for each in program.properties:
        # The contract of a function without a body counts only if it is called.
        if each.is_assumed and each.function not in plan.trusted_functions \
                and program.functions.get(each.function, Function()).body:
            yield f"{each.file}:{each.line}: {each.function} assumes {each.text}, {BELIEVED}"
    for name, text in program.logic.items():
        if name not in program.library and (keyword := ASSUMING.search(text)):
            yield f"{name} uses `{keyword[1]}`, {BELIEVED}"
    # WP turns a definition into an axiom, and f(x) = f(x) + 1 proves anything.
    for name, text in program.logic.items():
        recursive = re.search(rf"\s=\s.*(?<![.>])\b{re.escape(name)}\b", text)
        if recursive and name not in {*plan.trusted_functions, *program.lemmas, *program.library}:
            yield (f"the logic definition {name} is recursive, and WP does not check that it is "
                   "well founded: name it with --trust, or under [[trusted]] in its plan.toml")


def disagreements(programs: list[Program]) -> Iterator[str]:
    """What is proved in one unit is assumed in the others, so it must mean the same there."""
    meanings: dict[tuple[str, str], str] = {}
    for program in programs:
        texts = {("definition", name): text for name, text in program.logic.items()}
        for name, function in program.functions.items():
            texts["contract", name] = function.contract
            texts["body", name] = function.body
        for (part, name), text in texts.items():
            if text and meanings.setdefault((part, name), text) != text:
                yield f"the {part} of {name} is not the same in every unit"


def weak_obligations(name: str, program: Program) -> Iterator[str]:
    contract = program.functions[name].contract.partition(" behavior ")[0]
    if not re.search(r"\bterminates (\w+: )*\\true;", contract):
        yield f"the contract of {name} lacks `terminates \\true;`"
    if not re.search(r"\bassigns\b", contract):
        yield f"the contract of {name} lacks an `assigns` clause"


def unproved_callees(plan: Plan, name: str, home: dict[str, Program]) -> Iterator[str]:
    def callees(caller: str) -> set[str]:
        return home[caller].callees(caller) if caller in home else set()

    for callee in sorted(callees(name) - plan.trusted_functions):
        if callee not in home:
            yield f"{name} calls {callee}, which is neither proved nor listed as trusted"
        elif not home[name].functions[callee].body and name in reachable([callee], callees):
            yield f"{name} and {callee} call each other across units, so WP misses the recursion"
