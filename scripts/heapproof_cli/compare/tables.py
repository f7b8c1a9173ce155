"""A comparison as a table for the terminal, as CSV and as JSON."""
import json
from dataclasses import fields
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..findings.terminal import say
from ..text import csv_of, printable
from .columns import HEADINGS, cells_of, facts_of, footnotes
from .results import OK, Comparison, Results, Row

ROW_FIELDS = [each.name for each in fields(Row) if each.name != "shape"]
TRACE_FIELDS = ["trace", "calls", "peak_payload"]


def show_rows(console: Console, title: str, rows: list[Row], notes_shown: set[str]) -> None:
    say(console, f"\n{title}\n", "bold")
    table = Table(box=None, pad_edge=False)
    table.add_column("#", justify="right")
    table.add_column("target", overflow="fold")
    for heading in HEADINGS:
        table.add_column(heading, justify="right", min_width=len(heading.split()[0]))
    for row in rows:
        cells = cells_of(row) if row.status == OK else [row.status]
        name = Text(printable(row.target))
        table.add_row(str(row.rank or "-"), name, *cells, style="" if row.status == OK else "red")
    console.print(table, soft_wrap=False)
    notes = [f"{row.target}: {row.message}" for row in rows if row.message]
    fresh = [note for note in notes if note not in notes_shown]
    if fresh:
        say(console, "\n" + "\n".join(fresh))
    notes_shown.update(fresh)


def show(console: Console, results: Results) -> None:
    if not console.is_terminal:
        console.width = 1000  # a log gets one line for each row
    notes_shown: set[str] = set()
    for comparison in results.comparisons:
        title = f"{comparison.trace}: {facts_of(comparison)}"
        show_rows(console, title, comparison.rows, notes_shown)
    if len(results.comparisons) > 1:
        show_rows(console, f"all {len(results.comparisons)} traces", results.overall, notes_shown)
    say(console, "\n".join(["", *footnotes(results.overall)]), "dim")


def members(item: Row | Comparison, names: list[str]) -> dict[str, Any]:
    values = {name: getattr(item, name) for name in names}
    return {name: round(v, 6) if isinstance(v, float) else v for name, v in values.items()}


def as_csv(results: Results) -> str:
    return csv_of([
        members(comparison, TRACE_FIELDS) | members(row, ROW_FIELDS)
        for comparison in results.comparisons
        for row in comparison.rows
    ])


def overall_csv(results: Results) -> str:
    return csv_of([members(row, ROW_FIELDS) for row in results.overall])


def as_json(results: Results) -> str:
    traces = [
        members(comparison, [*TRACE_FIELDS, "peak_call", "left_out"])
        | {"targets": [members(row, ROW_FIELDS) for row in comparison.rows]}
        for comparison in results.comparisons
    ]
    overall = [members(row, ROW_FIELDS) for row in results.overall]
    return json.dumps({"format": 1, "targets": overall, "traces": traces}, indent=1) + "\n"
