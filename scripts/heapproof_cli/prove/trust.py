"""Keeps shipped code from changing what is taken on trust."""
import hashlib
import re
from collections.abc import Iterator

from .hidden import Tokens
from .plan import Plan
from .program import ANNOTATION, Program, reachable, words
from .syntax import Node, place_of


def edited_trusted_functions(plan: Plan, functions: dict[str, Node],
                             files: dict[str, Tokens]) -> Iterator[str]:
    """No proof reads their bodies, so the plan holds a digest of the tokens that were reviewed."""
    for entry in plan.trusted:
        spans = [(place_of(functions[name]), place_of(functions[name], "end"))
                 for name in entry.functions if name in functions]
        tokens = [token for begin, end in spans for token, line in files.get(begin.file, [])
                  if begin.line <= line <= end.line]
        digest = hashlib.sha256(" ".join(tokens).encode()).hexdigest()[:16]
        if entry.digest and entry.digest != digest:
            yield (f"{' or '.join(entry.functions)} is trusted, and has been edited. If it still "
                   f'keeps its assumed contract, set digest = "{digest}" in its plan.toml')


def statements_in(body: str) -> str:
    """The code and the ghost code, without assertions and invariants."""
    def keep_ghost_code(annotation: re.Match[str]) -> str:
        ghost = re.match(r"/\*@ ghost\b(.*)\*/", annotation[0])
        return re.sub(ANNOTATION, " ", ghost[1]) if ghost else " "

    return re.sub(ANNOTATION, keep_ghost_code, body)


def uses_of_the_record(plan: Plan, program: Program, shipped: set[str]) -> Iterator[str]:
    """Code that set `the source refused` itself would have an excuse for any failure."""
    for name in sorted(reachable(shipped & program.functions.keys(), program.callees)):
        named = words(statements_in(program.functions[name].body))
        for entry in plan.ghost:
            for variable in sorted(named & set(entry.variables)):
                if name not in entry.functions:
                    yield (f"the code of {name} uses {variable}, which only the contract of a "
                           "trusted function may change")
