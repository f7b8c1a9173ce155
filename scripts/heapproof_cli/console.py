"""The terminal, or the log that takes its place."""
from collections.abc import Iterable

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from .text import printable

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def say(text: str = "", style: str = "") -> None:
    console.print(styled(text, style))


def say_all(lines: Iterable[tuple[str, str]]) -> None:
    """Each is a text and its style."""
    for line in lines:
        say(*line)


def show_description(description: list[tuple[str, str]]) -> None:
    for label, text in description:
        console.print(Text.assemble((f"{label:<10}", "dim"), printable(text)))


def show_table(headings: list[str], of_words: list[str], rows: Iterable[list[Text]]) -> None:
    """The columns that are not `of_words` hold numbers."""
    columns = (Column(each, overflow="fold") if each in of_words else
               Column(each, justify="right", min_width=len(each.split()[0])) for each in headings)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    if not console.is_terminal:
        console.width = 1000  # a log gets one line for each row
    console.print(table, soft_wrap=False)
