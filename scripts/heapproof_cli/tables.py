"""The harness's tables, fuzz/*/*.def. C includes them as macro calls, and this reads the same rows.

A row is MACRO(cell, cell, ...), and a comment is a line that starts with //.
"""
import json
import re
from functools import cache

from .paths import FUZZ

TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[(),]|[^"(),]+')


@cache
def table(name: str) -> list[list[str]]:
    """Each row's cells, as they are written, except that a string has lost its quotes."""
    [file] = FUZZ.glob(f"*/{name}.def")
    rows: list[list[str]] = []
    depth = 0
    for token in TOKEN.findall(re.sub(r"(?m)^//.*", "", file.read_text())):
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


OPERATIONS = [word for _, word, *_ in table("operations")]
CUTS = {name: explanation for _, name, explanation in table("cuts")}
NOTE_RULES = {name for _, name, _, severity, *_ in table("rules") if severity == "NOTE"}
