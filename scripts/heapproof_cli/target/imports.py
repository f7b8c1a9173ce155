"""Gives all that a target uses its place: simulated, harmless, or named as not simulated."""
import re
from pathlib import Path
from typing import Iterable

from ..machine import Machine
from ..paths import SIMULATED
from ..tables import SIMULATED_CALLS
from .objects import sections_of

HARMLESS = re.compile("|".join(
    re.sub(r"(?m)^#.*", "", SIMULATED.with_name("harmless.txt").read_text()).split()))
STUBS = ("ignored", "absent", "refused")
MOST_SHOWN = 16


def has_its_place(name: str) -> bool:
    if name in SIMULATED_CALLS:
        return SIMULATED_CALLS[name].simulated not in STUBS
    return not name or bool(HARMLESS.fullmatch(re.sub(r"^__(\w+)_chk$", r"\1", name)))


def not_simulated(names: Iterable[str]) -> list[str]:
    return sorted({name for name in names if not has_its_place(name)})


def unsimulated_instructions(code: str, machine: Machine) -> set[str]:
    return {f"the instruction {name}" for name in re.findall(machine.outside_instruction, code)}


def looked_up(files: Iterable[Path]) -> set[str]:
    """What a target may ask dlsym for: the simulated functions that its strings name."""
    strings = {text for path in files for _, name, _, content in sections_of(path)
               if name.startswith(".rodata") for text in bytes(content).split(b"\0")}
    return {name for name, row in SIMULATED_CALLS.items() if row.use and name.encode() in strings}


def not_simulated_lines(names: list[str]) -> list[str]:
    """A large library imports hundreds, which summary.json has in full."""
    more = f" and {len(names) - MOST_SHOWN} more" if len(names) > MOST_SHOWN else ""
    line = f"not simulated, so the verdict may not cover: {', '.join(names[:MOST_SHOWN])}{more}"
    return [line] if names else []
