"""Findings and traces as text for a terminal."""
import io

from rich.console import Console
from rich.text import Text

from ..text import printable
from .advice import advice_for
from .model import LOOP, MEMORY_EVENTS, Finding, Step
from .source import text_at

LONGEST_SHOWN = 40
WIDEST_COLUMN = 48
SHOWN_SUSPECTS = 3
REPAIR_CAVEAT = "that edit shows the place, and may not be the right fix"


def make_console() -> Console:
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(printable(text), style=style))


def result_of(step: Step) -> str:
    if step.stop:
        return f"# {step.stop}"  # a comment, so that the line can be pasted into a trace
    return f"-> {step.where}" if step.has_result and step.where is not None else ""


def margin_of(step: Step) -> str:
    """A call that a loop has made is a comment, so that the lines can be pasted into a trace."""
    if step.in_loop:
        return f"     # call {step.number}: " if step.is_numbered else "     # "
    return f"{step.number if step.is_numbered else '':>3}  "


def step_lines(environment: list[str], steps: list[Step], finding: Finding | None) -> list[Text]:
    steps = [step for step in steps if step.op not in MEMORY_EVENTS]
    lines = [Text(f"     {line}", style="dim") for line in environment]
    if len(steps) > LONGEST_SHOWN:
        steps = steps[-LONGEST_SHOWN:]
        lines.append(Text("     ...", style="dim"))
    width = min(max([20, *(len(step.text) for step in steps if step.op != LOOP)]), WIDEST_COLUMN)
    at_fault = finding.line_at_fault if finding else None
    for step in steps:
        if step.op == LOOP:
            lines += [Text(printable(f"     {line}")) for line in step.text.splitlines()]
            continue
        line = f"{margin_of(step)}{step.text:<{width}} {result_of(step):<13}"
        if finding and step is at_fault:
            lines.append(Text(printable(f"{line} {finding.remark}"), style="bold"))
        else:
            lines.append(Text(printable(line.rstrip()), style="" if step.is_numbered else "dim"))
    if finding and at_fault not in steps:
        lines.append(Text(printable(f"     {finding.remark}"), style="bold"))
    return lines


def show_steps(console: Console, environment: list[str], steps: list[Step]) -> None:
    for line in step_lines(environment, steps, None):
        console.print(line)


def suspect_lines(finding: Finding) -> list[Text]:
    if not finding.suspects:
        return []
    first, *others = finding.suspects[:SHOWN_SUSPECTS]
    lines = [Text(printable(f"suspect: {first} {first.why}"), style="bold")]
    if source := text_at(first):
        lines.append(Text(printable(f"{first.line:>7} | {source}")))
    if first.repair:
        lines.append(Text(REPAIR_CAVEAT))
    if others:
        lines.append(Text(printable(f"then: {'; '.join(map(str, others))}"), style="dim"))
    return lines


def show_finding(console: Console, finding: Finding, last_line: str = "") -> None:
    label = finding.kind if finding.counts else f"note ({finding.kind})"
    console.print()
    say(console, f"{label}: {finding.headline}", "bold red" if finding.fails else "yellow")
    console.print()
    for line in step_lines(finding.environment, finding.steps, finding):
        console.print(line)
    console.print()
    for depth, place in enumerate(finding.places):
        later = "and" if finding.rule == "race" else "called from"
        say(console, f"{later if depth else 'at'} {place}")
    for line in suspect_lines(finding):
        console.print(line)
    name = f"name, for --accept: {finding.name}" if finding.counts and finding.name else ""
    for text in [*advice_for(finding), *filter(None, [last_line, name])]:
        say(console, text)
    console.print()


def finding_text(finding: Finding, last_line: str) -> str:
    text = io.StringIO()
    console = Console(file=text, color_system=None, force_terminal=False, soft_wrap=True)
    show_finding(console, finding, last_line)
    return text.getvalue().strip()


def show_description(console: Console, description: list[tuple[str, str]]) -> None:
    for label, text in description:
        console.print(Text.assemble((f"{label:<10}", "dim"), printable(text)))
