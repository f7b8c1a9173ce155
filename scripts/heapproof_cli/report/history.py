"""What lay where during a finding's calls, for page/heap.js to draw.

Each block or piece of memory is listed once, with the rows in which it exists, so the size is
linear in the calls however many blocks are live.
"""
import math
import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from typing import Any

from ..findings.model import MEMORY_EVENTS, STATE_EVENTS, Finding, Step, Write
from ..tables import operations_with

ENDING = operations_with("ENDS_BLOCK")
MOST_ROWS = 5000  # the last ones; blocks made before them are still drawn
NEAR = 1 << 16  # offending bytes this close to an area are given as an offset in it
NEAR_WRITE = 64
LARGE_OFFSET = 10**9


def offset_text(offset: int) -> str:
    """A large one is most often near a power of two, as in +2^64+16815."""
    if abs(offset) < LARGE_OFFSET:
        return f"{offset:+d}"
    power = round(math.log2(abs(offset)))
    rest = offset - (1 << power)
    return f"+2^{power}{f'{rest:+d}' if rest else ''}" if abs(rest) < NEAR else f"{offset:+#x}"


@dataclass(frozen=True)
class Area:
    """What the terminal counts addresses from: "heap", "pool", or nothing for a library."""

    name: str = ""
    origin: int = 0

    def label(self, address: int) -> str:
        return f"{self.name}{offset_text(address - self.origin)}" if self.name else f"{address:#x}"


@dataclass
class Span:
    kind: str  # "block", "granted", "foreign" or "write"
    start: int
    end: int
    area: Area
    born: int  # the first row that has it
    gone: int | None = None  # the first row that does not
    name: str = ""
    number: int = 0  # of the call that made a block
    is_empty: bool = False  # a block of size 0, which is drawn over one byte so that it shows


@dataclass
class Row:
    number: int | None
    text: str
    result: str = ""
    events: list[str] = field(default_factory=list)


def area_of(step: Step) -> Area:
    named = re.fullmatch(r"([a-z]+)([+-]\d+)", step.where or "")
    return Area(named[1], step.address - int(named[2])) if named else Area()


class History:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.spans: list[Span] = []
        self.writes: list[Span] = []
        self.live: dict[int | None, Span] = {}
        self.made: list[Span] = []  # blocks, in order
        self.members: list[Span] = []  # of groups
        self.held: list[Span] = []  # granted memory: disjoint, in order of address

    @property
    def now(self) -> int:
        return len(self.rows) - 1

    def add_span(self, kind: str, start: int, end: int, area: Area, name: str = "") -> Span:
        self.spans.append(Span(kind, start, end, area, self.now, name=name))
        return self.spans[-1]

    def release(self, start: int, end: int) -> int:
        """Returns the place in `held` for memory that starts there."""
        first = bisect_right(self.held, start, key=lambda span: span.end)
        last = bisect_left(self.held, end, key=lambda span: span.start)
        kept = []
        for span in self.held[first:last]:
            span.gone = self.now
            if span.start < start:
                kept.append(self.add_span("granted", span.start, start, span.area))
            if span.end > end:
                kept.append(self.add_span("granted", end, span.end, span.area))
        self.held[first:last] = kept
        return bisect_left(self.held, start, key=lambda span: span.start)

    def add_event(self, step: Step) -> None:
        if not self.rows:
            self.rows.append(Row(None, "init"))
        verb = "taken by someone else" if step.op == "foreign" else step.op
        self.rows[-1].events.append(f"{step.size:,} bytes {verb}")
        start, end = step.address, step.address + step.size
        if step.op == "foreign":
            self.add_span("foreign", start, end, area_of(step))
        elif step.op != "refused" and step.size > 0:
            place = self.release(start, end)
            if step.op == "granted":
                self.held.insert(place, self.add_span("granted", start, end, area_of(step)))

    def add_state(self, step: Step) -> None:
        """What a loop has left. The blocks of its groups are drawn as the stretches they fill."""
        if step.op == "state":
            for span in self.held + self.members:
                span.gone = self.now if span.gone is None else span.gone
            self.held, self.members = [], []
            self.rows[-1].events[:] = [f"up to call {step.number:,}"]
            return
        start, end = step.address, step.address + step.size
        if step.op == "still granted":
            self.held.append(self.add_span("granted", start, end, area_of(step)))
        else:
            self.members.append(self.add_span("block", start, end, area_of(step), "many"))

    def add_line(self, step: Step) -> None:
        result = step.stop or (step.where or "" if step.has_result else "")
        text = re.sub(r"\s*\n\s*", "; ", step.text).replace("{;", "{").replace("; }", " }")
        self.rows.append(Row(step.number if step.is_numbered else None, text, result))
        if step.op in ("rewind", "reset") and step.where is not None:
            self.end_blocks_after(step.size)  # the number of the mark's call, or 0
        if step.variable is None:
            return
        # A realloc that fails keeps its block, unless it asked for 0 bytes.
        gives_up = step.op in ENDING or step.address != 0 or step.text.endswith(" 0")
        if (step.creates or gives_up) and step.variable in self.live:
            old = self.live.pop(step.variable)
            old.gone = old.gone or (None if step.creates else self.now)
        if step.address != 0:
            end = step.address + max(step.size, 1)
            block = self.add_span("block", step.address, end, area_of(step), step.name)
            block.number, block.is_empty = step.number, step.size == 0
            self.live[step.variable] = block
            self.made.append(block)
            self.share_area(block)

    def end_blocks_after(self, number: int) -> None:
        while self.made and self.made[-1].number > number:
            block = self.made.pop()
            block.gone = self.now if block.gone is None else block.gone

    def share_area(self, block: Span) -> None:
        """Memory counts from the same origin as its blocks, whatever it was called when granted."""
        place = bisect_right(self.held, block.start, key=lambda span: span.end)
        if place < len(self.held) and self.held[place].start <= block.start:
            self.held[place].area = block.area

    def add_writes(self, writes: list[Write]) -> None:
        """Those to the heap. The allocator's own variables lie elsewhere, and are not drawn."""
        rows = {row.number: index for index, row in enumerate(self.rows) if row.number}
        rows |= {0: 0} if self.rows and self.rows[0].text == "init" else {}
        for write in writes:
            area = self.area_near(write.address, NEAR_WRITE) if write.call in rows else None
            if area is not None:
                row, end = rows[write.call], write.address + write.size
                self.writes.append(Span("write", write.address, end, area, row, row + 1,
                                        write.place))

    def area_near(self, address: int, reach: int) -> Area | None:
        def distance(span: Span) -> int:
            return max(span.start - address, address - span.end, 0)

        nearest = min(self.spans, key=distance, default=None)
        return nearest.area if nearest and distance(nearest) <= reach else None


