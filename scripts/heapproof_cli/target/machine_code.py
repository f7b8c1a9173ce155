"""What the instructions of a target's objects tell about it."""
import re
import subprocess
from pathlib import Path

from ..tools import require

MOST_CONSTANTS = 512


def disassembly(objects: list[Path]) -> str:
    if not objects:
        return ""
    command = [require("objdump"), "-d", "--no-show-raw-insn", *map(str, objects)]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")


def has_atomic_instructions(code: str) -> bool:
    """In the build for threads, only assembly leaves any: the compiler's own have become calls."""
    return bool(re.search(r":\s+(lock\b|xchg\w*\s.*\()", code))


def compared_constants(code: str) -> list[int]:
    """Thresholds and exact sizes. Reading them once is cheaper than tracing every comparison."""
    compared = re.findall(r"\b(?:cmp[lqw]?|movabs)\s+\$(0x\w+),", code)
    # A test for a range starts by subtracting its lower end.
    subtracted = re.findall(r"\blea\s+-(0x\w+)\(%(?![re][sb]p)", code)
    added = re.findall(r"\badd\s+\$0xffff(?:ffffffff)?(\w{4}),", code)
    numbers = {int(n, 16) for n in compared + subtracted} | {0x10000 - int(n, 16) for n in added}
    return sorted(number for number in numbers if number > 8)[:MOST_CONSTANTS]
