"""WP's JSON report, which counts the goals of each property and what each prover made of them."""
import json
from dataclasses import dataclass
from typing import Any

ALL_PROVERS, ALL_PROPERTIES = "wp:main", "wp:section"


@dataclass(frozen=True)
class Goals:
    name: str  # of the property
    total: int
    passed: int  # proved or, of a smoke test, not proved
    steps: int
    crashed: bool

    @property
    def is_smoke_test(self) -> bool:
        return "wp_smoke_" in self.name


def report_option(release: int) -> str:
    """From Frama-C 26 on, -wp-report-json has another format, which leaves out the steps."""
    return "-wp-report-json" if release < 26 else "-wp-deprecated-report-json"


def most_steps(rank: int) -> int:
    """WP rounds steps to a rank. There are 16 ranks of one width, which starts at 4 and doubles."""
    doublings, place = divmod(rank, 16)
    return ((64 + 4 * (place + 1)) << doublings) - 64 if rank >= 0 else 0


def read_goals(report: str, function: str | None) -> list[Goals]:
    """Those of one function, or of the lemmas."""
    whole: dict[str, Any] = json.loads(report) or {}
    sections = [whole.get("wp:functions", {}).get(function, {})] if function \
        else whole.get("wp:axiomatics", {}).values()
    return [
        Goals(name, provers[ALL_PROVERS]["total"], provers[ALL_PROVERS].get("valid", 0),
              most_steps(provers[ALL_PROVERS].get("rank", -1)),
              any("failed" in counts for counts in provers.values()))
        for section in sections for name, provers in section.items() if name != ALL_PROPERTIES
    ]
