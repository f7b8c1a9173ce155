"""A comparison as a table for the terminal, as CSV and as JSON."""
import json
from dataclasses import fields
from typing import Any

from rich.text import Text

from ..console import say, show_table, styled
from ..text import csv_of
from .columns import HEADINGS, cells_of, facts_of, footnotes
from .results import OK, Comparison, Results, Row

ROW_FIELDS = [each.name for each in fields(Row) if each.name != "shape"]
TRACE_FIELDS = ["trace", "calls", "peak_payload"]


def show_rows(title: str, rows: list[Row], notes_shown: set[str]) -> None:
    def line_of(row: Row) -> list[Text]:
        cells, style = (cells_of(row), "") if row.status == OK else ([row.status], "red")
        return [styled(cell, style) for cell in (str(row.rank or "-"), row.target, *cells)]

    say(f"\n{title}\n", "bold")
    show_table(["#", "target", *HEADINGS], ["target"], map(line_of, rows))
    notes = [f"{row.target}: {row.message}" for row in rows if row.message]
    fresh = [note for note in notes if note not in notes_shown]
    if fresh:
        say("\n" + "\n".join(fresh))
    notes_shown.update(fresh)


def show(results: Results) -> None:
    notes_shown: set[str] = set()
    for comparison in results.comparisons:
        title = f"{comparison.trace}: {facts_of(comparison)}"
        show_rows(title, comparison.rows, notes_shown)
    if len(results.comparisons) > 1:
        show_rows(f"all {len(results.comparisons)} traces", results.overall, notes_shown)
    say("\n".join(["", *footnotes(results.overall)]), "dim")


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
