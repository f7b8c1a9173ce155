"""Bounds the steps of a call, whatever its input.

WP proves that a loop's variant falls and stays at or above 0. If the variant is a number less an
unsigned variable, that bounds the rounds, and the call graph gives the rest. A step is one
statement or test of Frama-C's normal form, and both sides of a branch are counted.
"""
import re

from .program import ANNOTATION, Program

LOOP = re.compile(r"\b(?:while|for)\b")
STEP = re.compile(r";|\b(?:if|while|for|switch)\b")


class Unbounded(Exception):
    """Its text is the reason."""


def rounds_of_loops(program: Program, name: str, code: str) -> int:
    function = program.functions[name]
    limits = [int(limit) for limit, counter in
              re.findall(r"loop variant (?:\w+: )?(\d+)U? - (\w+);", function.body)
              if re.search(rf"\b(?:uint\d+_t|size_t|unsigned int) {counter}\b",
                           function.signature + function.body)]
    if len(limits) != len(LOOP.findall(code)):
        raise Unbounded(f"a loop in {name} has no variant of the form `NUMBER - unsigned_counter`")
    rounds = 1
    for limit in limits:
        rounds *= limit + 2  # from the limit down to 0, and the round that leaves
    return rounds


def most_steps(program: Program, name: str, exceptions: list[str],
               callers: tuple[str, ...] = ()) -> int:
    """Not counting the steps of the `exceptions`, or of the user's hooks."""
    if name in callers:
        raise Unbounded(f"{name} is recursive")
    body = program.functions[name].body
    code = re.sub(ANNOTATION, "", body)
    called = re.findall(r"(?<![\w>.])(\w+)\(", code)
    called += re.findall(r"\w+", " ".join(re.findall(r"/\*@ calls ([^;]*);", body)))
    steps = len(STEP.findall(code)) + sum(
        most_steps(program, callee, exceptions, (*callers, name))
        for callee in called if callee in program.functions and callee not in exceptions)
    return steps * rounds_of_loops(program, name, code)
