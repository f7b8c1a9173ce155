"""Runs traces in the measured build: see fuzz/programs/triage/commands.h."""
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..builder.programs import Programs
from ..errors import CannotRun
from ..harness_tool import ToolRun, Trace


class Limits(NamedTuple):
    """0 is none."""

    lines: int = 0
    lines_with_costs: int = 0
    work: int = 0
    pool: int = 0


@dataclass(frozen=True)
class Measurement:
    finished: bool
    ran_out_of_work: bool
    is_fixed: bool  # the heap cannot grow
    calls: int
    failed: int
    skipped: int
    broken: dict[str, str]  # rules that count, each with its remark
    results: int  # a hash
    steps: int
    memory: int
    worst: dict[str, list[int]]  # for each cost, by the logarithm of the heap's size

    def most(self, cost: str) -> int:
        return max(self.worst[cost], default=0)


def measure(programs: Programs, traces: Iterable[Trace], limits: Limits = Limits(),
            seconds: float | None = None) -> list[Measurement]:
    records = ToolRun(programs, ["measure", *map(str, limits)], traces).records(seconds)
    for record in (record for record in records if "error" in record):
        raise CannotRun(record["error"])
    return [Measurement(**record) for record in records]
