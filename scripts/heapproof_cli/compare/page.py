"""Renders a comparison as one self-contained page."""
from dataclasses import dataclass
from itertools import groupby

from ..report.html import templates
from ..text import size_text
from .columns import HEADINGS, cells_of, facts_of, footnotes
from .results import OK, Comparison, Results, Row, Shape

MAP_COLUMNS = 192
MAP_LEVELS = 16  # the height of a cell
MAP_ROW = 19
COLOURS = 10  # in compare.css
OUTLIER = 2.5  # times the median footprint: above it, a line may leave the chart


@dataclass(frozen=True)
class HeapMap:
    """SVG paths, each drawn over the one before."""

    height: int
    held: str
    blocks: str
    payload: str


def layer(levels: list[int]) -> str:
    """Each cell is filled from the bottom, and equal neighbours make one rectangle."""
    path = []
    for row, first in enumerate(range(0, len(levels), MAP_COLUMNS)):
        column = 0
        for level, run in groupby(levels[first:first + MAP_COLUMNS]):
            width = len(list(run))
            if level:
                path.append(f"M{column} {row * MAP_ROW + MAP_LEVELS}v-{level}h{width}v{level}z")
            column += width
    return "".join(path)


def heap_map(shape: Shape) -> HeapMap:
    def level(size: int) -> int:
        return max(round(MAP_LEVELS * size / shape.cell_bytes), min(size, 1))

    rows = -(-len(shape.cells) // MAP_COLUMNS)
    return HeapMap(
        rows * MAP_ROW - (MAP_ROW - MAP_LEVELS),
        layer([MAP_LEVELS] * len(shape.cells)),
        layer([level(payload + overhead) for payload, overhead in shape.cells]),
        layer([level(payload) for payload, _ in shape.cells]),
    )


def chart_top(comparison: Comparison) -> int:
    """A round size. An allocator that never reuses memory must not flatten all other lines."""
    peaks = sorted(row.peak_footprint for row in comparison.rows if row.peak_footprint)
    highest = max(peak for peak in peaks if peak <= OUTLIER * peaks[len(peaks) // 2])
    step = 1 << max(highest.bit_length() - 3, 1)
    return -(-highest // step) * step


def steps_path(values: list[int], top: int) -> str:
    """In a square of 100 by 100."""
    path, done = "M0 100", 0
    for value, run in groupby(values):
        done += len(list(run))
        path += f"V{100 - 100 * min(value / top, 2):.1f}H{100 * done / len(values):.1f}"
    return path


def comparison_page(results: Results) -> str:
    order = [row.target for row in results.overall]

    def colour(row: Row) -> str:
        index = order.index(row.target)
        return f"c{index % COLOURS}" + (" dashed" if index // COLOURS % 2 else "")

    jinja = templates()
    jinja.filters.update(size=size_text, colour=colour, cells=cells_of, facts=facts_of)
    jinja.globals.update(heap_map=heap_map, chart_top=chart_top, steps_path=steps_path)
    return jinja.get_template("compare.html").render(
        results=results, headings=HEADINGS, footnotes=footnotes(results.overall), OK=OK,
        MAP_COLUMNS=MAP_COLUMNS,
    )
