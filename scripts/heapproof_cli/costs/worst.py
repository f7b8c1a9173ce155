"""The worst costs among some traces, and how each grows with the heap."""
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ..builder.programs import Programs
from ..harness_tool import ToolRun, Trace
from ..text import plural, size_text
from .measure import Limits, Measurement, measure
from .workloads import large_workloads

STEPS, FOOTPRINT, KEPT = COSTS = ("call_steps", "footprint", "kept_bytes")
TRACE_FILES = {name: f"costs/{name}.txt" for name in COSTS}  # under --out
STEPS_WITH_ROOM = "call_steps_with_room"
# An input that was not made to be costly is there for the branches that it takes.
LINES_OF_AN_INPUT = 512
# Measuring keeps in proportion to the calls that the campaign made.
WORK_FOR_EACH_CALL, LEAST_WORK, MOST_WORK = 16, 1 << 22, 1 << 27
CALLS_FOR_EACH_LARGE_BLOCK, MOST_LARGE_BLOCKS = 1000, 16_000
CONSTANT, SUBLINEAR, LINEAR = "constant", "sublinear", "linear"
GROWTH_WORDS = {CONSTANT: "constant", SUBLINEAR: "growing slowly with the number of blocks",
                LINEAR: "linear in the number of blocks"}
NOTICEABLE_GROWTH = 1.5
LINEAR_WHEN_LARGER = 2.5  # times the steps, for four times the blocks


@dataclass
class Cost:
    name: str
    value: float | None  # None if nothing showed it
    by_size: list[float]  # the worst for a heap of 1, 2, 4... blocks or bytes; 0 if none was seen
    growth: str | None = None  # of the steps
    growth_with_room: str | None = None
    trace: str = ""  # as text

    @property
    def figure(self) -> str:
        return figure_of(self.name, self.value)

    @property
    def line(self) -> str:
        if self.name == FOOTPRINT:
            return f"{self.figure} bytes held for each live byte"
        if self.name == KEPT:
            return f"{self.figure} still held after everything is freed"
        growth = f", {GROWTH_WORDS[self.growth]}" if self.growth else ""
        if self.growth_with_room == CONSTANT != self.growth:
            growth = f", constant until the heap is full, and then {growth[2:]}"
        return f"{plural(round(self.value or 0), 'step')} in one call{growth}"


def figure_of(name: str, value: float | None) -> str:
    if value is None:
        return ""
    return size_text(value) if name == KEPT else f"{value:,.{2 if name == FOOTPRINT else 0}f}"


def in_its_unit(name: str, number: int) -> float:
    return number / 100 if name == FOOTPRINT else number


def by_size(name: str, measurements: list[Measurement]) -> list[float]:
    columns = zip_longest(*(each.worst[name] for each in measurements), fillvalue=0)
    return [in_its_unit(name, max(column)) for column in columns]


def growth_of(steps: list[float], factor_when_larger: float) -> str | None:
    """From the square root of the most blocks up to them, linear is nearer to a power of 1 than to
    one of 0. The largest heaps may all have been easy ones, so the worst trace has a say too."""
    worst, middle = [max(steps[:size + 1]) for size in range(len(steps))], len(steps) // 2
    if middle < 2 or worst[middle] == 0:
        return None
    factor = worst[-1] / worst[middle]
    if factor ** 2 >= 2 ** (len(steps) - 1 - middle) or factor_when_larger >= LINEAR_WHEN_LARGER:
        return LINEAR
    return CONSTANT if factor < NOTICEABLE_GROWTH else SUBLINEAR


def costs_in(measurements: list[Measurement]) -> list[Cost]:
    curves = {name: by_size(name, measurements) for name in COSTS}
    return [Cost(name, max(curve, default=0 if name == KEPT and measurements else None), curve)
            for name, curve in curves.items()]


def worst_costs(programs: Programs, corpus: Sequence[Trace], calls: int,
                seconds: float) -> list[Cost]:
    """After a campaign of so many calls. Each has a trace, which is shrunk for so many seconds."""
    limits = Limits(lines=LINES_OF_AN_INPUT,
                    work=min(LEAST_WORK + calls * WORK_FOR_EACH_CALL, MOST_WORK))
    blocks = min(1 + calls // CALLS_FOR_EACH_LARGE_BLOCK, MOST_LARGE_BLOCKS)
    traces = [*corpus, *(workload.text() for workload in large_workloads(blocks))]
    measured = {trace: each for trace, each in zip(traces, measure(programs, traces, limits))
                if each.finished and each.calls}
    measurements = list(measured.values())
    costs = costs_in(measurements)

    def shrinking(name: str) -> ToolRun:
        worst = max(measured, key=lambda each: (measured[each].most(name), -measured[each].calls))
        time = seconds if name in COSTS else 0
        return ToolRun(programs, ["worst", *map(str, limits), name, str(time)], [worst])

    def growth(name: str) -> str | None:
        factor = records[name]["when_larger"] / max(records[name]["value"], 1)
        return growth_of(by_size(name, measurements), factor)

    names = [cost.name for cost in costs if cost.value is not None]
    runs = {name: shrinking(name) for name in names + [STEPS_WITH_ROOM] * (STEPS in names)}
    records = {name: run.records()[0] for name, run in runs.items()}
    for cost in (cost for cost in costs if cost.name in names):
        if cost.name == STEPS:
            cost.growth_with_room = growth(STEPS_WITH_ROOM)
            cost.growth = max(growth(STEPS), cost.growth_with_room, key=[None, *GROWTH_WORDS].index)
        cost.value = in_its_unit(cost.name, records[cost.name]["value"])
        cost.trace = f"# {cost.name.replace('_', '-')}: {cost.line}\n{records[cost.name]['trace']}"
    return costs
