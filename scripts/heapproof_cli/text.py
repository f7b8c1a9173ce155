"""Text for people. It needs no package, since `build` runs in images that lack rich."""
import codecs
import csv
import io
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import CannotRun

LARGEST_LIST = 1 << 20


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


def typed_text(content: bytes) -> str:
    """Windows may have saved it as UTF-16."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    return content.decode("utf-8-sig", errors="surrogateescape")


def lines_of_list(path: Path, what: str) -> list[str]:
    """Of a short file that a person has typed."""
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_LIST + 1)
    except OSError as error:
        raise CannotRun(f"{path}: {error.strerror}") from error
    if len(content) > LARGEST_LIST:
        raise CannotRun(f"{path}: a list of {what} may have at most {LARGEST_LIST >> 20} MiB")
    return typed_text(content).splitlines()


def names_in_rule(rule: str) -> list[str]:
    """The prerequisites of a rule that a compiler wrote for make, without make's quoting."""
    words = re.findall(r"(?:\\.|[^\s\\])+", rule)[1:]
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words]


def size_text(size: float) -> str:
    for unit, name in ((1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")):
        if round(size / (unit >> 10), 1) >= 1024:  # as the next smaller unit would show it
            return f"{size / unit:.{2 if size < 10 * unit else 1}f} {name}"
    return f"{size:.0f} B"


def complain(reason: str) -> None:
    print(printable(f"heapproof: {reason}"), file=sys.stderr)


def in_one_line(complaint: str) -> str:
    """For a table: its first line, and the compiler's first error if that follows."""
    first, *rest = complaint.splitlines()
    errors = [line.rpartition("/")[2] for line in rest if "error" in line]
    return " ".join([first, *errors[:1]])
