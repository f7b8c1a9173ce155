"""The kinds of value that options take."""
import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path

DEFAULT_OUT = Path("heapproof-out")
UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


def count_up_to(most: int = 1 << 62) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not text.isdecimal() or not 1 <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to {most:,}")
        return int(text)

    return count


def duration(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number of seconds above 0")
    return float(text)


def byte_count(text: str) -> int:
    match = re.fullmatch(r"(0x[0-9a-f]+|\d+) ?(?:([kmg])(?:i?b)?)?", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 4096, 0x1000 or 4K")
    return int(match[1], 16 if "x" in match[1] else 10) * UNITS[match[2] or ""]


def power_of_two(text: str) -> int:
    number = byte_count(text)
    if number.bit_count() != 1 or number > 1 << 24:
        raise argparse.ArgumentTypeError(f"{text} is not a power of two up to 16M")
    return number
