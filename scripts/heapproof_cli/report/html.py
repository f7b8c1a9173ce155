"""Renders a campaign as one self-contained page."""
import shlex
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..costs.worst import TRACE_FILES
from ..findings.advice import advice_for
from ..findings.source import text_at
from ..output import write_whole
from ..text import plural, printable
from .charts import charts_of, cost_chart
from .history import history_of
from .summary import Line, Summary

PAGE = Path(__file__).with_name("page")
MOST_LINES = 1000  # of one file's unreached code


def visible(value: object) -> object:
    """Control characters and direction marks in a name are shown, not obeyed."""
    return printable(value.expandtabs(4)) if type(value) is str else value


def passages(lines: list[Line]) -> list[list[Line]]:
    """Runs of consecutive lines."""
    runs: list[list[Line]] = []
    for line in sorted(set(lines), key=lambda line: line.number)[:MOST_LINES]:
        if not runs or runs[-1][-1].number + 1 < line.number:
            runs.append([])
        runs[-1].append(line)
    return runs


def templates() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(plural=plural, sentence=lambda text: f"{text[:1].upper()}{text[1:]}.")
    return jinja


def write_report(path: Path, summary: Summary) -> None:
    jinja = templates()
    jinja.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    jinja.filters.update(quote=shlex.quote, passages=passages)
    jinja.globals.update(advice_for=advice_for, history_of=history_of, MOST_LINES=MOST_LINES)
    jinja.globals.update(text_at=text_at, cost_chart=cost_chart, TRACE_FILES=TRACE_FILES)
    jinja.tests["beside_the_report"] = lambda name: (path.parent / name).is_file()
    page = jinja.get_template("report.html").render(summary=summary, charts=charts_of(summary))
    write_whole(path, page)
