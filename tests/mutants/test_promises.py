"""docs/promises.md cites only clauses and rules that exist."""
import re

from heapproof_cli.paths import FUZZ, PROOFS, ROOT

LINES = (ROOT / "docs/promises.md").read_text().splitlines()
ROWS = [line.split(" | ") for line in LINES if line.startswith("| ") and "| Clause |" not in line]


def text_of(paths):
    return "".join(path.read_text() for path in paths)


def cited(column, quote):
    names = [name for row in ROWS for name in re.findall(f"{quote}(.*?){quote}", row[column])]
    assert len(names) > 15
    return names


def test_clauses():
    proofs = text_of(PROOFS.rglob("*.h"))
    known = re.findall(r"(?:ensures|requires|invariant) (\w+):|(\w+)\(|predicate (\w+)", proofs)
    names = {"terminates", *map("".join, known)}
    assert [name for name in cited(1, "`") if name not in names] == []


def test_rules():
    rules = text_of([FUZZ / "verdict/rules.def", *FUZZ.glob("adapters/reference*.c")])
    assert [name for name in cited(2, "`") + cited(2, '"') if f'"{name}"' not in rules] == []
