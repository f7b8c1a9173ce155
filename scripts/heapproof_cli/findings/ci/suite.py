"""A campaign or a replay, seen as a suite of tests."""
from dataclasses import dataclass, field

from ..model import Finding


@dataclass(frozen=True)
class Case:
    name: str
    findings: list[Finding] = field(default_factory=list)  # and notes
    hint: str = ""  # how to see them again
    error: str | None = None  # why it could not run
    skipped: str | None = None

    @property
    def failure(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.fails), None)


@dataclass(frozen=True)
class Suite:
    target: str
    cases: list[Case]
    seconds: float = 0.0
    properties: dict[str, str] = field(default_factory=dict)


def failed_suite(target: str, error: str) -> Suite:
    return Suite(target, [Case("campaign", error=error)])
