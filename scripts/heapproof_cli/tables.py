"""The .def files of fuzz/. C includes their rows as macro calls, and this reads the same rows.

A row is MACRO(cell, cell, ...), and lines that start with // or # are not rows.
"""
import json
import re
from dataclasses import dataclass
from functools import cache

from .paths import FUZZ, SIMULATED

TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[(),]|[^"(),]+')


@cache
def table(name: str) -> list[list[str]]:
    """Each row's cells, as they are written, except that a string has lost its quotes."""
    [file] = FUZZ.rglob(f"{name}.def")
    rows: list[list[str]] = []
    depth = 0
    for token in TOKEN.findall(re.sub(r"(?m)^(//|#).*", "", file.read_text())):
        depth -= token == ")"
        if depth == 0 and token == "(":
            rows.append([""])
        elif depth == 1 and token == ",":
            rows[-1].append("")
        elif depth > 0:
            rows[-1][-1] += token
        depth += token == "("
    return [[plain(cell.strip()) for cell in row] for row in rows]


def plain(cell: str) -> str:
    return str(json.loads(cell)) if cell.startswith('"') else cell


@dataclass(frozen=True)
class Operation:
    number: int
    word: str
    needs: str  # a member of struct target, or a kind of memory
    traits: set[str]


@dataclass(frozen=True)
class Rule:
    severity: str
    traits: set[str]


@dataclass(frozen=True)
class SimulatedCall:
    """A row of simulated.txt."""

    name: str
    simulated: str
    use: str = ""


def names_in(cell: str) -> set[str]:
    return set(re.findall(r"[A-Z_]+", cell))


OPERATIONS = {word: Operation(int(number), word, needs, names_in(traits))
              for _, number, word, _, needs, traits, *_ in table("operations")}
FUNCTIONS = {name: (result, parameters[1:-1]) for name, result, parameters in table("functions")}
KINDS = {name: description for _, name, description in table("kinds")}
RULES = {name: Rule(severity, names_in(traits))
         for _, name, _, severity, traits, _ in table("rules")}
CUTS = {name: explanation for _, name, explanation in table("cuts")}
# For each word of --without: what a finding may need, and when that can be ruled out.
STIMULI = {word: (need, condition) for _, word, need, condition in table("stimuli")}
LIMITS = {name: int(value) for name, value in table("limits")}
SIMULATED_CALLS = {line.split()[0]: SimulatedCall(*line.split())
                   for line in SIMULATED.read_text().splitlines() if line[:1] not in "#"}
LARGEST_INPUT = LIMITS["RAW_HEADER_SIZE"] + LIMITS["RAW_MAX_CALLS"] * LIMITS["RAW_CALL_SIZE"]


def operations_with(*traits: str) -> set[str]:
    """The words of those that have any of the traits."""
    return {word for word, operation in OPERATIONS.items() if operation.traits & set(traits)}


OPTIONAL_CALLS = sorted(operations_with("ALLOCATES", "ANSWERS") - {"malloc"})


def simulated_for(use: str) -> set[str]:
    return {name for name, row in SIMULATED_CALLS.items() if row.use == use}
