"""The text of the target's source files."""
import os
from functools import cache
from pathlib import Path

from .model import Place

LONGEST_SHOWN = 160


@cache
def lines_of(file: str) -> list[str]:
    """As a compiler numbers them. Empty for a file that is gone, and for a place in a library."""
    content = Path(file).read_bytes() if os.path.isfile(file) else b""
    return [line.decode(errors="replace") for line in content.splitlines()]


def text_at(place: Place) -> str:
    line = "".join(lines_of(place.file)[max(place.line - 1, 0):place.line])
    return " ".join(line.split())[:LONGEST_SHOWN]
