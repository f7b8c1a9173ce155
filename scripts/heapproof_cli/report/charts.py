"""Calls and coverage over time, as points in a square of 100 by 100."""
import math
from dataclasses import dataclass

from .summary import Summary


@dataclass(frozen=True)
class Chart:
    title: str
    last: int
    top: str  # the value at the top edge
    middle: str
    seconds: float
    points: str
    marks: list[float]  # where findings were first met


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
    return Chart(title, values[-1], short(top), short(top // 2), seconds, line, marks)


def charts_of(summary: Summary) -> list[Chart]:
    if not summary.samples or summary.samples[-1].seconds <= 0:
        return []
    series = {
        "Calls checked": [sample.calls for sample in summary.samples],
        "Edges of the target's code taken": [sample.edges for sample in summary.samples],
    }
    return [chart(title, summary, values) for title, values in series.items() if any(values)]
