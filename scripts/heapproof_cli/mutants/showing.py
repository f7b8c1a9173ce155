"""The mutants that nothing noticed, for a terminal and as a page."""
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ..builder.programs import Built
from ..console import say
from ..findings.model import Place
from ..findings.source import lines_of, text_at
from ..output import write_whole
from ..report.html import templates
from ..report.summary import Line, title_of
from ..text import plural
from .results import SURVIVED, UNREACHED, Mutant, Results

CONTEXT_LINES = 4


@dataclass(frozen=True)
class Group:
    name: str
    title: str
    advice: str
    mutants: list[Mutant]


def groups_of(results: Results) -> list[Group]:
    survivors = results.having(SURVIVED)
    groups = [
        Group("regression", "Survivors that are regressions",
              "They break no rule, but fuzz --against would report them.",
              [each for each in survivors if each.regression]),
        Group("visible", "Survivors that change what a caller can see",
              "No rule objects to these. Read them first: a checker may be able to catch them.",
              [each for each in survivors if each.changes and not each.regression]),
        Group("quiet", "Survivors that changed nothing that was compared",
              "Their lines were reached. Most such edits are harmless.",
              [each for each in survivors if not (each.changes or each.regression)]),
        Group("unreached", "Edits that no input reaches",
              "An adapter that calls this code, or a longer campaign, may reach it.",
              results.having(UNREACHED)),
    ]
    return [group for group in groups if group.mutants]


def show_results(results: Results) -> None:
    for group in groups_of(results):
        say(f"\n{group.title}", "bold")
        say(group.advice, "dim")
        for place, alike in groupby(group.mutants, lambda m: Place(m.file, m.line, m.function)):
            say(f"  {place}: {text_at(place)}")
            for mutant in alike:
                change = f": {text}" if (text := mutant.regression or mutant.changes) else ""
                say(f"      column {mutant.column}, {mutant.edit}{change}",
                    "yellow" if change else "")
    say()
    if results.already_broken:
        say(f"the unedited allocator breaks {', '.join(results.already_broken)}, which "
            "kills no mutant; heapproof fuzz explains why", "yellow")
    say(f"{plural(len(results.mutants), 'mutant')}: {results.tally}", "bold")


def source_around(mutant: Mutant) -> list[Line]:
    lines = [Line(*numbered) for numbered in enumerate(lines_of(mutant.file), start=1)]
    return lines[max(0, mutant.line - 1 - CONTEXT_LINES):mutant.line + CONTEXT_LINES]


def write_page(path: Path, results: Results, built: Built) -> None:
    jinja = templates()
    jinja.filters.update(source_around=source_around)
    write_whole(path, jinja.get_template("mutants.html").render(
        results=results, groups=groups_of(results), description=built.description,
        title=title_of(built.target)))
