"""The text of the target's source files."""
import os
from functools import cache
from pathlib import Path


@cache
def lines_of(file: str) -> list[str]:
    """As a compiler numbers them. Empty for a file that is gone, and for a place in a library."""
    content = Path(file).read_bytes() if os.path.isfile(file) else b""
    return [line.decode(errors="replace") for line in content.splitlines()]
