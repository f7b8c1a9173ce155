"""Text for people. It needs no package, since `build` runs in images that lack rich."""
import csv
import io
from collections.abc import Mapping, Sequence


def printable(text: str) -> str:
    """A file name or an assertion's text must not drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_cell(value: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value


def csv_of(records: Sequence[Mapping[str, object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([records[0], *(map(as_cell, each.values()) for each in records)])
    return text.getvalue()


def for_spreadsheets(table: str) -> str:
    """Excel reads a CSV file as UTF-8 only if it starts with a byte order mark."""
    return table if table.isascii() else "\ufeff" + table
