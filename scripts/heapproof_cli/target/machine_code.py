"""What the instructions of a target's objects tell about it."""
import re
from collections.abc import Callable
from pathlib import Path

from ..machine import Machine
from ..tools import output_of

MOST_CONSTANTS = 512
READINGS: dict[str | None, Callable[[int], int]] = {
    "plain": int,
    "negative": lambda low_half: 0x10000 - low_half,
    "pages": lambda count: count << 12,
}


def disassembly(objects: list[Path]) -> str:
    return output_of("objdump", "-dr", "--no-show-raw-insn", *objects) if objects else ""


def functions_with(instruction: str, code: str, unless: str = "(?!)") -> list[str]:
    """Both are patterns for the listing."""
    parts = re.split(r"(?m)^\w+ <(.*)>:$", code)
    return sorted({name for name, body in zip(parts[1::2], parts[2::2])
                   if re.search(instruction, body) and not re.search(unless, body)})


def hidden_atomics(code: str, machine: Machine) -> list[str]:
    """In the build for threads, the functions whose atomic instructions the harness is not told of.
    They come from prebuilt objects, from Rust or from assembly outside any function of C."""
    return functions_with(machine.atomic_instruction, code, unless="__tsan_unseen_access")


def compared_constants(code: str, machine: Machine) -> list[int]:
    """Thresholds and exact sizes. Reading them once is cheaper than tracing every comparison."""
    numbers = {READINGS[match.lastgroup](int(match[match.lastindex or 0], 16))
               for match in re.finditer(machine.compared_number, code)}
    return sorted(number for number in numbers if number > 8)[:MOST_CONSTANTS]
