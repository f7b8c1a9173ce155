"""docs/proof.md cites only clauses that exist."""
import re

from heapproof_cli.paths import PROOFS, ROOT


def test_clauses():
    table = (ROOT / "docs/proof.md").read_text().partition("| Clause |")[2].partition("\n\n")[0]
    cited = set(re.findall(r"`(.*?)`", table))
    proofs = "".join(path.read_text() for path in PROOFS.glob("heap/**/*.h"))
    assert len(cited) > 15
    assert cited - set(re.findall(r"(?:ensures|requires) (\w+):", proofs)) == set()