def in_drawing_order(steps: list[Step]) -> list[Step]:
    """A region, or an extension, is granted just before its call, and is drawn with it."""
    steps = list(steps)
    for i in range(1, len(steps)):
        if steps[i].op in ("region", "extend") and steps[i - 1].op == "granted":
            steps[i - 1], steps[i] = steps[i], steps[i - 1]
    return steps


def history_of(finding: Finding) -> dict[str, Any]:
    """Addresses become indexes into `edges`, since JavaScript's numbers lose bits above 2^53."""
    history, at_fault, fault = History(), finding.line_at_fault, None
    for step in in_drawing_order(finding.steps):
        if step.op in STATE_EVENTS:
            history.rows = history.rows or [Row(None, "init")]
            history.add_state(step)
        elif step.op in MEMORY_EVENTS:
            history.add_event(step)
        else:
            history.add_line(step)
        if step is at_fault:
            fault = history.now
    history.add_writes(finding.writes)
    if variable := finding.variable:
        history.spans.append(Span("granted", variable.address, variable.address + variable.size,
                                  Area(variable.name, variable.address), born=0))
    rows = history.rows or [Row(None, "init")]

    skipped = max(len(rows) - MOST_ROWS, 0)
    spans = [
        span for span in history.spans + history.writes
        if span.gone is None or (span.gone >= skipped and span.gone > span.born)
    ]
    start, size = finding.bad
    bad = [start, start + size] if size else []
    labels = {edge: (history.area_near(start, NEAR) or Area()).label(edge) for edge in bad}
    labels |= {edge: span.area.label(edge) for span in spans for edge in (span.start, span.end)}
    edges = sorted(labels)
    index = {edge: i for i, edge in enumerate(edges)}
    return {
        "skipped": skipped,
        "rows": [[r.number, r.text, r.result, ", ".join(r.events)] for r in rows[skipped:]],
        "fault": fault - skipped if fault is not None and fault >= skipped else None,
        "edges": [[edge - edges[0], labels[edge]] for edge in edges],
        "bad": [index[edge] for edge in bad],
        "spans": [
            [
                span.kind, index[span.start], index[span.end], span.born - skipped,
                (len(rows) if span.gone is None else span.gone) - skipped, span.name,
                int(span.is_empty),
            ]
            for span in sorted(spans, key=lambda span: span.start)
        ],
    }
