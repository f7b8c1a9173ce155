"""What a comparison found. A figure that could not be measured is None."""
from dataclasses import dataclass, field
from statistics import fmean
from typing import Iterable

OK = "ok"
BROKE_A_RULE = "broke a rule"
OUT_OF_MEMORY = "out of memory"
DOES_NOT_BUILD = "does not build"
TOO_SLOW = "too slow"
NOT_MEASURED = "not measured"


@dataclass
class Shape:
    """For the page: the highest footprint in each stretch of calls, and the heap at the peak."""

    footprints: list[int]
    mapped: int
    cell_bytes: int
    cells: list[list[int]]  # bytes of payload, and of headers and padding


@dataclass
class Row:
    target: str
    status: str = OK
    rank: int | None = None
    peak_footprint: int | None = None
    utilisation: float | None = None
    internal_fragmentation: float | None = None
    external_fragmentation: float | None = None
    source_calls: int | None = None
    ns_per_call: float | None = None
    loop_ns_per_call: float | None = None
    footprint_basis: str | None = None  # held or used
    kind: str | None = None  # of the finding
    message: str = ""
    call_steps: float | None = None  # these three are the costs that a campaign searches for
    worst_footprint: float | None = None
    kept_bytes: float | None = None
    shape: Shape | None = None


@dataclass
class Comparison:
    trace: str
    calls: int | None = None
    peak_payload: int | None = None
    peak_call: int | None = None
    left_out: int = 0
    error: str = ""  # why the trace cannot be used
    payloads: list[int] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)


def ranked(rows: list[Row]) -> list[Row]:
    """By utilisation; equals share a rank. Those without one come last, in the order given."""
    scores = [row.utilisation for row in rows if row.utilisation is not None]
    for row in rows:
        if row.utilisation is not None:
            row.rank = 1 + sum(score > row.utilisation for score in scores)
    return sorted(rows, key=lambda row: row.rank or len(rows) + 1)


def if_all_known(values: Iterable[float | None]) -> list[float]:
    listed = list(values)
    known = [value for value in listed if value is not None]
    return known if len(known) == len(listed) else []


def overall_row(rows: list[Row], comparisons: list[Comparison]) -> Row:
    """As the malloc lab scores: shares are averaged over the traces, and time over the calls."""
    for row, comparison in zip(rows, comparisons):
        if row.status != OK:
            where = "" if row.status == DOES_NOT_BUILD else f"{comparison.trace}: "
            return Row(row.target, row.status, kind=row.kind, message=where + row.message)

    def mean(name: str, weights: list[int] | None = None) -> float | None:
        values = if_all_known(getattr(row, name) for row in rows)
        return fmean(values, weights) if values else None

    def worst(name: str) -> float | None:
        values = (getattr(row, name) for row in rows)
        return max((value for value in values if value is not None), default=None)

    calls = [comparison.calls or 0 for comparison in comparisons]
    footprints = if_all_known(row.peak_footprint for row in rows)
    source_calls = if_all_known(row.source_calls for row in rows)
    return Row(
        rows[0].target,
        peak_footprint=int(max(footprints)) if footprints else None,
        utilisation=mean("utilisation"),
        internal_fragmentation=mean("internal_fragmentation"),
        external_fragmentation=mean("external_fragmentation"),
        source_calls=int(sum(source_calls)) if source_calls else None,
        ns_per_call=mean("ns_per_call", calls),
        loop_ns_per_call=mean("loop_ns_per_call", calls),
        footprint_basis=rows[0].footprint_basis,
        call_steps=worst("call_steps"),
        worst_footprint=worst("worst_footprint"),
        kept_bytes=worst("kept_bytes"),
    )


@dataclass
class Results:
    comparisons: list[Comparison]
    overall: list[Row]  # a row for each target

    @classmethod
    def of(cls, comparisons: list[Comparison]) -> "Results":
        """Each comparison has the targets in the same order, and gets them ranked."""
        by_target = zip(*(comparison.rows for comparison in comparisons))
        overall = [overall_row(list(rows), comparisons) for rows in by_target]
        for comparison in comparisons:
            comparison.rows = ranked(comparison.rows)
        return cls(comparisons, ranked(overall) if len(comparisons) > 1 else comparisons[0].rows)
