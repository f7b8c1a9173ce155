"""Progress over time, and costs over the size of the heap, as points in a square of 100 by 100."""
import math
from dataclasses import dataclass

from ..costs.worst import FOOTPRINT, KEPT, STEPS, Cost
from ..text import plural, size_text
from .summary import Summary

COST_TITLES = {STEPS: "Steps in one call, by the most blocks",
               FOOTPRINT: "Bytes held for each live byte, by the payload",
               KEPT: "Memory kept, by the largest payload"}


@dataclass(frozen=True)
class Chart:
    title: str
    figure: str
    heights: tuple[str, str, str]  # the values at the top edge, the middle and the bottom
    ends: tuple[str, str]
    points: str
    marks: tuple[float, ...] = ()  # where findings were first met


def round_top(value: int) -> int:
    """The next round number whose half is round too."""
    unit: int = 10 ** int(math.log10(max(value, 1)))
    return next(top for top in range(2 * unit, 11 * unit, 2 * unit) if top >= value)


def short(number: int) -> str:
    for size, unit in ((10**9, " G"), (10**6, " M"), (10**3, " k")):
        if number >= size:
            return f"{number / size:g}{unit}"
    return str(number)


def chart(title: str, summary: Summary, values: list[int]) -> Chart:
    seconds, top = summary.samples[-1].seconds, round_top(max(values))
    points = [
        f"{100 * sample.seconds / seconds:.1f},{100 - 100 * value / top:.1f}"
        for sample, value in zip(summary.samples, values)
    ]
    marks = [round(min(100 * found.seconds / seconds, 100), 1) for found in summary.findings]
    line = " ".join(dict.fromkeys(["0,100", *points]))
    return Chart(title, f"{values[-1]:,}", (short(top), short(top // 2), "0"),
                 ("0", f"{seconds:.1f} s"), line, tuple(marks))


def cost_chart(cost: Cost) -> Chart:
    """Both axes are logarithmic, so that linear growth is a straight line."""
    seen = {size: value for size, value in enumerate(cost.by_size) if value >= 1}
    first, last = min(seen), max(max(seen), min(seen) + 1)
    top = 2 * math.ceil(math.log2(max(*seen.values(), 2)) / 2)
    points = (f"{100 * (size - first) / (last - first):.1f},"
              f"{100 - 100 * math.log2(value) / top:.1f}" for size, value in seen.items())
    high, middle, low = (size_text(1 << power) if cost.name == KEPT else f"{1 << power:,}"
                         for power in (top, top // 2, 0))
    left, right = (plural(1 << size, "block") if cost.name == STEPS else size_text(1 << size)
                   for size in (first, last))
    return Chart(COST_TITLES[cost.name], cost.figure, (high, middle, low), (left, right),
                 " ".join(points))


def charts_of(summary: Summary) -> list[Chart]:
    if not summary.samples or summary.samples[-1].seconds <= 0:
        return []
    series = {
        "Calls checked": [sample.calls for sample in summary.samples],
        "Edges of the target's code taken": [sample.edges for sample in summary.samples],
    }
    return [chart(title, summary, values) for title, values in series.items() if any(values)]
