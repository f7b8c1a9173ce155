"""Findings and traces as text for a terminal."""
from collections.abc import Iterator

from .advice import advice_for
from .model import LOOP, MEMORY_EVENTS, Finding, Step, Suspect
from .source import text_at

LONGEST_SHOWN = 40
WIDEST_COLUMN = 48
SHOWN_SUSPECTS = 3
REPAIR_CAVEAT = "that edit shows the place, and may not be the right fix"
Line = tuple[str, str]  # its text and its style
BLANK = ("", "")


def result_of(step: Step) -> str:
    if step.stop:
        return f"# {step.stop}"  # a comment, so that the line can be pasted into a trace
    return f"-> {step.where}" if step.has_result and step.where is not None else ""


def margin_of(step: Step) -> str:
    """A call that a loop has made is a comment, so that the lines can be pasted into a trace."""
    if step.in_loop:
        return f"     # call {step.number}: " if step.is_numbered else "     # "
    return f"{step.number if step.is_numbered else '':>3}  "


def step_lines(environment: list[str], steps: list[Step],
               finding: Finding | None = None) -> Iterator[Line]:
    steps = [step for step in steps if step.op not in MEMORY_EVENTS]
    yield from ((f"     {line}", "dim") for line in environment)
    if len(steps) > LONGEST_SHOWN:
        steps = steps[-LONGEST_SHOWN:]
        yield "     ...", "dim"
    width = min(max([20, *(len(step.text) for step in steps if step.op != LOOP)]), WIDEST_COLUMN)
    at_fault = finding.line_at_fault if finding else None
    for step in steps:
        line = f"{margin_of(step)}{step.text:<{width}} {result_of(step):<13}"
        if step.op == LOOP:
            yield from ((f"     {line}", "") for line in step.text.splitlines())
        elif finding and step is at_fault:
            yield f"{line} {finding.remark}", "bold"
        else:
            yield line.rstrip(), "" if step.is_numbered else "dim"
    if finding and at_fault not in steps:
        yield f"     {finding.remark}", "bold"


def suspect_lines(first: Suspect, *others: Suspect) -> Iterator[Line]:
    yield f"suspect: {first} {first.why}", "bold"
    if source := text_at(first):
        yield f"{first.line:>7} | {source}", ""
    if first.repair:
        yield REPAIR_CAVEAT, ""
    if others:
        yield f"then: {'; '.join(map(str, others))}", "dim"


def finding_lines(finding: Finding, last_line: str = "") -> Iterator[Line]:
    label = finding.kind if finding.counts else f"note ({finding.kind})"
    yield BLANK
    yield f"{label}: {finding.headline}", "bold red" if finding.fails else "yellow"
    yield from (BLANK, *step_lines(finding.environment, finding.steps, finding), BLANK)
    for depth, place in enumerate(finding.places):
        later = "and" if finding.is_race else "called from"
        yield f"{later if depth else 'at'} {place}", ""
    if finding.suspects:
        yield from suspect_lines(*finding.suspects[:SHOWN_SUSPECTS])
    name = f"name, for --accept: {finding.name}" if finding.counts and finding.name else ""
    yield from ((text, "") for text in [*advice_for(finding), last_line, name] if text)
    yield BLANK


def finding_text(finding: Finding, last_line: str) -> str:
    return "\n".join(text for text, _ in finding_lines(finding, last_line)).strip()
